import type { Job, RowError } from "../api/types";
import { inFormWords } from "../create/notices";
import { counted, sentence } from "../lib/format";

function cause({ cause, value, column }: RowError): string {
  const { kind, found = 0, expected, encoding, detail } = cause;
  const fields = `the row has ${counted(found, "field")}, but the schema has ${expected}`;
  const texts: Record<string, string> = {
    shortRow: fields,
    longRow: fields,
    unclosedQuote: "a quote is never closed",
    textAfterQuote: "text follows a closing quote",
    nulByte: "there is a NUL character",
    undecodable: `the text is not valid ${encoding}`,
    requiredMissing: "a required value is missing",
    emptyWithNullMarker: "the field is empty, but the null marker is something else",
  };
  if (detail?.includes("without start of object")) {
    return "each line must hold one JSON object, with no array around them";
  }
  const isStock = column && /^(Unable to parse|Could not |Invalid )/.test(detail ?? "");
  return texts[kind] ?? (isStock ? `"${value}" is not of that type` : (detail ?? kind));
}

/** Names the column, if one is to blame, and the cause. */
export function describeRowError(error: RowError): string {
  const { column } = error;
  const text = cause(error).replace(/\.?$/, ".");
  if (!column) return sentence(text);
  const lead = error.cause.kind === "shortRow" ? "No value for" : "In";
  return `${lead} ${column.name} (${column.type}): ${text}`;
}

export const describeLine = (error: RowError) => `Line ${error.line}: ${describeRowError(error)}`;

/** Why a job failed: its first bad row, if it had too many. */
export function failureOf({ status, statistics }: Job): string {
  const [first] = statistics.loadbay?.rowErrors ?? [];
  const message = status.errorResult?.message ?? "";
  return first && message.startsWith("Error while reading data")
    ? describeLine(first)
    : inFormWords(message);
}

/** The excerpt's text before the fault, of the fault, and after it. */
export function splitExcerpt({ text, fault }: RowError["excerpt"]): string[] {
  const bytes = new TextEncoder().encode(text);
  const parts = [
    bytes.slice(0, fault.start),
    bytes.slice(fault.start, fault.end),
    bytes.slice(fault.end),
  ];
  // Unicode has a picture for each control character, 0x2400 further on.
  const picture = (it: string) =>
    it < " " && it !== "\n" ? String.fromCharCode(0x2400 + it.charCodeAt(0)) : it;
  return parts.map((part) => new TextDecoder().decode(part).replace(/\p{Cc}/gu, picture));
}
