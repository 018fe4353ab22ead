import { tableRows } from "../api/bigquery";
import { getProfile } from "../api/loadbay";
import type { Table } from "../api/types";
import { PagedGrid } from "../grid/PagedGrid";
import { counted, messageOf, number } from "../lib/format";
import { useResource } from "../lib/hooks";
import { Empty } from "../ui/states";
import { ColumnSummary } from "./ColumnSummary";

export function TablePreview({ table }: { table: Table }) {
  const { data: profile, error } = useResource(() => getProfile(table.tableReference), []);
  const [fields, rowCount] = [table.schema?.fields ?? [], Number(table.numRows)];
  if (!rowCount) return <Empty icon="table" title="This table has no rows" />;
  const summary = (at: number) => {
    const column = profile?.columns[at];
    if (!column) return !profile && !error && <span class="skeleton" />;
    return <ColumnSummary column={column} profile={profile} />;
  };
  return (
    <>
      <PagedGrid
        read={tableRows(table.tableReference)}
        fields={fields}
        rowCount={rowCount}
        headerExtra={summary}
      />
      <footer class="status-bar">
        {counted(rowCount, "row")}, {counted(fields.length, "column")}. A preview runs no query.
        {profile &&
          profile.sampledRows < profile.rows &&
          ` Histograms and the ranges of text come from a sample of ${number(profile.sampledRows)} rows.`}
        {error ? ` ${messageOf(error)}` : ""}
      </footer>
    </>
  );
}
