// Columns and their types, in the API's spelling and in SQL's.

import type { Field } from "../api/types";
import { identifier } from "./sql";

export const SCALAR_TYPES = `STRING INTEGER FLOAT NUMERIC BIGNUMERIC BOOLEAN DATE TIME DATETIME
  TIMESTAMP BYTES JSON INTERVAL GEOGRAPHY`.split(/\s+/);

const SQL_NAMES = new Map([
  ["INTEGER", "INT64"],
  ["FLOAT", "FLOAT64"],
  ["BOOLEAN", "BOOL"],
  ["RECORD", "STRUCT"],
]);

/** The API's name for a type that is written in either way. */
function apiType(name: string): string {
  const upper = name.toUpperCase();
  return [...SQL_NAMES].find(([, sql]) => sql === upper)?.[0] ?? upper;
}

export const isNumber = ({ type, mode }: Field) =>
  mode !== "REPEATED" && ["INTEGER", "FLOAT", "NUMERIC", "BIGNUMERIC"].includes(type);

export const isMoment = ({ type, mode }: Field) =>
  mode !== "REPEATED" && ["DATE", "DATETIME", "TIMESTAMP"].includes(type);

/** With its parameters, as in `NUMERIC(10,2)`. */
export function typeText(field: Field, name = field.type): string {
  if (field.rangeElementType) return `${name}<${field.rangeElementType.type}>`;
  const parameters = [field.maxLength, field.precision, field.scale].filter((it) => it);
  return parameters.length ? `${name}(${parameters.join(",")})` : name;
}

/** As in a `CREATE TABLE` statement. */
export function columnDefinition(field: Field): string {
  const type = field.fields?.length
    ? `STRUCT<${field.fields.map(columnDefinition).join(", ")}>`
    : typeText(field, SQL_NAMES.get(field.type));
  if (field.mode === "REPEATED") return `${identifier(field.name)} ARRAY<${type}>`;
  return `${identifier(field.name)} ${type}${field.mode === "REQUIRED" ? " NOT NULL" : ""}`;
}

/** Whether `name:TYPE` says all that there is to say. */
export const isPlain = (field: Field) =>
  /^\w+$/.test(field.name) &&
  (field.mode ?? "NULLABLE") === "NULLABLE" &&
  Object.entries(field).every(([key, value]) => !value || ["name", "type", "mode"].includes(key));

export function schemaText(fields: Field[], separator = ",\n"): string {
  if (!fields.every(isPlain)) return JSON.stringify(fields, null, 2);
  return fields.map(({ name, type }) => `${name}:${type}`).join(separator);
}

/** Reads BigQuery's JSON, or `name:TYPE(parameters):MODE` entries parted by commas or lines. */
export function parseSchema(text: string): Field[] {
  if (/^\s*[[{]/.test(text)) {
    const json = JSON.parse(text);
    return fromJson(json.fields ?? json);
  }
  const entries = text.match(/(?:\([^)]*\)|[^,\n])+/g) ?? [];
  return entries.filter((entry) => entry.trim()).map(parseEntry);
}

function fromJson(fields: Field[]): Field[] {
  if (!Array.isArray(fields) || fields.some((it) => typeof it?.name !== "string")) {
    throw new Error('A JSON schema is an array of objects, each with a "name" and a "type".');
  }
  return fields.map((field) => ({
    ...field,
    type: apiType(`${field.type ?? "STRING"}`),
    mode: field.mode && `${field.mode}`.toUpperCase(),
    fields: field.fields && fromJson(field.fields),
  }));
}

const ENTRY =
  /^([^:]+?)(?:\s*:\s*(\w+)(?:<(\w+)>|\s*\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\))?(?:\s*:\s*(\w+))?)?$/;

function parseEntry(entry: string): Field {
  const [, name, written = "STRING", element, first, scale, mode] = entry.trim().match(ENTRY) ?? [];
  if (!name) throw new Error(`Write "${entry.trim()}" as name:TYPE, as in id:INTEGER.`);
  const type = apiType(written);
  const size = type.endsWith("NUMERIC") ? { precision: first } : { maxLength: first };
  const rangeElementType = element ? { type: apiType(element) } : undefined;
  return { name, type, mode: mode?.toUpperCase(), ...size, scale, rangeElementType };
}
