import { useEffect, useState } from "preact/hooks";
import type { RowSource } from "../grid/PagedGrid";
import { saveBlob } from "../lib/save";
import { Button } from "../ui/Button";
import { Progress } from "../ui/states";
import { toastFailure } from "../ui/Toasts";
import { EXPORT_FORMATS } from "./export";

/** Few enough that the page does not stall while it formats them. */
const CELLS_PER_REQUEST = 30_000;

export function DownloadButton({ read, fields, rowCount }: RowSource) {
  const [running, setRunning] = useState<{ ratio: number; controller: AbortController }>();
  useEffect(() => () => running?.controller.abort(), [running?.controller]);

  async function download(extension: keyof typeof EXPORT_FORMATS) {
    const { head, line } = EXPORT_FORMATS[extension];
    const controller = new AbortController();
    // A browser moves large blobs to the disk, so the rows need not fit in memory.
    const parts = [new Blob([head(fields)])];
    const readFrom = (row: number) =>
      read(row, Math.ceil(CELLS_PER_REQUEST / fields.length), controller.signal);
    for (let done = 0, next = readFrom(0); done < rowCount; ) {
      setRunning({ ratio: done / rowCount, controller });
      const { rows = [] } = await next;
      if (rows.length === 0) throw new Error("The result has changed since the query ran.");
      done += rows.length;
      if (done < rowCount) next = readFrom(done);
      parts.push(new Blob([rows.map((row) => line(row, fields)).join("")]));
    }
    saveBlob(new Blob(parts), `results.${extension}`);
  }
  const start = (extension: keyof typeof EXPORT_FORMATS) =>
    download(extension)
      .catch(toastFailure)
      .finally(() => setRunning(undefined));

  return running ? (
    <span class="row">
      <Progress label="Downloading" ratio={running.ratio} />
      <Button key="cancel" kind="quiet" onClick={() => running.controller.abort()}>
        Cancel
      </Button>
    </span>
  ) : (
    <span class="row">
      <Button kind="quiet" icon="download" onClick={() => start("csv")}>
        Download CSV
      </Button>
      <Button kind="quiet" icon="download" onClick={() => start("jsonl")}>
        Download JSONL
      </Button>
    </span>
  );
}
