import { type Preview, previewLoad } from "../api/loadbay";
import { useResource } from "../lib/hooks";
import type { Draft } from "./draft";
import { isText } from "./formats";
import { readingConfig } from "./request";

/** Twice what the server reads for a preview, so that it never meets the cut. */
const HEAD_BYTES = 4 << 20;
/** The other formats keep their schema at the end, and so have to be sent whole. */
const MAX_WHOLE_BYTES = 64 << 20;

/** The first rows under the form's settings: `null` if there is no source, or it is too large. */
export function usePreview(draft: Draft, chosen?: File) {
  const isUpload = draft.source === "upload";
  const file = isUpload && chosen && isText(draft.format) ? chosen.slice(0, HEAD_BYTES) : chosen;
  const hasSource = isUpload
    ? file && file.size <= MAX_WHOLE_BYTES
    : draft.source === "storage" && draft.uri.trim();
  async function load(signal: AbortSignal): Promise<Preview | null> {
    if (!hasSource) return null;
    const source = { signal, file: isUpload ? file : undefined };
    return previewLoad(draft.projectId.trim(), readingConfig(draft), source);
  }
  return useResource(load, [draft, chosen?.name, chosen?.lastModified], { delay: 200 });
}
