import { cancelJob } from "../api/bigquery";
import type { Job, JobRef } from "../api/types";
import { failedLoad } from "../create/draft";
import { bytes, tableName, time } from "../lib/format";
import { jobLink, link, tableLink } from "../lib/router";
import { openJob } from "../query/tabs";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Code } from "../ui/Code";
import { Facts } from "../ui/Facts";
import { Page } from "../ui/Page";
import { Loaded, Notice } from "../ui/states";
import { amountOf, destinationOf, elapsed, isRunning, outcomeOf, typeOf } from "./describe";
import { JobList, JobProgress } from "./JobList";
import { LoadSettings } from "./LoadSettings";
import { RowErrors } from "./RowErrors";
import { useChildJobs, useJob } from "./useJob";

export function JobPage(props: { job: JobRef }) {
  const found = useJob(props.job);
  const job = found.data;
  const actions = job && (
    <>
      {failedLoad.value?.jobReference.jobId === props.job.jobId && (
        <a class="button primary" href={link("create-table")}>
          Back to the form
        </a>
      )}
      {job.configuration.query && (
        <Button icon="query" onClick={() => openJob(job)}>
          Open in the editor
        </Button>
      )}
      {isRunning(job) && (
        <Button icon="stop" onClick={() => cancelJob(props.job)}>
          Cancel job
        </Button>
      )}
    </>
  );
  return (
    <Page
      icon="jobs"
      crumbs={[["Jobs", link("jobs")]]}
      title={job ? `${typeOf(job)} job` : "Job"}
      summary={job && <Badge state={outcomeOf(job)} />}
      actions={actions}
    >
      <Loaded of={found}>{(job) => job && <JobDetails job={job} />}</Loaded>
    </Page>
  );
}

function JobDetails({ job }: { job: Job }) {
  const { jobReference, configuration, status, statistics } = job;
  const { parentJobId } = statistics;
  const [children, table] = [useChildJobs(job), destinationOf(job)];
  const facts = {
    "Job ID": jobReference.jobId,
    "Part of": parentJobId && (
      <a href={jobLink({ ...jobReference, jobId: parentJobId })}>{parentJobId}</a>
    ),
    Location: jobReference.location,
    Created: time(statistics.creationTime),
    Duration: elapsed(job),
    "Statement type": statistics.query?.statementType,
    "Destination table": table && <a href={tableLink(table)}>{tableName(table)}</a>,
    Input: statistics.load && bytes(statistics.load.inputFileBytes),
    Result: amountOf(job),
  };
  return (
    <>
      {isRunning(job) && <JobProgress job={job} />}
      {status.errorResult && <Notice tone="error">{status.errorResult.message}</Notice>}
      <RowErrors job={job} />
      {statistics.loadbay?.notices && (
        <Notice tone="info">
          {statistics.loadbay.notices.map((notice) => (
            <p key={notice}>{notice}</p>
          ))}
        </Notice>
      )}
      {configuration.query && <Code text={configuration.query.query} />}
      <div class="columns">
        <Facts title="Job information" of={facts} />
        {configuration.load && <LoadSettings load={configuration.load} />}
      </div>
      {children.length > 0 && (
        <section>
          <h2>Statements</h2>
          <JobList jobs={children} />
        </section>
      )}
      <details>
        <summary>The job as JSON</summary>
        <Code text={JSON.stringify(job, null, 2)} />
      </details>
    </>
  );
}
