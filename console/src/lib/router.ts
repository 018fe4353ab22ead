// Addresses live in the fragment, so they survive a reload and never meet a bucket's path.

import { signal } from "@preact/signals";
import type { DatasetRef, JobRef, TableRef } from "../api/types";

function read(): string[] {
  try {
    return location.hash.replace(/^#\/?/, "").split("/").map(decodeURIComponent);
  } catch {
    return [location.hash];
  }
}

/** The segments of the current address. */
export const route = signal(read());
addEventListener("hashchange", () => {
  route.value = read();
});

export const link = (...segments: string[]) => `#/${segments.map(encodeURIComponent).join("/")}`;

export const datasetLink = (it: DatasetRef) => link("dataset", it.projectId, it.datasetId);

export const tableLink = (it: TableRef, ...tab: string[]) =>
  link("table", it.projectId, it.datasetId, it.tableId, ...tab);

export const jobLink = (it: JobRef) => link("jobs", it.projectId, it.jobId);

export const folderLink = (bucket: string, prefix = "") =>
  link("storage", bucket, ...prefix.split("/"));

export const objectLink = (bucket: string, name: string) => link("object", bucket, name);

export const scheduleLink = (name: string) => link("schedules", ...name.split("/"));

export function go(address: string) {
  location.hash = address;
}
