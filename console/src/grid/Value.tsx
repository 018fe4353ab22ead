import type { Cell } from "./cells";

const MAX_SHOWN = 200;

/**
 * A cell on one line. NULL and the empty text are badges, which no value can imitate. In a raw
 * record, a field without a value is one that the line lacks.
 */
export function Value({ cell, isRaw }: { cell: Cell | undefined; isRaw?: boolean }) {
  if (cell === "") return <span class="blank empty-text">empty</span>;
  if (typeof cell !== "string") return <span class="blank">{isRaw ? "missing" : "NULL"}</span>;
  const shown = cell.length > MAX_SHOWN ? `${cell.slice(0, MAX_SHOWN)}…` : cell;
  return <>{shown.replace(/\r\n?|\n/g, "↵")}</>;
}
