import { findDataset, outline } from "../explorer/outline";
import { Select, TextInput } from "../ui/controls";
import { LocationInput } from "../ui/LocationInput";
import { type Draft, draft, draftBindings } from "./draft";
import { destination, isExternal } from "./request";

const TABLE_TYPES = [
  ["native", "Native table"],
  ["external", "External table"],
] as const;

function outcome(form: Draft): string {
  if (form.source === "empty" || isExternal(form)) return "Choose another name.";
  if (form.writeDisposition === "WRITE_APPEND") return "The rows will be added to it.";
  if (form.writeDisposition === "WRITE_TRUNCATE") return "It will be overwritten.";
  return "Unless it is empty, change Write preference, under Advanced options.";
}

export function DestinationSection() {
  const bind = draftBindings();
  const table = destination(draft.value);
  const dataset = findDataset(table);
  const known = outline.value?.filter(({ projectId }) => projectId === table.projectId);
  const isNewDataset = known && table.datasetId && !dataset;
  const exists = dataset?.tables.some(([name]) => name === table.tableId);
  return (
    <section class="stack">
      <h2>Destination</h2>
      <div class="columns">
        <TextInput label="Project" required {...bind.projectId} />
        <TextInput
          label="Dataset"
          placeholder="New or existing"
          hint={isNewDataset && "It will be created."}
          suggestions={known?.map(({ datasetId }) => datasetId) ?? []}
          required
          {...bind.datasetId}
        />
      </div>
      <div class="columns">
        <TextInput label="Table" required {...bind.tableId} />
        {draft.value.source === "storage" && (
          <Select label="Table type" choices={TABLE_TYPES} {...bind.tableType} />
        )}
      </div>
      {exists && <small class="tone-warning">This table exists. {outcome(draft.value)}</small>}
      {isNewDataset && <LocationInput label="Data location" isOptional {...bind.location} />}
    </section>
  );
}
