import { call, path, randomId, type Transfer } from "./http";
import type { Dataset, DatasetRef, Job, JobRef, RowPage, Table, TableRef } from "./types";

const projectUrl = (projectId: string) => path`/bigquery/v2/projects/${projectId}`;
const datasetUrl = (it: DatasetRef) => projectUrl(it.projectId) + path`/datasets/${it.datasetId}`;
const tableUrl = (it: TableRef) => datasetUrl(it) + path`/tables/${it.tableId}`;
const jobUrl = (it: JobRef) => projectUrl(it.projectId) + path`/jobs/${it.jobId}`;

export async function listProjects(): Promise<string[]> {
  const { projects = [] } = await call<{ projects?: { id: string }[] }>(
    "GET",
    "/bigquery/v2/projects",
  );
  return projects.map(({ id }) => id);
}

export const getDataset = (it: DatasetRef) => call<Dataset>("GET", datasetUrl(it));

export const createDataset = (body: Dataset) =>
  call("POST", `${projectUrl(body.datasetReference.projectId)}/datasets`, { body });

export const deleteDataset = (it: DatasetRef) =>
  call("DELETE", datasetUrl(it), { query: { deleteContents: true } });

export const getTable = (it: TableRef) => call<Table>("GET", tableUrl(it));

export const createTable = (body: Table) =>
  call("POST", `${datasetUrl(body.tableReference)}/tables`, { body });

export const deleteTable = (it: TableRef) => call("DELETE", tableUrl(it));

export type ReadRows = (start: number, count: number, signal?: AbortSignal) => Promise<RowPage>;

function rowsAt(url: string): ReadRows {
  const format = { "formatOptions.timestampOutputFormat": "ISO8601_STRING" };
  return (startIndex, maxResults, signal) =>
    call("GET", url, { query: { startIndex, maxResults, ...format }, signal });
}

export const tableRows = (it: TableRef) => rowsAt(`${tableUrl(it)}/data`);

export const queryRows = (it: JobRef) =>
  rowsAt(projectUrl(it.projectId) + path`/queries/${it.jobId}`);

export const newJobRef = (projectId: string): JobRef => ({
  projectId,
  jobId: `console_${randomId().slice(0, 20)}`,
});

export function insertJob(
  jobReference: JobRef,
  configuration: object,
  options: Transfer & { file?: Blob } = {},
): Promise<Job> {
  const url = `${options.file ? "/upload" : ""}${projectUrl(jobReference.projectId)}/jobs`;
  return call("POST", url, { ...options, body: { jobReference, configuration } });
}

export const getJob = (it: JobRef) => call<Job>("GET", jobUrl(it));

export const cancelJob = (it: JobRef) => call("POST", `${jobUrl(it)}/cancel`);

/** The newest first. */
export function listJobs(projectId: string, query: { maxResults: number; parentJobId?: string }) {
  const url = `${projectUrl(projectId)}/jobs`;
  return call<{ jobs?: Job[]; nextPageToken?: string }>("GET", url, { query });
}
