// What the pages of folders and objects share.

import { signal } from "@preact/signals";
import { deleteObject, type ObjectRef, uriOf } from "../api/storage";
import { folderLink, link } from "../lib/router";
import { confirmDeletion } from "../ui/Dialog";
import type { Crumb } from "../ui/Page";

/** Other clients change buckets too. */
export const LISTING_POLL_MS = 3000;

/** Counts the console's own uploads and deletions, after which listings are read again. */
export const objectChanges = signal(0);

export const parentOf = (name: string) => name.replace(/[^/]*\/?$/, "");

/** The way to an object or a folder, without itself. */
export function crumbsTo(bucket: string, name: string): Crumb[] {
  if (!name) return [["Buckets", link("storage")]];
  const parent = parentOf(name);
  const label = parent.split("/").at(-2) ?? bucket;
  return [...crumbsTo(bucket, parent), [label, folderLink(bucket, parent)]];
}

export function confirmObjectDeletion(object: ObjectRef, afterwards?: () => void) {
  confirmDeletion("object", `${uriOf(object)} will be deleted.`, async () => {
    await deleteObject(object);
    afterwards?.();
    objectChanges.value++;
  });
}
