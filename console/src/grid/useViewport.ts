import { useState } from "preact/hooks";
import { useSize } from "../lib/hooks";

export const ROW_HEIGHT = 28;
/** Browsers cut taller elements short, so beyond this a pixel of scrolling moves further. */
const MAX_SCROLL = 15_000_000;

/** Which rows and columns are in view. `edges` has each column's left edge, then the total width. */
export function useViewport(rowCount: number, edges: number[], headerHeight: number) {
  const { ref, width, height } = useSize<HTMLDivElement>();
  const [position, setPosition] = useState({ row: 0, left: 0 });
  const wholeRows = Math.max(1, Math.floor((height - headerHeight) / ROW_HEIGHT));
  const lastTop = Math.max(0, rowCount - wholeRows);
  const scrollRange = Math.min(lastTop * ROW_HEIGHT, MAX_SCROLL);
  const pixelsPerRow = scrollRange / lastTop || 1;
  const top = Math.min(position.row, lastTop);
  const columnAt = (x: number) =>
    Math.max(
      0,
      edges.findLastIndex((edge) => edge <= x),
    );

  function onScroll() {
    const { scrollTop = 0, scrollLeft = 0 } = ref.current ?? {};
    // `reveal` may have chosen a row that lies between two pixels.
    setPosition(({ row }) => ({
      row:
        Math.abs(scrollTop - row * pixelsPerRow) < 2 ? row : Math.round(scrollTop / pixelsPerRow),
      left: scrollLeft,
    }));
  }

  function reveal(row: number, column: number) {
    const [gutter = 0, start = 0, end = 0] = [edges[0], edges[column], edges[column + 1]];
    const next = {
      row: Math.min(row, Math.max(top, row - wholeRows + 1)),
      left: Math.min(start - gutter, Math.max(position.left, end - width)),
    };
    setPosition(next);
    ref.current?.scrollTo(next.left, next.row * pixelsPerRow);
  }

  return {
    ref,
    height,
    scrollRange,
    wholeRows,
    rows: range(top, Math.min(rowCount, top + wholeRows + 1)),
    columns: range(
      columnAt(position.left - 200),
      Math.min(edges.length - 1, columnAt(position.left + width + 200) + 1),
    ),
    onScroll,
    reveal,
  };
}

const range = (from: number, to: number) => Array.from({ length: to - from }, (_, at) => from + at);
