import type { Job } from "../api/types";
import { failureOf } from "../jobs/faults";
import { jobLink } from "../lib/router";
import { Button } from "../ui/Button";
import { Notice } from "../ui/states";
import { draft, edit } from "./draft";
import { fixesForJob } from "./fixes";

/** Why the form's load failed. Each fix changes the form and loads again. */
export function FailedLoad({ job, retry }: { job: Job; retry: () => void }) {
  const buttons = fixesForJob(job, draft.value).map(({ label, patch }, index) => (
    <Button
      key={label}
      kind={index === 0 ? "primary" : undefined}
      onClick={() => {
        edit(patch);
        retry();
      }}
    >
      {label}
    </Button>
  ));
  const actions = (
    <>
      {buttons}
      <a class="button" href={jobLink(job.jobReference)}>
        Go to job
      </a>
    </>
  );
  return (
    <div class="banner">
      <Notice tone="error" title="The load failed, and nothing was changed" actions={actions}>
        {failureOf(job)}
      </Notice>
    </div>
  );
}
