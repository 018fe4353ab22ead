// Results as files.

import type { Field, WireRow } from "../api/types";
import { type Cell, toCells, toRecord } from "../grid/cells";
import { isNumber } from "../lib/fields";

/** A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first. */
const FORMULA = /^[\s\p{Cc}]*[=+\-@＝＋－＠]/u;

/**
 * NULL is an empty field and the empty text is `""`. Text is always quoted, so that a spreadsheet
 * that splits at semicolons or tabs finds no further cell in it.
 */
function csvText(cell: Cell): string {
  if (cell === null) return "";
  return `"${FORMULA.test(cell) ? "'" : ""}${cell.replaceAll('"', '""')}"`;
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
