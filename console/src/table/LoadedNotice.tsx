import { signal } from "@preact/signals";
import type { Job, TableRef } from "../api/types";
import { noticesText } from "../create/notices";
import { counted, tableName } from "../lib/format";
import { jobLink } from "../lib/router";
import { Button } from "../ui/Button";
import { Notice } from "../ui/states";

/** The load that has just brought the user to its table. */
export const justLoaded = signal<Job | undefined>(undefined);

function dismiss() {
  justLoaded.value = undefined;
}

/** Tells what that load guessed, skipped or repaired. */
export function LoadedNotice({ table }: { table: TableRef }) {
  const job = justLoaded.value;
  const destination = job?.configuration.load?.destinationTable;
  if (!job || !destination || tableName(destination) !== tableName(table)) return null;
  const { badRecords = 0, notices } = job.statistics.loadbay ?? {};
  const loaded = `Loaded ${counted(job.statistics.load?.outputRows ?? 0, "row")}`;
  return (
    <div class="banner">
      <Notice
        tone={badRecords ? "warning" : "check"}
        title={badRecords ? `${loaded}, and skipped ${counted(badRecords, "bad row")}` : loaded}
      >
        {noticesText(notices)} <a href={jobLink(job.jobReference)}>Go to job</a>
      </Notice>
      <Button kind="quiet" icon="close" label="Dismiss" onClick={dismiss} />
    </div>
  );
}
