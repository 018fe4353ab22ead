import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { queryRows } from "../api/bigquery";
import type { Job } from "../api/types";
import { PagedGrid } from "../grid/PagedGrid";
import { amountOf, elapsed, isRunning, outcomeOf, rowsOf } from "../jobs/describe";
import { RowErrors } from "../jobs/RowErrors";
import { useChildJobs } from "../jobs/useJob";
import { counted, messageOf, sentence, tableName } from "../lib/format";
import { useResource } from "../lib/hooks";
import { jobLink, tableLink } from "../lib/router";
import { Empty, Loaded, Loading, Notice, Progress } from "../ui/states";
import { Tabs } from "../ui/Tabs";
import { Chart } from "./Chart";
import { DownloadButton } from "./DownloadButton";
import { History } from "./History";
import { StatementPicker } from "./StatementPicker";

const VIEWS = ["Results", "Chart", "History"] as const;
type View = (typeof VIEWS)[number];

interface Props {
  job?: Job;
  isStarting: boolean;
  error: unknown;
}

export function ResultsPane({ job, isStarting, error }: Props) {
  const [view, setView] = useState<View>("Results");
  if (isStarting && view === "History") setView("Results");

  function content() {
    if (view === "History") return <History />;
    if (error) return <Failed message={messageOf(error)} />;
    if (isStarting) return <Loading />;
    if (job) return <JobResults key={job.jobReference.jobId} job={job} view={view} />;
    return <Empty icon="play" title="Run the query to see its results" />;
  }
  return (
    <section class="fill results" aria-label="Query results">
      <Tabs names={VIEWS} value={view} onChange={setView}>
        {job && (
          <small>
            {[elapsed(job), amountOf(job)].filter((it) => it).join(" · ")} ·{" "}
            <a href={jobLink(job.jobReference)}>Job information</a>
          </small>
        )}
      </Tabs>
      {content()}
    </section>
  );
}

const Failed = ({ message, children }: { message: string; children?: ComponentChildren }) => (
  <div class="scroll stack">
    <Notice tone="error">{message}</Notice>
    {children}
  </div>
);

/** A script shows its failure or its last statement, until another is chosen. */
function JobResults({ job, view }: { job: Job; view: View }) {
  const statements = useChildJobs(job);
  const [chosen, choose] = useState("");
  const fallback = outcomeOf(job) === "Succeeded" ? (statements.at(-1) ?? job) : job;
  const shown = statements.find((it) => it.jobReference.jobId === chosen) ?? fallback;
  return (
    <>
      {statements.length > 0 && (
        <StatementPicker
          statements={statements}
          value={shown.jobReference.jobId}
          onChange={choose}
        />
      )}
      <StatementResult key={shown.jobReference.jobId} job={shown} view={view} />
    </>
  );
}

function StatementResult({ job, view }: { job: Job; view: View }) {
  if (isRunning(job)) {
    return (
      <Empty icon="clock" title={`${outcomeOf(job)} for ${elapsed(job)}`}>
        <Progress label="Running" />
      </Empty>
    );
  }
  if (outcomeOf(job) === "Cancelled") return <Empty icon="stop" title="The query was cancelled" />;
  if (job.status.errorResult)
    return (
      <Failed message={job.status.errorResult.message}>
        <RowErrors job={job} />
      </Failed>
    );
  const {
    statementType = "",
    ddlOperationPerformed,
    ddlTargetTable: table,
  } = job.statistics.query ?? {};
  if (statementType === "SELECT") return <Rows job={job} view={view} />;
  const name = sentence(statementType.toLowerCase().replaceAll("_", " "));
  const isLinked = table && !statementType.startsWith("DROP");
  return (
    <Empty
      icon="check"
      title={`${name}: ${ddlOperationPerformed === "SKIP" ? "nothing to do" : "done"}`}
      action={isLinked && <a href={tableLink(table)}>Go to {tableName(table)}</a>}
    >
      {rowsOf(job) && `It affected ${amountOf(job)}. `}
      {job.statistics.loadbay?.notices?.join(" ")}
    </Empty>
  );
}

function Rows({ job, view }: { job: Job; view: View }) {
  const read = queryRows(job.jobReference);
  const head = useResource(() => read(0, 0), []);
  return (
    <Loaded of={head}>
      {({ schema, totalRows }) => {
        const rows = { read, fields: schema?.fields ?? [], rowCount: Number(totalRows) };
        if (!rows.rowCount) return <Empty icon="table" title="The query gave no rows" />;
        if (view === "Chart") return <Chart {...rows} />;
        return (
          <>
            <PagedGrid {...rows} />
            <footer class="status-bar row between">
              {counted(rows.rowCount, "row")}
              <DownloadButton job={job.jobReference} />
            </footer>
          </>
        );
      }}
    </Loaded>
  );
}
