import type { Field } from "../api/types";
import type { Cell } from "../grid/cells";
import { isMoment, isNumber } from "../lib/fields";
import { useSize } from "../lib/hooks";

export type PlotKind = "Bar" | "Line" | "Scatter";

interface Props {
  kind: PlotKind;
  title: string;
  xField: Field;
  pairs: [x: Cell, y: Cell][];
}

const MARGIN = { left: 60, right: 40, top: 12, bottom: 28 };
const LABEL_WIDTH = 110;
const TICK = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 4 });

/** Round numbers that enclose zero and all of `values`. */
function ticks(values: number[]): number[] {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const rough = (high - low) / 5 || 1;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((factor) => unit * factor >= rough) ?? 10);
  const first = Math.floor(low / step);
  const length = Math.max(2, Math.ceil(high / step) - first + 1);
  return Array.from({ length }, (_, at) => (first + at) * step);
}

/** Bars and texts keep the rows' order. Other numbers and times lie where their values say. */
function position({ kind, xField }: Props, cell: Cell, row: number): number {
  if (kind === "Bar" || !(isNumber(xField) || isMoment(xField))) return row;
  if (cell === null) return Number.NaN;
  return isNumber(xField) ? Number(cell) : Date.parse(cell.replace(" UTC", "Z").replace(" ", "T"));
}

const scale = (low: number, high: number, from: number, to: number) => (value: number) =>
  from + (to - from) * (high > low ? (value - low) / (high - low) : 0.5);

export function Plot(props: Props) {
  const { ref, width, height } = useSize<HTMLDivElement>();
  const points = props.pairs
    .map(([label, value], row) => ({
      label: label ?? "NULL",
      hint: `${label ?? "NULL"}: ${value}`,
      x: position(props, label, row),
      y: Number(value ?? Number.NaN),
    }))
    .filter(({ x, y }) => Number.isFinite(x + y))
    .sort((a, b) => a.x - b.x);
  const levels = ticks(points.map(({ y }) => y));
  const pad = props.kind === "Bar" ? 0.5 : 0;
  const [first, last] = [(points[0]?.x ?? 0) - pad, (points.at(-1)?.x ?? 0) + pad];
  const right = width - MARGIN.right;
  const toX = scale(first, last, MARGIN.left, right);
  const toY = scale(levels[0] ?? 0, levels.at(-1) ?? 1, height - MARGIN.bottom, MARGIN.top);
  const barWidth = Math.max(1, Math.min(72, 0.75 * (toX(1) - toX(0))));

  const room = Math.min(LABEL_WIDTH, 16 + 7 * Math.max(...points.map((it) => it.label.length)));
  let taken = -Infinity;
  const labelled = points.filter(({ x }) => {
    const hasRoom = toX(x) - taken >= room;
    if (hasRoom) taken = toX(x);
    return hasRoom;
  });

  const mark = ({ x, y, hint }: (typeof points)[number]) =>
    props.kind === "Bar" ? (
      <rect
        x={toX(x) - barWidth / 2}
        y={toY(Math.max(0, y))}
        width={barWidth}
        height={Math.abs(toY(y) - toY(0))}
      >
        <title>{hint}</title>
      </rect>
    ) : (
      <circle cx={toX(x)} cy={toY(y)} r={props.kind === "Line" ? 2 : 3.5}>
        <title>{hint}</title>
      </circle>
    );

  return (
    <div ref={ref} class="plot">
      {width > 0 && (
        <svg role="img" aria-label={props.title} width={width} height={height}>
          {levels.map((level) => (
            <g key={level}>
              <line x1={MARGIN.left} x2={right} y1={toY(level)} y2={toY(level)} />
              <text class="level" x={MARGIN.left - 8} y={toY(level) + 4}>
                {TICK.format(level)}
              </text>
            </g>
          ))}
          {labelled.map(({ x, label }) => (
            <text key={x} x={toX(x)} y={height - 8}>
              {label.length > 16 ? `${label.slice(0, 15)}…` : label}
            </text>
          ))}
          {props.kind === "Line" && (
            <polyline points={points.map(({ x, y }) => `${toX(x)},${toY(y)}`).join(" ")} />
          )}
          {points.map(mark)}
        </svg>
      )}
    </div>
  );
}
