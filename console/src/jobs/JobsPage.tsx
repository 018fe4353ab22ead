import { useState } from "preact/hooks";
import type { Job } from "../api/types";
import { useForm } from "../lib/form";
import { Button } from "../ui/Button";
import { Select } from "../ui/controls";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { outcomeOf, typeOf } from "./describe";
import { JobList, useJobs } from "./JobList";

/** The most that the server lists at once. */
const MAX_JOBS = 1000;

export function JobsPage() {
  const [count, setCount] = useState(100);
  const listing = useJobs(count);
  const { values, bind } = useForm({ type: "", outcome: "" });
  const isWanted = (job: Job) =>
    typeOf(job).startsWith(values.type) && outcomeOf(job).startsWith(values.outcome);
  const filters = (
    <>
      <Select
        label="Type"
        isBare
        choices={[["", "All types"], "Load", "Query", "Copy", "Extract"]}
        {...bind.type}
      />
      <Select
        label="Status"
        isBare
        choices={[["", "Any status"], "Running", "Succeeded", "Failed", "Cancelled"]}
        {...bind.outcome}
      />
    </>
  );
  return (
    <Page icon="jobs" title="Jobs" actions={filters}>
      <Loaded of={listing}>
        {({ jobs = [], nextPageToken }) => (
          <>
            {jobs.some(isWanted) ? (
              <JobList jobs={jobs.filter(isWanted)} />
            ) : (
              <Empty icon="jobs" title={jobs.length ? "No recent job matches" : "No jobs yet"}>
                Loads and queries appear here as they run, whichever client starts them.
              </Empty>
            )}
            {nextPageToken && count < MAX_JOBS && (
              <div class="row">
                <Button onClick={() => setCount(MAX_JOBS)}>Include older jobs</Button>
              </div>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
