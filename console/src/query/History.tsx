import { elapsed, outcomeOf, subjectOf } from "../jobs/describe";
import { useJobs } from "../jobs/JobList";
import { time } from "../lib/format";
import { Badge } from "../ui/Badge";
import { List } from "../ui/List";
import { Empty, Loaded } from "../ui/states";
import { openJob } from "./tabs";

export function History() {
  return (
    <Loaded of={useJobs(100)}>
      {({ jobs = [] }) => {
        const queries = jobs.filter((job) => job.configuration.query);
        if (queries.length === 0) return <Empty icon="clock" title="No queries have run lately" />;
        return (
          <div class="scroll">
            <List
              headings={["Status", "Query", "Duration", "Created"]}
              items={queries}
              cells={(job) => [
                <Badge state={outcomeOf(job)} />,
                <button type="button" class="link subject" onClick={() => openJob(job)}>
                  {subjectOf(job)}
                </button>,
                elapsed(job),
                time(job.statistics.creationTime),
              ]}
            />
          </div>
        );
      }}
    </Loaded>
  );
}
