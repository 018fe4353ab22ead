import type { Job } from "../api/types";
import { subjectOf } from "../jobs/describe";
import type { Bound } from "../lib/form";
import { Select } from "../ui/controls";

/** Chooses among a script's child jobs. A `value` that is none of them stands for the script. */
export function StatementPicker({ statements, ...bound }: Bound<string> & { statements: Job[] }) {
  const choices = statements.map((job, at): [string, string] => [
    job.jobReference.jobId,
    `${at + 1}. ${subjectOf(job).slice(0, 100)}`,
  ]);
  if (!choices.some(([id]) => id === bound.value)) choices.push([bound.value, "The whole script"]);
  return (
    <div class="toolbar">
      <Select label="Statement" isBare choices={choices} {...bound} />
    </div>
  );
}
