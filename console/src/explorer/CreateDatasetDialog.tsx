import { createDataset } from "../api/bigquery";
import { useForm } from "../lib/form";
import { datasetLink, go } from "../lib/router";
import { Checkbox, Select, TextInput } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { defaultLocation, LocationInput } from "../ui/LocationInput";
import { refreshOutline } from "./outline";

const UNIT_MS = { Days: 86_400_000, Hours: 3_600_000 };

function milliseconds(amount: string, unit: keyof typeof UNIT_MS): string {
  if (!(Number(amount) > 0)) throw new Error("An expiration must be a number above zero.");
  return `${Math.round(Number(amount) * UNIT_MS[unit])}`;
}

function parseLabels(text: string): Record<string, string> {
  const pairs = text.split(",").filter((pair) => pair.trim());
  const split = (pair: string) => pair.trim().match(/^([^:]*?)\s*(?::\s*(.*))?$/) ?? [];
  return Object.fromEntries(pairs.map(split).map(([, key, value = ""]) => [key, value]));
}

export function CreateDatasetDialog({ projectId }: { projectId: string }) {
  const { values, bind } = useForm({
    id: "",
    location: defaultLocation(),
    expires: false,
    age: "1",
    unit: "Days" as keyof typeof UNIT_MS,
    description: "",
    partitionDays: "",
    labels: "",
  });
  async function run() {
    const { location, description, expires, age, unit, partitionDays } = values;
    const datasetReference = { projectId, datasetId: values.id.trim() };
    await createDataset({
      datasetReference,
      location,
      description,
      labels: parseLabels(values.labels),
      defaultTableExpirationMs: expires ? milliseconds(age, unit) : undefined,
      defaultPartitionExpirationMs: partitionDays ? milliseconds(partitionDays, "Days") : undefined,
    });
    await refreshOutline();
    go(datasetLink(datasetReference));
  }
  return (
    <Dialog title="Create dataset" action={{ label: "Create dataset", run }}>
      <TextInput
        label="Dataset ID"
        hint={`Letters, digits and underscores. It will be in the project ${projectId}.`}
        required
        {...bind.id}
      />
      <LocationInput label="Data location" {...bind.location} />
      <Checkbox label="Enable table expiration" {...bind.expires} />
      {values.expires && (
        <div class="columns">
          <TextInput label="Default maximum table age" required {...bind.age} />
          <Select label="Unit" choices={["Days", "Hours"]} {...bind.unit} />
        </div>
      )}
      <details>
        <summary>Advanced options</summary>
        <div class="stack">
          <TextInput label="Description" {...bind.description} />
          <TextInput label="Default partition expiration, in days" {...bind.partitionDays} />
          <TextInput label="Labels" placeholder="team:finance, stage:test" {...bind.labels} />
        </div>
      </details>
    </Dialog>
  );
}
