// The changes to the form that would get past a bad row.

import type { Job, RowError } from "../api/types";
import { schemaText } from "../lib/fields";
import { type Draft, typedFields } from "./draft";
import { isExternal, usesTypedFields } from "./request";

export interface Fix {
  label: string;
  patch: Partial<Draft>;
}

const NULL_WORDS = /^(NA|N\/A|#N\/A|NULL|\\N|None|nil|-)$/i;

export function fixesForRow(error: RowError, draft: Draft): Fix[] {
  const offered = fixesForCause(error, draft);
  if (draft.format === "CSV" && !isExternal(draft) && isRepairable(error, draft)) {
    offered.push({ label: "Repair and load", patch: { repair: true } });
  }
  const changes = ({ patch }: Fix) =>
    Object.entries(patch).some(([key, value]) => draft[key as keyof Draft] !== value);
  return offered.filter(changes);
}

export function fixesForJob(job: Job, draft: Draft): Fix[] {
  const first = job.statistics.loadbay?.rowErrors?.[0];
  if (first) return fixesForRow(first, draft);
  if (job.status.errorResult?.reason !== "duplicate") return [];
  return [{ label: "Append to table", patch: { writeDisposition: "WRITE_APPEND" } }];
}

const isHeader = ({ column, value }: RowError) =>
  !!column && value?.trim().toLowerCase() === column.name.toLowerCase();

/** Beside a typed schema, repairing also reads dates and numbers however they are spelled. */
function isRepairable(error: RowError, draft: Draft): boolean {
  const { kind } = error.cause;
  if (kind === "badValue")
    return usesTypedFields(draft) && /\d/.test(error.value ?? "") && !isHeader(error);
  return ["shortRow", "longRow", "unclosedQuote", "textAfterQuote", "nulByte"].includes(kind);
}

function fixesForCause(error: RowError, draft: Draft): Fix[] {
  const ignore = { label: "Ignore unknown values", patch: { ignoreUnknownValues: true } };
  switch (error.cause.kind) {
    case "shortRow":
      return [{ label: "Allow jagged rows", patch: { allowJaggedRows: true } }];
    case "longRow":
      return [ignore];
    case "badJson":
      return error.cause.detail?.startsWith("No such field") ? [ignore] : [];
    case "unclosedQuote":
      if (draft.quotedNewlines !== "no") return [];
      return [{ label: "Allow quoted newlines", patch: { quotedNewlines: "yes" } }];
    case "undecodable":
      return [{ label: "Read as Windows-1252", patch: { encoding: "windows-1252" } }];
    case "badValue":
      return fixesForValue(error, draft);
    default:
      return [];
  }
}

function fixesForValue(error: RowError, draft: Draft): Fix[] {
  const { column, value = "", line } = error;
  if (isHeader(error) && line <= 20) {
    return [{ label: "Skip the header row", patch: { skipLeadingRows: `${line}` } }];
  }
  if (NULL_WORDS.test(value)) {
    return [{ label: `Read ${value} as NULL`, patch: { nullMarker: value } }];
  }
  if (!column || !usesTypedFields(draft)) return [];
  try {
    const typed = typedFields(draft);
    if (!typed.some(({ name }) => name === column.name)) return [];
    const fields = typed.map((field) => {
      const { name, mode, description } = field;
      return name === column.name ? { name, type: "STRING", mode, description } : field;
    });
    const text = draft.text === null ? null : schemaText(fields);
    return [{ label: `Make ${column.name} a STRING`, patch: { fields, text } }];
  } catch {
    // The schema's text has been edited since, and does not parse.
    return [];
  }
}
