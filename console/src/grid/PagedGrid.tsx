import type { ReadRows } from "../api/bigquery";
import { messageOf } from "../lib/format";
import { Button } from "../ui/Button";
import { Empty, Loading } from "../ui/states";
import { Grid, type GridProps } from "./Grid";
import { usePagedRows } from "./usePagedRows";

export type RowSource = Pick<GridProps, "fields" | "rowCount"> & { read: ReadRows };

/** A grid over rows that stay on the server. Give it a `key` that changes with them. */
export function PagedGrid(props: RowSource & Pick<GridProps, "headerExtra">) {
  const { isEmpty, error, retry, ...rows } = usePagedRows(props.read, props.fields, props.rowCount);
  if (error) {
    const action = <Button onClick={retry}>Try again</Button>;
    return (
      <Empty icon="error" title="The rows cannot be read" action={action}>
        {messageOf(error)}
      </Empty>
    );
  }
  return isEmpty ? <Loading /> : <Grid {...props} {...rows} />;
}
