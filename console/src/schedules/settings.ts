// A schedule as the form's values, and back. What the form does not show is kept as it is.

import type { ScheduleSettings } from "../api/transfers";
import type { LoadConfig } from "../api/types";
import { isText } from "../create/formats";
import { csvChoices, csvOptions, tolerance } from "../create/request";
import { withScheme } from "../storage/UriInput";

type Params = ScheduleSettings["params"];

export const ON_DEMAND = "on demand";

export const isQuery = (it: ScheduleSettings) => it.dataSourceId === "scheduled_query";

const QUERY_WRITES = [
  ["WRITE_APPEND", "Append to table"],
  ["WRITE_TRUNCATE", "Overwrite table"],
] as const;

const TRANSFER_WRITES = [
  ["APPEND", "Append each file once"],
  ["MIRROR", "Mirror all the files"],
] as const;

/** The default comes first. */
export const writeChoices = (it: ScheduleSettings) =>
  isQuery(it) ? QUERY_WRITES : TRANSFER_WRITES;

function frequencyOf({ schedule, scheduleOptions, params }: ScheduleSettings): string {
  if (scheduleOptions?.disableAutoScheduling) return ON_DEMAND;
  return schedule || (params.loadbay?.onArrival ? "" : "every 24 hours");
}

export const repeatsText = (it: ScheduleSettings) =>
  [frequencyOf(it), it.params.loadbay?.onArrival && "as files arrive"]
    .filter((part) => part)
    .join(", and ");

/** How a transfer reads its files, in a load's terms. */
export const loadOf = (params: Params) =>
  ({
    sourceUris: [params.data_path_template ?? ""],
    sourceFormat: params.file_format?.replace(/^JSON$/, "NEWLINE_DELIMITED_JSON") ?? "CSV",
    skipLeadingRows: params.skip_leading_rows,
    fieldDelimiter: params.field_delimiter,
    quote: params.quote,
    allowQuotedNewlines: params.allow_quoted_newlines,
    allowJaggedRows: params.allow_jagged_rows,
    encoding: params.encoding,
    ignoreUnknownValues: params.ignore_unknown_values,
    maxBadRecords: params.max_bad_records,
    nullMarker: params.loadbay?.load?.nullMarker,
  }) satisfies LoadConfig;

/** What a `datetime-local` input shows: the browser's own time, without a zone. */
function localTime(moment?: string): string {
  if (!moment) return "";
  const date = new Date(moment);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export function toValues(schedule: ScheduleSettings) {
  const { params, scheduleOptions } = schedule;
  const load = loadOf(params);
  return {
    name: schedule.displayName,
    frequency: frequencyOf(schedule),
    timeZone: params.loadbay?.timeZone ?? "",
    start: localTime(scheduleOptions?.startTime),
    end: localTime(scheduleOptions?.endTime),
    dataset: schedule.destinationDatasetId ?? "",
    table: params.destination_table_name_template ?? "",
    write: params.write_disposition ?? writeChoices(schedule)[0][0],
    query: params.query ?? "",
    partitionBy: params.partitioning_field ?? "",
    uri: params.data_path_template ?? "",
    format: load.sourceFormat,
    onArrival: params.loadbay?.onArrival ?? false,
    deletesSources: params.delete_source_files ?? false,
    repair: params.loadbay?.repair ?? false,
    rejectsUri: params.loadbay?.rejectsUri ?? "",
    ...csvChoices(load),
  };
}

export type Values = ReturnType<typeof toValues>;

const given = (text: string) => text.trim() || undefined;

/** The members that say when it runs. */
export function timing(values: Values, old: ScheduleSettings) {
  // The input drops the seconds, so a time that was left alone stays as it was.
  const moment = (text: string, before?: string) =>
    text === localTime(before) ? before : given(text) && new Date(text).toISOString();
  const isOnDemand = values.frequency.trim().toLowerCase() === ON_DEMAND;
  return {
    schedule: isOnDemand ? undefined : given(values.frequency),
    scheduleOptions: {
      disableAutoScheduling: isOnDemand,
      startTime: moment(values.start, old.scheduleOptions?.startTime),
      endTime: moment(values.end, old.scheduleOptions?.endTime),
    },
    params: {
      loadbay: { timeZone: given(values.timeZone), onArrival: values.onArrival || undefined },
    },
  };
}

function transferParams(values: Values, old: Params): Params {
  const isCsv = values.format === "CSV";
  const load: LoadConfig = {
    ...(isCsv && csvOptions(values)),
    ...(isText(values.format) && tolerance(values)),
  };
  const rejects = isCsv ? given(values.rejectsUri) : undefined;
  return {
    data_path_template: withScheme(values.uri.trim()),
    file_format: values.format.replace("NEWLINE_DELIMITED_", ""),
    delete_source_files: values.deletesSources || undefined,
    skip_leading_rows: load.skipLeadingRows,
    field_delimiter: load.fieldDelimiter,
    quote: load.quote,
    allow_quoted_newlines: load.allowQuotedNewlines,
    allow_jagged_rows: load.allowJaggedRows,
    encoding: load.encoding,
    ignore_unknown_values: load.ignoreUnknownValues,
    max_bad_records: load.maxBadRecords,
    loadbay: {
      repair: (isCsv && values.repair) || undefined,
      rejectsUri: rejects && withScheme(rejects),
      load: { ...old.loadbay?.load, nullMarker: load.nullMarker },
    },
  };
}

export function fromValues(values: Values, old: ScheduleSettings) {
  const table = given(values.table);
  const when = timing(values, old);
  const source: Params = isQuery(old)
    ? { query: values.query, partitioning_field: table && given(values.partitionBy) }
    : transferParams(values, old.params);
  return {
    ...when,
    displayName: values.name.trim(),
    destinationDatasetId: given(values.dataset),
    params: {
      ...old.params,
      ...source,
      destination_table_name_template: table,
      write_disposition: table && values.write,
      loadbay: { ...old.params.loadbay, ...source.loadbay, ...when.params.loadbay },
    },
  };
}
