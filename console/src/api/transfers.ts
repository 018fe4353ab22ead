// The Data Transfer API, which calls a schedule a transfer config.

import { call, path } from "./http";
import type { LoadConfig } from "./types";

export interface Run {
  name: string;
  state: "PENDING" | "RUNNING" | "SUCCEEDED" | "FAILED" | "CANCELLED";
  runTime: string;
  startTime?: string;
  endTime?: string;
  errorStatus?: { message?: string };
  loadbay?: { jobId?: string; rows?: number; files?: number };
}

export interface ScheduleSettings {
  displayName: string;
  dataSourceId: "scheduled_query" | "google_cloud_storage";
  destinationDatasetId?: string;
  schedule?: string;
  scheduleOptions?: { disableAutoScheduling?: boolean; startTime?: string; endTime?: string };
  params: {
    query?: string;
    partitioning_field?: string;
    data_path_template?: string;
    file_format?: string;
    destination_table_name_template?: string;
    write_disposition?: string;
    delete_source_files?: boolean;
    skip_leading_rows?: number;
    field_delimiter?: string;
    quote?: string;
    allow_quoted_newlines?: boolean;
    allow_jagged_rows?: boolean;
    encoding?: string;
    ignore_unknown_values?: boolean;
    max_bad_records?: number;
    loadbay?: {
      timeZone?: string;
      onArrival?: boolean;
      detect?: boolean;
      repair?: boolean;
      rejectsUri?: string;
      load?: LoadConfig;
    };
  };
}

export interface Schedule extends ScheduleSettings {
  /** `projects/PROJECT/locations/LOCATION/transferConfigs/ID` */
  name: string;
  disabled?: boolean;
  nextRunTime?: string;
  /** That of the run in hand, or else of the last. */
  state?: Run["state"];
  ownerInfo?: { email?: string };
  loadbay?: { nextRunTimes?: string[]; lastRun?: Run };
}

const collectionUrl = (projectId: string) => path`/v1/projects/${projectId}/transferConfigs`;
const scheduleUrl = (name: string) => `/v1/${name.split("/").map(encodeURIComponent).join("/")}`;

export async function listSchedules(projectId: string, pageToken?: string): Promise<Schedule[]> {
  type Page = { transferConfigs?: Schedule[]; nextPageToken?: string };
  const page = await call<Page>("GET", collectionUrl(projectId), { query: { pageToken } });
  const rest = page.nextPageToken ? await listSchedules(projectId, page.nextPageToken) : [];
  return [...(page.transferConfigs ?? []), ...rest];
}

export const getSchedule = (name: string) => call<Schedule>("GET", scheduleUrl(name));

export const createSchedule = (projectId: string, body: ScheduleSettings) =>
  call<Schedule>("POST", collectionUrl(projectId), { body });

/** Checks the timing alone, and saves nothing. */
export const previewSchedule = (projectId: string, body: object, signal: AbortSignal) =>
  call<{ nextRunTimes: string[] }>("POST", `${collectionUrl(projectId)}:preview`, { body, signal });

/** Changes the members that `body` has. One that is undefined is cleared. */
export const updateSchedule = (name: string, body: Partial<Schedule>) =>
  call<Schedule>("PATCH", scheduleUrl(name), {
    body,
    query: { updateMask: Object.keys(body).join(",") },
  });

export const deleteSchedule = (name: string) => call("DELETE", scheduleUrl(name));

/** The server takes the time, since the browser's clock may differ. */
export const runNow = (name: string) =>
  call("POST", `${scheduleUrl(name)}:startManualRuns`, { body: {} });

/** The newest first. */
export async function listRuns(name: string): Promise<Run[]> {
  const query = { pageSize: 100 };
  const page = await call<{ transferRuns?: Run[] }>("GET", `${scheduleUrl(name)}/runs`, { query });
  return page.transferRuns ?? [];
}
