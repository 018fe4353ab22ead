// A job in a few words.

import type { Job } from "../api/types";
import { bytes, counted, duration, sentence, tableName } from "../lib/format";

export const isRunning = (job: Job) => job.status.state !== "DONE";

export function outcomeOf({ status }: Job) {
  if (status.state !== "DONE") return status.state === "PENDING" ? "Pending" : "Running";
  if (!status.errorResult) return "Succeeded";
  return status.errorResult.reason === "stopped" ? "Cancelled" : "Failed";
}

export const typeOf = (job: Job) => sentence(job.configuration.jobType.toLowerCase());

export const destinationOf = ({ configuration, statistics }: Job) =>
  (configuration.load ?? configuration.copy)?.destinationTable ?? statistics.query?.ddlTargetTable;

export function subjectOf(job: Job): string {
  const { query, extract } = job.configuration;
  const table = destinationOf(job) ?? extract?.sourceTable;
  return query?.query.slice(0, 300) ?? (table ? tableName(table) : "");
}

export function elapsed({ statistics }: Job): string {
  const { creationTime, endTime = Date.now() } = statistics;
  return duration(Math.max(0, Number(endTime) - Number(creationTime)));
}

/** How many rows the job loaded, changed or exported. */
export const rowsOf = ({ statistics: { load, query } }: Job) =>
  (load ?? query?.loadQueryStatistics)?.outputRows ??
  query?.numDmlAffectedRows ??
  query?.exportDataStatistics?.rowCount;

export function amountOf(job: Job): string | undefined {
  if (job.status.errorResult) return undefined;
  const [rows, processed] = [rowsOf(job), job.statistics.query?.totalBytesProcessed];
  return rows ? counted(rows, "row") : processed && `${bytes(processed)} processed`;
}
