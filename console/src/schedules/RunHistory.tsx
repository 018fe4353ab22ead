import type { Run } from "../api/transfers";
import { counted, duration, sentence, time } from "../lib/format";
import { jobLink } from "../lib/router";
import { Badge } from "../ui/Badge";
import { List } from "../ui/List";

function result({ state, errorStatus, loadbay: { rows, files } = {} }: Run): string | undefined {
  if (errorStatus?.message) return errorStatus.message;
  if (state === "SUCCEEDED" && files === 0) return "No new files";
  if (rows === undefined) return undefined;
  return counted(rows, "row") + (files ? ` from ${counted(files, "file")}` : "");
}

function cells(run: Run) {
  const [, projectId = ""] = run.name.split("/");
  const { startTime, endTime, loadbay: { jobId } = {} } = run;
  return [
    <Badge state={sentence(run.state.toLowerCase())} />,
    time(run.runTime),
    startTime && endTime && duration(Date.parse(endTime) - Date.parse(startTime)),
    <span class="subject" title={result(run)}>
      {result(run)}
    </span>,
    jobId && <a href={jobLink({ projectId, jobId })}>Go to job</a>,
  ];
}

export function RunHistory({ runs }: { runs: Run[] }) {
  return (
    <section>
      <h2>Run history</h2>
      {runs.length ? (
        <List
          headings={["Status", "Run time", "Duration", "Result", ""]}
          items={runs}
          cells={cells}
        />
      ) : (
        <small>It has not run yet.</small>
      )}
    </section>
  );
}
