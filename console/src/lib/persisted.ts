import { effect, type Signal, signal } from "@preact/signals";

/** A signal that outlives a reload. In `localStorage` it is also shared between windows. */
export function persisted<T>(storage: Storage, name: string, initial: T): Signal<T> {
  const key = `loadbay.${name}`;
  const read = (): T => JSON.parse(storage.getItem(key) ?? "null") ?? initial;
  const state = signal(read());
  effect(() => {
    const text = JSON.stringify(state.value);
    try {
      storage.setItem(key, text);
    } catch {
      // With a full store the value still serves until the page is closed.
    }
  });
  addEventListener("storage", (event) => {
    if (event.storageArea === storage && event.key === key) state.value = read();
  });
  return state;
}
