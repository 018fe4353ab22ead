import { UriInput } from "../storage/UriInput";
import { Select } from "../ui/controls";
import { FileChoice } from "../ui/files";
import { chooseSource, chosenFile, draft, draftBindings } from "./draft";
import { FORMATS } from "./formats";

const SOURCES = [
  ["upload", "Upload"],
  ["storage", "Cloud Storage"],
  ["empty", "Empty table"],
] as const;

export function SourceSection() {
  const bind = draftBindings();
  const { source, uri } = draft.value;
  return (
    <section class="stack">
      <h2>Source</h2>
      <div class="columns">
        <Select label="Create table from" choices={SOURCES} {...bind.source} />
        {source !== "empty" && <Select label="File format" choices={FORMATS} {...bind.format} />}
      </div>
      {source === "storage" && <UriInput value={uri} onChange={chooseSource} />}
      {source === "upload" && <FileChoice file={chosenFile.value} onChange={chooseSource} />}
    </section>
  );
}
