import { getJob, listJobs } from "../api/bigquery";
import type { Job, JobRef } from "../api/types";
import { useResource } from "../lib/hooks";
import { isRunning } from "./describe";

const poll = (job?: Job) => (job && isRunning(job) ? 300 : undefined);

/** A job, kept current until it is done. */
export const useJob = (reference?: JobRef) =>
  useResource(async () => reference && getJob(reference), [reference], { poll });

/** The statements of a script, in the order in which they ran. */
export function useChildJobs(job: Job): Job[] {
  const { projectId, jobId: parentJobId } = job.jobReference;
  const isScript = job.statistics.query?.statementType === "SCRIPT";
  const list = async () => (isScript ? listJobs(projectId, { parentJobId, maxResults: 1000 }) : {});
  const { data } = useResource<{ jobs?: Job[] }>(list, [parentJobId, job.status.state], {
    poll: () => poll(job),
  });
  return data?.jobs?.toReversed() ?? [];
}
