// Uploads to buckets. They run one at a time, and go on while the user moves about.

import { type Signal, signal } from "@preact/signals";
import { findObject, type ObjectRef, uploadObject } from "../api/storage";
import { messageOf } from "../lib/format";
import { objectChanges } from "./objects";

type State =
  | { kind: "sending"; ratio: number }
  | { kind: "exists"; generation: string }
  | { kind: "failed"; message: string }
  | { kind: "done" };

export interface Upload {
  to: ObjectRef;
  file: File;
  state: Signal<State>;
  controller: AbortController;
}

const DONE_SHOWN_MS = 2500;

export const uploads = signal<Upload[]>([]);
let queue = Promise.resolve();

addEventListener("beforeunload", (event) => {
  if (uploads.value.some((it) => it.state.value.kind === "sending")) event.preventDefault();
});

/** An object of the same name is kept, unless `replaces` is its generation. */
export function upload(to: ObjectRef, file: File, replaces?: string) {
  const state = signal<State>({ kind: "sending", ratio: 0 });
  const entry = { to, file, state, controller: new AbortController() };
  uploads.value = [...uploads.value, entry];
  queue = queue.then(async () => {
    state.value = await send(entry, replaces).catch((error) => ({
      kind: "failed",
      message: messageOf(error),
    }));
  });
}

async function send(entry: Upload, replaces?: string): Promise<State> {
  const existing = !replaces && (await findObject(entry.to));
  if (existing) return { kind: "exists", generation: existing.generation };
  await uploadObject(entry.to, entry.file, replaces ?? "0", {
    signal: entry.controller.signal,
    onProgress(ratio) {
      entry.state.value = { kind: "sending", ratio };
    },
  });
  objectChanges.value++;
  setTimeout(() => dismiss(entry), DONE_SHOWN_MS);
  return { kind: "done" };
}

/** Stops the upload too, if it is not finished. */
export function dismiss(entry: Upload) {
  entry.controller.abort();
  uploads.value = uploads.value.filter((it) => it !== entry);
}
