// Results as files.

import type { Field, WireRow } from "../api/types";
import { type Cell, toCells, toRecord } from "../grid/cells";
import { isNumber } from "../lib/fields";

/** A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first. */
const FORMULA = /^[\s\p{Cc}]*[=+\-@＝＋－＠]/u;
/**
 * One that expects semicolons or tabs overlooks the quotes, and starts a cell after each of them
 * and on each line. There a sign is left alone unless a call or a link follows, for lists' sake.
 */
const INNER_FORMULA = /[;\t\r\n](?=[ "]*(?:[=＝]|[+\-@＋－＠][^;\t\r\n]*[(!]))/gu;

/** NULL is an empty field and the empty text is `""`. */
function csvText(cell: Cell): string {
  if (cell === null) return "";
  const defused = (FORMULA.test(cell) ? "'" : "") + cell.replace(INNER_FORMULA, "$&'");
  return `"${defused.replaceAll('"', '""')}"`;
}

export const EXPORT_FORMATS = {
  csv: {
    // The byte order mark makes spreadsheets read UTF-8.
    head: (fields: Field[]) => `\uFEFF${fields.map(({ name }) => csvText(name)).join(",")}\n`,
    line(row: WireRow, fields: Field[]) {
      const isBare = (cell: Cell, field?: Field) =>
        field && isNumber(field) && /\d$/.test(cell ?? "");
      const cells = toCells(row, fields);
      return `${cells.map((cell, at) => (isBare(cell, fields[at]) ? cell : csvText(cell))).join(",")}\n`;
    },
  },
  jsonl: {
    head: () => "",
    line: (row: WireRow, fields: Field[]) => `${JSON.stringify(toRecord(row, fields))}\n`,
  },
};
