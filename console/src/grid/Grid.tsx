import type { ComponentChildren } from "preact";
import { useEffect, useId, useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Field } from "../api/types";
import { isNumber, typeText } from "../lib/fields";
import { number } from "../lib/format";
import { copy } from "../ui/Code";
import { toastFailure } from "../ui/Toasts";
import type { Cell } from "./cells";
import { Resizer } from "./Resizer";
import { ROW_HEIGHT, useViewport } from "./useViewport";
import { Value } from "./Value";

export interface GridProps {
  fields: Field[];
  rowCount: number;
  /** Gives nothing for a row that has not arrived. */
  rowAt: (row: number) => Cell[] | undefined;
  onView?: (from: number, to: number) => void;
  /** More to show under a column's name. */
  headerExtra?: (column: number) => ComponentChildren;
  /** Why a row would be refused, and the columns to blame. */
  faultAt?: (row: number) => { message: string; columns: number[] } | undefined;
}

const CHARACTER_WIDTH = 7.6;

function fittingWidths({ fields, rowCount, rowAt, headerExtra }: GridProps): number[] {
  const sample = Array.from({ length: Math.min(rowCount, 100) }, (_, row) => rowAt(row));
  return fields.map((field, at) => {
    const lengths = sample.map((cells) => cells?.[at]?.length ?? 0);
    const characters = Math.min(48, Math.max(field.name.length, ...lengths) + 1);
    return Math.max(headerExtra ? 176 : 96, Math.ceil(characters * CHARACTER_WIDTH) + 22);
  });
}

function columnEdges(rowCount: number, widths: number[]): number[] {
  const edges = [Math.ceil(Math.max(3, number(rowCount).length) * CHARACTER_WIDTH) + 20];
  for (const width of widths) edges.push((edges.at(-1) ?? 0) + width);
  return edges;
}

/** Draws only the cells in view, so its cost does not grow with the rows or the columns. */
export function Grid(props: GridProps) {
  const { fields, rowCount, rowAt, headerExtra, faultAt } = props;
  const id = useId();
  const fitting = useMemo(() => fittingWidths(props), [fields]);
  const [dragged, setDragged] = useState<Record<number, number>>({});
  const widths = fitting.map((width, column) => dragged[column] ?? width);
  const edges = columnEdges(rowCount, widths);
  const headerHeight = headerExtra ? 122 : 46;
  const view = useViewport(rowCount, edges, headerHeight);
  const [active, setActive] = useState<{ row: number; column: number }>();
  const [top = 0] = view.rows;
  useEffect(() => props.onView?.(top, top + view.rows.length), [top, view.rows.length]);

  // Showing the active cell's whole text takes room from the rows, and could hide that very cell.
  useLayoutEffect(() => active && view.reveal(active.row, active.column), [active, view.height]);

  function onKeyDown(event: KeyboardEvent) {
    const { row, column } = active ?? { row: top, column: 0 };
    const isFar = event.ctrlKey || event.metaKey;
    if (isFar && event.key === "c" && active && getSelection()?.isCollapsed) {
      copy(rowAt(row)?.[column] ?? "").catch(toastFailure);
    }
    const [rows, columns] =
      {
        ArrowUp: [-1, 0],
        ArrowDown: [1, 0],
        ArrowLeft: [0, -1],
        ArrowRight: [0, 1],
        PageUp: [-view.wholeRows, 0],
        PageDown: [view.wholeRows, 0],
        Home: isFar ? [-Infinity, 0] : [0, -Infinity],
        End: isFar ? [Infinity, 0] : [0, Infinity],
      }[event.key] ?? [];
    if (rows === undefined || columns === undefined) return;
    event.preventDefault();
    const clamp = (index: number, count: number) => Math.max(0, Math.min(count - 1, index));
    setActive({ row: clamp(row + rows, rowCount), column: clamp(column + columns, fields.length) });
  }

  const [gutter = 0] = edges;
  const gutterStyle = {
    width: `${gutter}px`,
    marginRight: `${(edges[view.columns[0] ?? 0] ?? 0) - gutter}px`,
  };
  const shown = view.columns.flatMap((column) => {
    const field = fields[column];
    return field ? [{ column, field, style: { width: `${widths[column]}px` } }] : [];
  });

  function renderRow(row: number) {
    const [cells, fault] = [rowAt(row), faultAt?.(row)];
    return (
      <div
        key={row}
        role="row"
        aria-rowindex={row + 2}
        class={fault ? "refused" : ""}
        title={fault?.message}
        style={{ height: `${ROW_HEIGHT}px` }}
      >
        <div role="rowheader" style={gutterStyle}>
          {number(row + 1)}
        </div>
        {shown.map(({ column, field, style }) => {
          const isActive = active?.row === row && active.column === column;
          const isBad = fault?.columns.includes(column);
          return (
            <div
              key={column}
              id={isActive ? id : undefined}
              role="gridcell"
              aria-colindex={column + 2}
              aria-selected={isActive}
              aria-invalid={isBad}
              class={isNumber(field) ? "number" : ""}
              style={style}
              onPointerDown={() => setActive({ row, column })}
            >
              {cells ? <Value cell={cells[column]} isRaw={!!fault} /> : <span class="skeleton" />}
            </div>
          );
        })}
      </div>
    );
  }

  const activeCells = active && rowAt(active.row);
  return (
    <div class="fill">
      <div
        ref={view.ref}
        class="grid"
        role="grid"
        aria-label="Rows"
        aria-rowcount={rowCount + 1}
        aria-colcount={fields.length + 1}
        aria-activedescendant={active && id}
        tabIndex={0}
        onScroll={view.onScroll}
        onKeyDown={onKeyDown}
      >
        <div style={{ width: `${edges.at(-1)}px`, height: `${view.height + view.scrollRange}px` }}>
          <div class="grid-window" style={{ height: `${view.height}px` }}>
            <div role="row" aria-rowindex={1} style={{ height: `${headerHeight}px` }}>
              <div class="corner" style={gutterStyle} />
              {shown.map(({ column, field, style }) => (
                <div key={column} role="columnheader" aria-colindex={column + 2} style={style}>
                  <b title={field.name}>{field.name}</b>
                  <small>{field.mode === "REPEATED" ? `${field.type}[]` : typeText(field)}</small>
                  {headerExtra?.(column)}
                  <Resizer onResize={(width) => setDragged({ ...dragged, [column]: width })} />
                </div>
              ))}
            </div>
            {view.rows.map(renderRow)}
          </div>
        </div>
      </div>
      {active && activeCells && (
        <div class="cell-detail">
          <b>{fields[active.column]?.name}</b>
          <pre>
            {faultAt?.(active.row)?.message ?? activeCells[active.column] ?? <Value cell={null} />}
          </pre>
        </div>
      )}
    </div>
  );
}
