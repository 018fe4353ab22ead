import type { Preview } from "../api/loadbay";
import { Grid } from "../grid/Grid";
import { describeRowError } from "../jobs/faults";
import { counted } from "../lib/format";
import { Empty } from "../ui/states";
import { noticesText } from "./notices";

export function PreviewGrid({ preview: { schema, rows, notices } }: { preview: Preview }) {
  function faultAt(row: number) {
    const error = rows[row]?.error;
    if (!error) return undefined;
    const isToBlame = (name: string, at: number) =>
      error.cause.kind === "shortRow" ? rows[row]?.cells[at] === null : name === error.column?.name;
    const columns = schema.fields.flatMap(({ name }, at) => (isToBlame(name, at) ? [at] : []));
    return { message: `Line ${error.line}: ${describeRowError(error)}`, columns };
  }

  return (
    <>
      {rows.length ? (
        <Grid
          fields={schema.fields}
          rowCount={rows.length}
          rowAt={(row) => rows[row]?.cells}
          faultAt={faultAt}
        />
      ) : (
        <Empty icon="file" title="The file has no rows" />
      )}
      <footer class="status-bar">
        The first {counted(rows.length, "row")}. {noticesText(notices)}
      </footer>
    </>
  );
}
