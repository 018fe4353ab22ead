import { fetchRejects } from "../api/loadbay";
import type { Job } from "../api/types";
import { uploadsOfJobs } from "../create/submit";
import { counted } from "../lib/format";
import { saveBlob } from "../lib/save";
import { Button } from "../ui/Button";
import { FileButton } from "../ui/files";
import { toastFailure } from "../ui/Toasts";
import { Excerpt } from "./Excerpt";
import { describeRowError } from "./faults";

export function RowErrors({ job }: { job: Job }) {
  const { rowErrors = [], badRecords = 0 } = job.statistics.loadbay ?? {};
  if (rowErrors.length === 0) return null;
  const hasSeveralFiles = rowErrors.some(({ file }) => file !== rowErrors[0]?.file);
  // A job keeps this many, and a failing one reads no further.
  const isCut = badRecords >= 100;
  const total = counted(badRecords, "bad row");
  return (
    <section>
      <div class="row between">
        <h2>
          {isCut
            ? `The first ${rowErrors.length} ${job.status.errorResult ? "bad rows" : `of ${total}`}`
            : total}
        </h2>
        <RejectsButton job={job} />
      </div>
      <ol class="excerpts">
        {rowErrors.map((error) => (
          <Excerpt
            key={`${error.file}:${error.line}`}
            place={error}
            message={describeRowError(error) + (hasSeveralFiles ? ` (${error.file})` : "")}
          />
        ))}
      </ol>
    </section>
  );
}

/** The server keeps no rejects: it reads the sources again with the job's settings. */
function RejectsButton({ job: { jobReference, configuration } }: { job: Job }) {
  const { load } = configuration;
  if (!load || (load.sourceFormat ?? "CSV") !== "CSV") return null;
  const download = async (file?: File) =>
    saveBlob(await fetchRejects(jobReference.projectId, load, { file }), "rejects.csv");
  const uploaded = uploadsOfJobs.get(jobReference.jobId);
  if (load.sourceUris || uploaded) {
    return (
      <Button icon="download" onClick={() => download(uploaded)}>
        Download rejects
      </Button>
    );
  }
  return (
    <FileButton onFiles={([file]) => download(file).catch(toastFailure)}>
      Select the file again to download its rejects
    </FileButton>
  );
}
