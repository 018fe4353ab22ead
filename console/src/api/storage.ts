import { saveBlob, saveUrl } from "../lib/save";
import { ApiError, call, callForBlob, path, type Transfer, token } from "./http";
import type { Bucket, StoredObject } from "./types";

export interface ObjectRef {
  bucket: string;
  name: string;
}

interface Listing {
  prefixes?: string[];
  items?: StoredObject[];
  nextPageToken?: string;
}

const objectUrl = ({ bucket, name }: ObjectRef) => path`/storage/v1/b/${bucket}/o/${name}`;

export const uriOf = ({ bucket, name }: ObjectRef) => `gs://${bucket}/${name}`;

export const baseName = (name: string) => name.match(/[^/]*\/?$/)?.[0] ?? name;

export async function listBuckets(project: string, pageToken?: string): Promise<Bucket[]> {
  type Page = { items?: Bucket[]; nextPageToken?: string };
  const query = { project, pageToken };
  const { items = [], nextPageToken } = await call<Page>("GET", "/storage/v1/b", { query });
  return nextPageToken ? [...items, ...(await listBuckets(project, nextPageToken))] : items;
}

export const createBucket = (project: string, name: string, location: string) =>
  call("POST", "/storage/v1/b", { query: { project }, body: { name, location } });

export const getBucket = (name: string) => call<Bucket>("GET", path`/storage/v1/b/${name}`);

export const deleteBucket = (name: string) => call("DELETE", path`/storage/v1/b/${name}`);

export function listObjects(bucket: string, prefix: string, pageToken?: string) {
  const query = { prefix, pageToken, delimiter: "/", maxResults: 100 };
  return call<Listing>("GET", path`/storage/v1/b/${bucket}/o`, { query });
}

export const getObject = (it: ObjectRef) => call<StoredObject>("GET", objectUrl(it));

export const findObject = (it: ObjectRef) =>
  getObject(it).catch((error) => {
    if (error instanceof ApiError && error.status === 404) return undefined;
    throw error;
  });

export function readStart(it: ObjectRef, size: number, signal: AbortSignal) {
  const headers = { Range: `bytes=0-${size - 1}` };
  return callForBlob("GET", objectUrl(it), { query: { alt: "media" }, headers, signal });
}

export const deleteObject = (it: ObjectRef) => call("DELETE", objectUrl(it));

/** Fails unless the object is now at generation `replaces`, where "0" stands for none. */
export function uploadObject(to: ObjectRef, file: Blob, replaces: string, transfer: Transfer) {
  const options = { query: { ifGenerationMatch: replaces }, body: { name: to.name }, file };
  return call("POST", path`/upload/storage/v1/b/${to.bucket}/o`, { ...options, ...transfer });
}

/** A link lets the browser stream to the disk, but cannot carry a token. */
export async function downloadObject(it: ObjectRef) {
  if (!token.peek()) return saveUrl(`${objectUrl(it)}?alt=media`, baseName(it.name));
  saveBlob(await callForBlob("GET", objectUrl(it), { query: { alt: "media" } }), baseName(it.name));
}
