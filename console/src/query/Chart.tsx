import type { RowSource } from "../grid/PagedGrid";
import { readCells } from "../grid/usePagedRows";
import { isMoment, isNumber } from "../lib/fields";
import { useForm } from "../lib/form";
import { number } from "../lib/format";
import { useResource } from "../lib/hooks";
import { Select } from "../ui/controls";
import { Empty, Loaded } from "../ui/states";
import { Plot, type PlotKind } from "./Plot";

const MAX_ROWS = 1000;
const MAX_BARS = 100;

export function Chart({ read, fields, rowCount }: RowSource) {
  const rows = useResource(() => readCells(read, fields, 0, Math.min(rowCount, MAX_ROWS)), []);
  const measures = fields.filter(isNumber);
  const measure = measures.at(-1);
  const dimension = fields.find((field) => field !== measure) ?? measure;
  const { values, bind } = useForm({
    kind: (dimension && isMoment(dimension) ? "Line" : "Bar") as PlotKind,
    x: dimension?.name ?? "",
    y: measure?.name ?? "",
  });
  const [x = 0, y = 0] = [values.x, values.y].map((name) =>
    fields.findIndex((it) => it.name === name),
  );
  const xField = fields[x];
  if (!measure || !xField) return <Empty icon="jobs" title="A chart needs a column of numbers" />;
  const limit = values.kind === "Bar" ? MAX_BARS : MAX_ROWS;
  return (
    <div class="chart">
      <div class="stack">
        <Select label="Chart type" choices={["Bar", "Line", "Scatter"]} {...bind.kind} />
        <Select label="Dimension" choices={fields.map(({ name }) => name)} {...bind.x} />
        <Select label="Measure" choices={measures.map(({ name }) => name)} {...bind.y} />
        {rowCount > limit && <small>The first {number(limit)} rows are shown.</small>}
      </div>
      <Loaded of={rows}>
        {(cells) => (
          <Plot
            kind={values.kind}
            title={`${values.y} by ${values.x}`}
            xField={xField}
            pairs={cells.slice(0, limit).map((row) => [row[x] ?? null, row[y] ?? null])}
          />
        )}
      </Loaded>
    </div>
  );
}
