import type { Run } from "../api/transfers";
import { inFormWords } from "../create/notices";
import { counted, duration, sentence, zonedTime } from "../lib/format";
import { jobLink } from "../lib/router";
import { Badge } from "../ui/Badge";
import { List } from "../ui/List";

function result({ state, errorStatus, loadbay: { rows, files } = {} }: Run): string | undefined {
  if (errorStatus?.message) return inFormWords(errorStatus.message);
  if (state === "SUCCEEDED" && files === 0) return "No new files";
  if (rows === undefined) return undefined;
  return counted(rows, "row") + (files ? ` from ${counted(files, "file")}` : "");
}

export function RunJobLink({ run: { name, loadbay: { jobId } = {} } }: { run: Run }) {
  const [, projectId = ""] = name.split("/");
  return jobId ? <a href={jobLink({ projectId, jobId })}>Go to job</a> : null;
}

function cells(run: Run, timeZone?: string) {
  const { startTime, endTime } = run;
  return [
    <Badge state={sentence(run.state.toLowerCase())} />,
    zonedTime(run.runTime, timeZone),
    startTime && endTime && duration(Date.parse(endTime) - Date.parse(startTime)),
    <span class="subject" title={result(run)}>
      {result(run)}
    </span>,
    <RunJobLink run={run} />,
  ];
}

export function RunHistory({ runs, timeZone }: { runs: Run[]; timeZone?: string }) {
  return (
    <section>
      <h2>Run history</h2>
      {runs.length ? (
        <List
          headings={["Status", "Run time", "Duration", "Result", ""]}
          items={runs}
          cells={(run) => cells(run, timeZone)}
        />
      ) : (
        <small>It has not run yet.</small>
      )}
    </section>
  );
}
