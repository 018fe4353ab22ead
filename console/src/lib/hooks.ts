import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

export interface Resource<T> {
  data?: T;
  error?: unknown;
  isLoading: boolean;
  reload: () => void;
}

interface Options<T> {
  /** How long the inputs must rest. Meanwhile the last answer stays, so typing does not flicker. */
  delay?: number;
  /** Milliseconds until the next look, or nothing for none. */
  poll?: (data: T) => number | undefined;
}

const RETRY_MS = 3000;

/** What `load` gives for the current `inputs`. An answer to earlier ones is dropped. */
export function useResource<T>(
  load: (signal: AbortSignal) => Promise<T>,
  inputs: unknown[],
  { delay, poll }: Options<T> = {},
): Resource<T> {
  const key = JSON.stringify(inputs);
  const [answer, setAnswer] = useState<{ key?: string; data?: T; error?: unknown }>({});
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    const controller = new AbortController();
    let timer = setTimeout(look, delay);
    async function look() {
      const outcome: typeof answer = await load(controller.signal).then(
        (data) => ({ data }),
        (error) => ({ error }),
      );
      if (controller.signal.aborted) return;
      setAnswer({ key, ...outcome });
      const pause = "data" in outcome ? poll?.(outcome.data as T) : poll && RETRY_MS;
      if (pause) timer = setTimeout(look, pause);
    }
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [key, attempt]);
  const isLoading = answer.key !== key;
  const shown = isLoading && delay === undefined ? {} : answer;
  return { ...shown, isLoading, reload: () => setAttempt((count) => count + 1) };
}

/** Runs what a button does, once at a time, and keeps its failure for display. */
export function useAction() {
  const [state, setState] = useState<{ isBusy: boolean; error?: unknown }>({ isBusy: false });
  const isRunning = useRef(false);
  async function run(action: () => unknown) {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    try {
      await action();
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, error: isAbort(error) ? undefined : error });
    }
    isRunning.current = false;
  }
  return { ...state, run };
}

export const isAbort = (error: unknown) =>
  error instanceof DOMException && error.name === "AbortError";

/** An element's inner size, kept current. */
export function useSize<E extends HTMLElement>() {
  const ref = useRef<E>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const measure = () => setSize({ width: element.clientWidth, height: element.clientHeight });
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return { ref, ...size };
}
