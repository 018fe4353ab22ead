import type { Preview } from "../api/loadbay";
import { describeRowError } from "../jobs/faults";
import { counted, messageOf } from "../lib/format";
import type { Resource } from "../lib/hooks";
import { Button } from "../ui/Button";
import { Empty, Loading, Notice } from "../ui/states";
import { chosenFile, draft, edit, failedLoad } from "./draft";
import { fixesForRow } from "./fixes";
import { inFormWords } from "./notices";
import { PreviewGrid } from "./PreviewGrid";

export function PreviewPane({ preview }: { preview: Resource<Preview | null> }) {
  const { data, error, isLoading } = preview;
  const { source } = draft.value;
  if (data) {
    return (
      <>
        {!failedLoad.value && <BadRows preview={data} />}
        <PreviewGrid preview={data} />
      </>
    );
  }
  if (error) {
    return (
      <Empty icon="warning" title="No preview with these settings">
        {inFormWords(messageOf(error))}
      </Empty>
    );
  }
  if (isLoading) return <Loading />;
  if (source === "empty")
    return <Empty icon="table" title="An empty table has no rows to preview" />;
  if (source === "upload" && chosenFile.value) {
    return (
      <Empty icon="file" title="Too large to preview before it is uploaded">
        It loads all the same. Files in a bucket have a preview at any size.
      </Empty>
    );
  }
  return (
    <Empty icon="upload" title="Choose a file, or drop one here">
      Its first rows appear here as they would load, and follow the settings.
    </Empty>
  );
}

function BadRows({ preview }: { preview: Preview }) {
  const errors = preview.rows.flatMap(({ error }) => error ?? []);
  const [first] = errors;
  if (!first) return null;
  const buttons = fixesForRow(first, draft.value).map(({ label, patch }) => (
    <Button key={label} onClick={() => edit(patch)}>
      {patch.repair ? "Repair" : label}
    </Button>
  ));
  return (
    <div class="banner">
      <Notice
        tone="warning"
        title={`${counted(errors.length, "row")} of these would be refused`}
        actions={buttons}
      >
        Line {first.line}: {describeRowError(first)}
      </Notice>
    </div>
  );
}
