// A schedule as the form's values, and back. What the form does not show is kept as it is.

import type { ScheduleSettings } from "../api/transfers";
import { withScheme } from "../storage/UriInput";

export const ON_DEMAND = "on demand";

export const isQuery = (it: ScheduleSettings) => it.dataSourceId === "scheduled_query";

export function frequencyOf({ schedule, scheduleOptions, params }: ScheduleSettings): string {
  if (scheduleOptions?.disableAutoScheduling) return ON_DEMAND;
  return schedule || (params.loadbay?.onArrival ? "" : "every 24 hours");
}

/** What a `datetime-local` input shows: the browser's own time, without a zone. */
function localTime(moment?: string): string {
  if (!moment) return "";
  const date = new Date(moment);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export function toValues(schedule: ScheduleSettings) {
  const { params, scheduleOptions } = schedule;
  return {
    name: schedule.displayName,
    frequency: frequencyOf(schedule),
    timeZone: params.loadbay?.timeZone ?? "",
    start: localTime(scheduleOptions?.startTime),
    end: localTime(scheduleOptions?.endTime),
    query: params.query ?? "",
    uri: params.data_path_template ?? "",
    format: params.file_format ?? "CSV",
    onArrival: params.loadbay?.onArrival ?? false,
    dataset: schedule.destinationDatasetId ?? "",
    table: params.destination_table_name_template ?? "",
    write: params.write_disposition ?? (isQuery(schedule) ? "WRITE_APPEND" : "APPEND"),
  };
}

export type Values = ReturnType<typeof toValues>;

export function fromValues(values: Values, old: ScheduleSettings) {
  const given = (text: string) => text.trim() || undefined;
  // The input drops the seconds, so a time that was left alone stays as it was.
  const moment = (text: string, before?: string) =>
    text === localTime(before) ? before : given(text) && new Date(text).toISOString();
  const isOnDemand = values.frequency.trim().toLowerCase() === ON_DEMAND;
  const table = given(values.table);
  const source = isQuery(old)
    ? { query: values.query }
    : { data_path_template: withScheme(values.uri.trim()), file_format: values.format };
  return {
    displayName: values.name.trim(),
    destinationDatasetId: given(values.dataset),
    schedule: isOnDemand ? undefined : given(values.frequency),
    scheduleOptions: {
      disableAutoScheduling: isOnDemand,
      startTime: moment(values.start, old.scheduleOptions?.startTime),
      endTime: moment(values.end, old.scheduleOptions?.endTime),
    },
    params: {
      ...old.params,
      ...source,
      destination_table_name_template: table,
      write_disposition: table && values.write,
      loadbay: {
        ...old.params.loadbay,
        timeZone: given(values.timeZone),
        onArrival: values.onArrival || undefined,
      },
    },
  };
}
