import { startTable } from "../create/draft";
import { JobList, useJobs } from "../jobs/JobList";
import { link } from "../lib/router";
import { openQuery } from "../query/tabs";
import { Button } from "../ui/Button";
import { DropArea, FileButton } from "../ui/files";
import { Icon } from "../ui/Icon";
import { useTitle } from "../ui/Page";

export function HomePage() {
  useTitle("Studio");
  const recent = useJobs(5).data?.jobs;
  const start = ([file]: [File, ...File[]]) => startTable({ file });
  return (
    <DropArea hint="Drop the file to make a table of it" onFiles={start}>
      <div class="scroll">
        <div class="home stack">
          <section class="hero">
            <h1>From a file to an answer</h1>
            <p>
              Drop a CSV, JSON, Parquet, Avro or ORC file here. You see its rows before they load,
              and no value changes silently.
            </p>
            <div class="row">
              <FileButton kind="primary" onFiles={start}>
                Choose a file
              </FileButton>
              <Button icon="query" onClick={() => openQuery()}>
                Write a query
              </Button>
            </div>
          </section>
          <div class="columns">
            <a class="card" href={link("storage")}>
              <Icon name="bucket" />
              <strong>Keep files in buckets</strong>
              <small>Load them later, or query them where they are.</small>
            </a>
            <a class="card" href={link("check")}>
              <Icon name="doctor" />
              <strong>Check a file for BigQuery</strong>
              <small>Find each row that it would refuse or damage.</small>
            </a>
          </div>
          {recent && (
            <section>
              <h2>Recent jobs</h2>
              <JobList jobs={recent} />
            </section>
          )}
          <small>
            <a href="/licenses.txt">Third-party licences</a>
          </small>
        </div>
      </div>
    </DropArea>
  );
}
