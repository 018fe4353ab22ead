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

export function duration(ms: Count): string {
  const steps = [
    ["day", 86_400_000],
    ["hour", 3_600_000],
    ["minute", 60_000],
  ] as const;
  const [unit, size] = steps.find(([, size]) => Number(ms) >= size) ?? [];
  if (unit) return counted((Number(ms) / size).toFixed(1), unit);
  return Number(ms) < 1000 ? `${ms} ms` : `${(Number(ms) / 1000).toFixed(1)} s`;
}

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** Takes milliseconds since 1970, as BigQuery gives them, or RFC 3339, as Google's other APIs do. */
export const time = (moment: string) =>
  TIME.format(new Date(/^\d+$/.test(moment) ? Number(moment) : moment));

export const percent = (ratio: number) =>
  `${ratio > 0 && ratio < 0.01 ? "<1" : Math.floor(ratio * 100)}%`;

export const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export const tableName = (it: TableRef) => `${it.projectId}.${it.datasetId}.${it.tableId}`;

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : `${error}`);
