import { useEffect, useState } from "preact/hooks";
import { downloadResults, type ResultFormat } from "../api/loadbay";
import type { JobRef } from "../api/types";
import { Button } from "../ui/Button";
import { Progress } from "../ui/states";
import { toastFailure } from "../ui/Toasts";

export function DownloadButton({ job }: { job: JobRef }) {
  const [running, setRunning] = useState<AbortController>();
  useEffect(() => () => running?.abort(), [running]);

  function start(format: ResultFormat) {
    const controller = new AbortController();
    setRunning(controller);
    downloadResults(job, format, controller.signal)
      .catch(toastFailure)
      .finally(() => setRunning(undefined));
  }

  return running ? (
    <span class="row">
      <Progress label="Downloading" />
      <Button key="cancel" kind="quiet" onClick={() => running.abort()}>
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
