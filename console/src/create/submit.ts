// Carrying the form out. A load goes on while the user looks at other pages.

import { signal } from "@preact/signals";
import {
  cancelJob,
  createDataset,
  createTable,
  getJob,
  insertJob,
  newJobRef,
} from "../api/bigquery";
import type { Field, Job, JobRef, LoadConfig } from "../api/types";
import { findDataset, refreshOutline } from "../explorer/outline";
import { go, route, tableLink } from "../lib/router";
import { justLoaded } from "../table/LoadedNotice";
import { defaultLocation } from "../ui/LocationInput";
import { toast } from "../ui/Toasts";
import { chosenFile, draft, failedLoad, resetDraft } from "./draft";
import { destination, isExternal, loadConfig, tableResource } from "./request";

const POLL_MS = 250;

export const progress = signal<
  { label: string; ratio?: number; cancel: () => unknown } | undefined
>(undefined);

/** The file that each of this page's jobs was sent, by the job's id. */
export const uploadsOfJobs = new Map<string, File>();

addEventListener("beforeunload", (event) => {
  if (progress.value?.label === "Uploading") event.preventDefault();
});

export async function submit(columns: Field[]) {
  const form = draft.value;
  const table = destination(form);
  const file = form.source === "upload" ? chosenFile.value : undefined;
  if (form.source === "upload" && !file) throw new Error("Choose a file to upload.");
  failedLoad.value = null;

  const location = findDataset(table) ? undefined : form.location.trim() || undefined;
  const isLoad = form.source !== "empty" && !isExternal(form);
  if (isLoad) {
    const job = await runLoad(
      { ...newJobRef(table.projectId), location },
      loadConfig(form, columns),
      file,
    ).finally(() => {
      progress.value = undefined;
    });
    if (job.status.errorResult) {
      if (job.status.errorResult.reason !== "stopped") failedLoad.value = job;
      if (!isShown()) toast(`The load into ${table.tableId} did not finish`, true);
      return;
    }
    justLoaded.value = job;
  } else {
    const resource = tableResource(form, columns);
    const { projectId, datasetId } = table;
    if (!findDataset(table)) {
      await createDataset({
        datasetReference: { projectId, datasetId },
        location: location ?? defaultLocation(),
      });
      await refreshOutline();
    }
    await createTable(resource);
  }
  // The user may have begun another table meanwhile.
  const isSameForm = draft.value === form;
  if (isSameForm && isShown()) go(tableLink(table, isLoad ? "preview" : "schema"));
  else toast(`${table.tableId} is ready`);
  if (isSameForm) resetDraft(table);
}

const isShown = () => route.value[0] === "create-table";

async function runLoad(reference: JobRef, load: LoadConfig, file?: File): Promise<Job> {
  if (file) uploadsOfJobs.set(reference.jobId, file);
  const upload = new AbortController();
  const showUpload = (ratio: number) => {
    progress.value = { label: "Uploading", ratio, cancel: () => upload.abort() };
  };
  const showLoad = (ratio?: number) => {
    progress.value = { label: "Loading", ratio, cancel: () => cancelJob(reference) };
  };
  // Once the last byte has gone there is a job, which only a cancellation stops.
  const onProgress = (ratio: number) => (ratio < 1 ? showUpload(ratio) : showLoad());
  onProgress(file ? 0 : 1);
  let job = await insertJob(reference, { load }, { file, signal: upload.signal, onProgress });
  while (job.status.state !== "DONE") {
    showLoad(job.statistics.completionRatio);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    job = await getJob(reference);
  }
  return job;
}
