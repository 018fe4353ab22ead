import { useEffect, useMemo, useState } from "preact/hooks";
import type { ReadRows } from "../api/bigquery";
import type { Field } from "../api/types";
import { type Cell, toCells } from "./cells";

const CELLS_PER_PAGE = 20_000;
const KEPT_PAGES = 12;

/** Reads `count` rows, although the server may end a page early for its size. */
export async function readCells(
  read: ReadRows,
  fields: Field[],
  start: number,
  count: number,
  signal?: AbortSignal,
): Promise<Cell[][]> {
  const cells: Cell[][] = [];
  while (cells.length < count) {
    const { rows = [] } = await read(start + cells.length, count - cells.length, signal);
    if (rows.length === 0) break;
    cells.push(...rows.map((row) => toCells(row, fields)));
  }
  return cells;
}

/** Keeps the pages around the rows in view, and fetches them one request at a time. */
export function usePagedRows(read: ReadRows, fields: Field[], rowCount: number) {
  const size = Math.min(500, Math.max(25, Math.floor(CELLS_PER_PAGE / fields.length)));
  const pages = useMemo(() => new Map<number, Cell[][]>(), []);
  const [view, setView] = useState({ from: 0, to: 1 });
  const [request, setRequest] = useState<{ isBusy: boolean; error?: unknown }>({ isBusy: false });

  useEffect(() => {
    let page = Math.floor(view.from / size);
    while (pages.has(page)) page++;
    const start = page * size;
    if (request.isBusy || request.error || start >= Math.min(rowCount, view.to + size / 4)) return;
    setRequest({ isBusy: true });
    readCells(read, fields, start, Math.min(size, rowCount - start)).then(
      (rows) => {
        pages.set(page, rows);
        const byDistance = [...pages.keys()].sort(
          (a, b) => Math.abs(a - page) - Math.abs(b - page),
        );
        for (const far of byDistance.slice(KEPT_PAGES)) pages.delete(far);
        setRequest({ isBusy: false });
      },
      (error) => setRequest({ isBusy: false, error }),
    );
  }, [view, request]);

  return {
    isEmpty: pages.size === 0,
    error: request.error,
    retry: () => setRequest({ isBusy: false }),
    rowAt: (row: number) => pages.get(Math.floor(row / size))?.[row % size],
    onView: (from: number, to: number) => setView({ from, to }),
  };
}
