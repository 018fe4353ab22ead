import type { Preview } from "../api/loadbay";
import { Grid } from "../grid/Grid";
import { describeLine } from "../jobs/faults";
import { Empty } from "../ui/states";
import { noticesText } from "./notices";

export function PreviewGrid({ preview: { schema, rows, notices } }: { preview: Preview }) {
  const isInstant = schema.fields.map((it) => it.type === "TIMESTAMP" && it.mode !== "REPEATED");
  /** A bad row is shown as it is written, and has no cells if it is no JSON. */
  function rowAt(row: number) {
    const { cells = [], error } = rows[row] ?? {};
    if (error) return cells.length ? cells : [error.excerpt.text];
    return cells.map((cell, at) => (cell && isInstant[at] ? `${cell} UTC` : cell));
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
