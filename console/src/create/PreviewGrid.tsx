import type { Preview } from "../api/loadbay";
import { Grid } from "../grid/Grid";
import { describeLine } from "../jobs/faults";
import { Empty } from "../ui/states";
import { noticesText } from "./notices";

export function PreviewGrid({ preview: { schema, rows, notices } }: { preview: Preview }) {
  /** A line that is no JSON has no cells, and is shown as it is. */
  function rowAt(row: number) {
    const { cells = [], error } = rows[row] ?? {};
    return cells.length || !error ? cells : [error.excerpt.text];
  }
  function faultAt(row: number) {
    const error = rows[row]?.error;
    if (!error) return undefined;
    const isToBlame = (name: string, at: number) =>
      error.cause.kind === "shortRow" ? rows[row]?.cells[at] === null : name === error.column?.name;
    const columns = schema.fields.flatMap(({ name }, at) => (isToBlame(name, at) ? [at] : []));
    return { message: describeLine(error), columns };
  }

  return (
    <>
      {rows.length ? (
        <Grid fields={schema.fields} rowCount={rows.length} rowAt={rowAt} faultAt={faultAt} />
      ) : (
        <Empty icon="file" title="The file has no rows" />
      )}
      <footer class="status-bar">
        {rows.length > 1 && `The first ${rows.length} rows.`} {noticesText(notices)}
      </footer>
    </>
  );
}
