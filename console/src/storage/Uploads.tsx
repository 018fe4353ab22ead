import { uriOf } from "../api/storage";
import { bytes, percent } from "../lib/format";
import { Button } from "../ui/Button";
import { Progress } from "../ui/states";
import { dismiss, type Upload, upload, uploads } from "./uploadQueue";

export function Uploads() {
  if (uploads.value.length === 0) return null;
  return (
    <section class="uploads card stack" aria-label="Uploads">
      {uploads.value.map((entry) => (
        <div key={entry.controller}>
          <div class="row between">
            <strong title={uriOf(entry.to)}>{entry.file.name}</strong>
            <Button
              kind="quiet"
              icon="close"
              label={`Cancel or dismiss ${entry.file.name}`}
              onClick={() => dismiss(entry)}
            />
          </div>
          <Status entry={entry} />
        </div>
      ))}
    </section>
  );
}

function Status({ entry }: { entry: Upload }) {
  const state = entry.state.value;
  const size = bytes(entry.file.size);
  function sendAgain(replaces?: string) {
    dismiss(entry);
    upload(entry.to, entry.file, replaces);
  }
  switch (state.kind) {
    case "sending":
      return (
        <>
          <Progress label={`Uploading ${entry.file.name}`} ratio={state.ratio} />
          <small>
            {percent(state.ratio)} of {size}
          </small>
        </>
      );
    case "exists":
      return (
        <div class="row between">
          <small>An object of this name exists.</small>
          <Button onClick={() => sendAgain(state.generation)}>Replace</Button>
        </div>
      );
    case "failed":
      return (
        <div class="row between" role="alert">
          <small class="tone-error">{state.message}</small>
          <Button onClick={() => sendAgain()}>Try again</Button>
        </div>
      );
    case "done":
      return <small class="tone-check">Uploaded {size}</small>;
  }
}
