import { listJobs } from "../api/bigquery";
import type { Job } from "../api/types";
import { percent, time } from "../lib/format";
import { useResource } from "../lib/hooks";
import { jobLink } from "../lib/router";
import { project } from "../shell/session";
import { Badge } from "../ui/Badge";
import { List } from "../ui/List";
import { Progress } from "../ui/states";
import { amountOf, elapsed, isRunning, outcomeOf, subjectOf, typeOf } from "./describe";
import { failureOf } from "./faults";

/** The project's newest jobs, kept current. */
export function useJobs(maxResults: number) {
  return useResource(() => listJobs(project.value, { maxResults }), [project.value, maxResults], {
    delay: 0,
    poll: ({ jobs }) => (jobs?.some(isRunning) ? 500 : 2000),
  });
}

export function JobProgress({ job }: { job: Job }) {
  const ratio = job.statistics.completionRatio;
  return (
    <span class="row">
      <Progress label="Progress" ratio={ratio} />
      {ratio !== undefined && percent(ratio)}
    </span>
  );
}

function result(job: Job) {
  if (isRunning(job)) return <JobProgress job={job} />;
  if (outcomeOf(job) !== "Failed") return amountOf(job);
  return (
    <span class="cause clipped" title={failureOf(job)}>
      {failureOf(job)}
    </span>
  );
}

export function JobList({ jobs }: { jobs: Job[] }) {
  return (
    <List
      headings={["Status", "Type", "Job", "Result", "Duration", "Created"]}
      items={jobs}
      cells={(job) => [
        <Badge state={outcomeOf(job)} />,
        typeOf(job),
        <a class="subject" href={jobLink(job.jobReference)}>
          {subjectOf(job) || job.jobReference.jobId}
        </a>,
        result(job),
        elapsed(job),
        time(job.statistics.creationTime),
      ]}
    />
  );
}
