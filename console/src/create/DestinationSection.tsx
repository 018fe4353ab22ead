import { findDataset, outline } from "../explorer/outline";
import { Select, TextInput } from "../ui/controls";
import { defaultLocation } from "../ui/LocationInput";
import { draft, draftBindings } from "./draft";
import { destination } from "./request";

const TABLE_TYPES = [
  ["native", "Native table"],
  ["external", "External table"],
] as const;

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
          hint={isNewDataset && `It will be created in ${defaultLocation()}.`}
          suggestions={known?.map(({ datasetId }) => datasetId) ?? []}
          required
          {...bind.datasetId}
        />
      </div>
      <div class="columns">
        <TextInput label="Table" hint={exists && "This table exists."} required {...bind.tableId} />
        {draft.value.source === "storage" && (
          <Select label="Table type" choices={TABLE_TYPES} {...bind.tableType} />
        )}
      </div>
    </section>
  );
}
