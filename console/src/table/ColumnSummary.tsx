import type { ColumnProfile, Profile } from "../api/loadbay";
import { counted, number, percent } from "../lib/format";

/** A column's histogram, range and NULLs, small enough for the grid's header. */
export function ColumnSummary({ column, profile }: { column: ColumnProfile; profile: Profile }) {
  const { nulls, range, histogram, common } = column;
  if (nulls === null) return null;
  const bars = histogram.length
    ? histogram.map((count) => ({ count, hint: counted(count, "row") }))
    : common.map(([value, count]) => ({ count, hint: `${value}: ${counted(count, "row")}` }));
  // There is room for the days alone, which say enough unless they are the same.
  const days = new Set(range?.map((end) => end.replace(/^(\d{4}-\d\d-\d\d)[ T].*/, "$1")));
  const ends = [...(days.size === 2 ? days : new Set(range))];
  const tallest = Math.max(...bars.map(({ count }) => count));
  return (
    <div class="column-summary">
      <div class={histogram.length ? "bars" : "bars categories"}>
        {bars.map(({ count, hint }, at) => (
          <span key={at} title={hint}>
            <i style={{ height: count ? `max(2px, ${(100 * count) / tallest}%)` : "0" }} />
          </span>
        ))}
      </div>
      <small class="range" title={range ? `From ${range[0]} to ${range[1]}` : undefined}>
        {histogram.length ? (
          ends.map((end) => <span key={end}>{end}</span>)
        ) : (
          <span>{ends.map((end) => (end.trim() ? end : `"${end}"`)).join(" – ")}</span>
        )}
      </small>
      <small class={nulls ? "has-nulls" : ""}>
        {nulls ? `${number(nulls)} NULL (${percent(nulls / profile.rows)})` : "No NULLs"}
      </small>
    </div>
  );
}
