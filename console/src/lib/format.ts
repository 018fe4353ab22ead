import type { TableRef } from "../api/types";

type Count = number | string;

export const number = (count: Count) => Number(count).toLocaleString("en-US");

export const counted = (count: Count, noun: string) =>
  `${number(count)} ${noun}${Number(count) === 1 ? "" : "s"}`;

export function bytes(size: Count): string {
  const units = ["B", "kB", "MB", "GB", "TB", "PB"];
  const rounded = Number(Number(size).toPrecision(3));
  const power = Math.max(0, Math.floor(Math.log10(rounded) / 3));
  return `${Number((rounded / 1000 ** power).toPrecision(3))} ${units[power]}`;
}

export function duration(length: Count): string {
  const ms = Number(length);
  if (ms < 60_000) return ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`;
  const parts = {
    day: ms / 86_400_000,
    hour: (ms / 3_600_000) % 24,
    minute: (ms / 60_000) % 60,
    second: (ms / 1000) % 60,
  };
  return Object.entries(parts)
    .flatMap(([unit, count]) => (count >= 1 ? counted(Math.floor(count), unit) : []))
    .join(" ");
}

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** Takes milliseconds since 1970, as BigQuery gives them, or RFC 3339, as Google's other APIs do. */
export const time = (moment: string) =>
  TIME.format(new Date(/^\d+$/.test(moment) ? Number(moment) : moment));

/** With its weekday and its zone's name, which is UTC if the browser does not know the zone. */
export function zonedTime(moment: string, timeZone = "UTC"): string {
  const when = new Date(moment);
  const second = when.getUTCSeconds() ? "2-digit" : undefined;
  const date = { weekday: "short", day: "numeric", month: "short", year: "numeric" } as const;
  const clock = { hour: "2-digit", minute: "2-digit", second, hourCycle: "h23" } as const;
  try {
    return when.toLocaleString(undefined, { ...date, ...clock, timeZone, timeZoneName: "short" });
  } catch {
    return zonedTime(moment);
  }
}

export const percent = (ratio: number) =>
  `${ratio > 0 && ratio < 0.01 ? "<1" : Math.floor(ratio * 100)}%`;

export const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export const tableName = (it: TableRef) => `${it.projectId}.${it.datasetId}.${it.tableId}`;

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : `${error}`);
