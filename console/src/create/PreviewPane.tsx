import type { Preview } from "../api/loadbay";
import { describeLine } from "../jobs/faults";
import { messageOf } from "../lib/format";
import type { Resource } from "../lib/hooks";
import { Button } from "../ui/Button";
import { Empty, Loading, Notice } from "../ui/states";
import { chosenFile, draft, edit, failedLoad } from "./draft";
import { type Fix, fixesForMessage, fixesForRow } from "./fixes";
import { inFormWords } from "./notices";
import { PreviewGrid } from "./PreviewGrid";

const UNREADABLE = /\.(xlsx?|xlsm|ods|numbers|zip|7z|rar)$/i;

const fixButton = ({ label, patch }: Fix) => (
  <Button key={label} onClick={() => edit(patch)}>
    {patch.repair ? "Repair" : label}
  </Button>
);

export function PreviewPane({ preview }: { preview: Resource<Preview | null> }) {
  const { data, error, isLoading } = preview;
  const { source, uri } = draft.value;
  if (
    source !== "empty" &&
    UNREADABLE.test(source === "upload" ? (chosenFile.value?.name ?? "") : uri)
  ) {
    return (
      <Empty icon="warning" title="Spreadsheets and archives cannot be loaded">
        Save the sheet as CSV, or unpack the archive, and choose that file.
      </Empty>
    );
  }
  if (data) {
    return (
      <>
        {!failedLoad.value && <BadRows preview={data} />}
        <PreviewGrid preview={data} />
      </>
    );
  }
  if (error) {
    const fixes = failedLoad.value ? [] : fixesForMessage(messageOf(error), draft.value);
    return (
      <Empty
        icon="warning"
        title="No preview with these settings"
        action={<div class="row">{fixes.map(fixButton)}</div>}
      >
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
  return (
    <div class="banner">
      <Notice
        tone="warning"
        title={`${errors.length} of these rows would be refused`}
        actions={fixesForRow(first, draft.value).map(fixButton)}
      >
        {describeLine(first)}
      </Notice>
    </div>
  );
}
