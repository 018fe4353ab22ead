import { signal } from "@preact/signals";
import { messageOf } from "../lib/format";
import { isAbort } from "../lib/hooks";
import { Icon } from "./Icon";

const current = signal<{ text: string; isFailure: boolean } | undefined>(undefined);
let timer: ReturnType<typeof setTimeout>;

export function toast(text: string, isFailure = false) {
  current.value = { text, isFailure };
  clearTimeout(timer);
  timer = setTimeout(
    () => {
      current.value = undefined;
    },
    isFailure ? 10_000 : 4000,
  );
}

export function toastFailure(error: unknown) {
  if (!isAbort(error)) toast(messageOf(error), true);
}

export function Toasts() {
  const shown = current.value;
  return (
    <div class="toasts" role="status">
      {shown && (
        <div class="toast">
          <Icon name={shown.isFailure ? "error" : "check"} />
          {shown.text}
        </div>
      )}
    </div>
  );
}
