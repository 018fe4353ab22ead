// Rows as the API sends them, turned into texts.

import type { Field, WireRow, WireValue } from "../api/types";

/** `null` is SQL's NULL. */
export type Cell = string | null;

type Plain = Cell | Plain[] | { [name: string]: Plain };

function plain(value: WireValue, field: Field): Plain {
  if (value === null) return null;
  if (Array.isArray(value)) return value.map(({ v }) => plain(v, field));
  if (typeof value === "object") return toRecord(value, field.fields ?? []);
  return field.type === "TIMESTAMP" ? value.replace("T", " ").replace("Z", " UTC") : value;
}

/** Scalars stay strings, as `bq` prints them, so that no digit is lost. */
function toRecord(row: WireRow, fields: Field[]) {
  return Object.fromEntries(fields.map((it, at) => [it.name, plain(row.f[at]?.v ?? null, it)]));
}

export function toCells(row: WireRow, fields: Field[]): Cell[] {
  return fields.map((field, at) => {
    const value = plain(row.f[at]?.v ?? null, field);
    return value === null || typeof value === "string" ? value : JSON.stringify(value);
  });
}
