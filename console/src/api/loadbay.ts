// The calls that Google's APIs lack. docs/console.md describes them.

import { saveBlob } from "../lib/save";
import { call, callForBlob, path, type Transfer } from "./http";
import type {
  CsvOptions,
  DatasetRef,
  JobRef,
  LoadConfig,
  RowError,
  Schema,
  TableRef,
} from "./types";

export interface Session {
  caller: string | null;
  allowedLocations: string[];
}

export interface DatasetOutline extends DatasetRef {
  tables: [name: string, type: string][];
}

export interface ColumnProfile {
  nulls: number | null;
  range: [string, string] | null;
  histogram: number[];
  common: [value: string, count: number][];
}

export interface Profile {
  rows: number;
  sampledRows: number;
  columns: ColumnProfile[];
}

export interface Preview {
  schema: Schema;
  rows: { cells: (string | null)[]; error: RowError | null }[];
  notices: string[];
  dialect: CsvOptions | null;
}

export interface FindingGroup {
  effect: "failsJob" | "refusesRow" | "damages" | "harmless";
  title: string;
  count: number;
  examples: { message: string; place: RowError | null }[];
}

export interface CheckReport {
  verdict: "loads" | "damages" | "fails";
  rows: number;
  badRows: number;
  groups: FindingGroup[];
  advice: { action: "load" | "clean"; load: LoadConfig } | null;
}

interface SqlFunction {
  name: string;
  summary: string;
  signatures: string[];
}

type Source = Transfer & { file?: Blob };

const projectUrl = (projectId: string) => path`/loadbay/v1/projects/${projectId}`;

export const getSession = () => call<Session>("GET", "/loadbay/v1/session");

export const getOutline = (version?: string) =>
  call<{ version: string; datasets?: DatasetOutline[] }>("GET", "/loadbay/v1/outline", {
    query: { version },
  });

export const listFunctions = () =>
  call<{ functions: SqlFunction[] }>("GET", "/loadbay/v1/functions");

export const getProfile = ({ projectId, datasetId, tableId }: TableRef) =>
  call<Profile>(
    "GET",
    projectUrl(projectId) + path`/datasets/${datasetId}/tables/${tableId}/profile`,
  );

export const previewLoad = (projectId: string, body: LoadConfig, source: Source) =>
  call<Preview>("POST", `${projectUrl(projectId)}/preview`, { body, ...source });

export const checkLoad = (projectId: string, body: LoadConfig, source: Source) =>
  call<CheckReport>("POST", `${projectUrl(projectId)}/check`, { body, ...source });

export const fetchRejects = (projectId: string, body: LoadConfig, source: Source) =>
  callForBlob("POST", `${projectUrl(projectId)}/rejects`, { body, ...source });

export type ResultFormat = "csv" | "jsonl";

/** A browser moves a large blob to the disk, so the rows need not fit in memory. */
export async function downloadResults(job: JobRef, format: ResultFormat, signal: AbortSignal) {
  const url = projectUrl(job.projectId) + path`/queries/${job.jobId}/download`;
  saveBlob(await callForBlob("GET", url, { query: { format }, signal }), `results.${format}`);
}
