// The changes to the form that would get past a bad row.

import type { Job, RowError } from "../api/types";
import { schemaText } from "../lib/fields";
import { type Draft, typedFields } from "./draft";
import { isExternal, usesTypedFields } from "./request";

export interface Fix {
  label: string;
  patch: Partial<Draft>;
}

const IGNORE = { label: "Ignore unknown values", patch: { ignoreUnknownValues: true } };
const DECODE = { label: "Read as Windows-1252", patch: { encoding: "windows-1252" } };
const FIXES_BY_WORDS: [string, Fix][] = [
  [
    "--source_column_match=NAME",
    { label: "Match columns by name", patch: { columnMatch: "NAME" } },
  ],
  ["POSITION to", { label: "Match columns by position", patch: { columnMatch: "POSITION" } }],
  ["--ignore_unknown_values", IGNORE],
  ["with --encoding", DECODE],
];

const NULL_WORDS = /^(NA|N\/A|#N\/A|NULL|\\N|None|nil|-)$/i;

export function fixesForRow(error: RowError, draft: Draft): Fix[] {
  const offered = fixesForCause(error, draft);
  if (draft.format === "CSV" && !isExternal(draft) && isRepairable(error, draft)) {
    offered.push({ label: "Repair and load", patch: { repair: true } });
  }
  return offered.filter(changes(draft));
}

/** For a fault of the whole file, whose message names the flags that help. */
export const fixesForMessage = (message: string, draft: Draft): Fix[] =>
  FIXES_BY_WORDS.flatMap(([words, fix]) => (message.includes(words) ? fix : [])).filter(
    changes(draft),
  );

const changes =
  (draft: Draft) =>
  ({ patch }: Fix) =>
    Object.entries(patch).some(([key, value]) => draft[key as keyof Draft] !== value);

export function fixesForJob(job: Job, draft: Draft): Fix[] {
  const first = job.statistics.loadbay?.rowErrors?.[0];
  if (first) return fixesForRow(first, draft);
  const { reason, message = "" } = job.status.errorResult ?? {};
  if (reason !== "duplicate") return fixesForMessage(message, draft);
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
  switch (error.cause.kind) {
    case "shortRow":
      return [{ label: "Allow jagged rows", patch: { allowJaggedRows: true } }];
    case "longRow":
      return [IGNORE];
    case "badJson":
      return error.cause.detail?.startsWith("No such field") ? [IGNORE] : [];
    case "unclosedQuote":
      if (draft.quotedNewlines !== "no") return [];
      return [{ label: "Allow quoted newlines", patch: { quotedNewlines: "yes" } }];
    case "undecodable":
      return [DECODE];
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
