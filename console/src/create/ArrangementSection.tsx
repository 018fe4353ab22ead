import type { Field } from "../api/types";
import { isMoment } from "../lib/fields";
import { Select, TextInput } from "../ui/controls";
import { draft, draftBindings, INGESTION_TIME } from "./draft";
import { isPartitionedByRange } from "./request";

const PERIODS = [
  ["DAY", "By day"],
  ["HOUR", "By hour"],
  ["MONTH", "By month"],
  ["YEAR", "By year"],
] as const;

export function ArrangementSection({ columns }: { columns: Field[] }) {
  const bind = draftBindings();
  const { partitionBy } = draft.value;
  const eligible = columns.filter((it) => isMoment(it) || it.type === "INTEGER");
  // A choice stays in sight even if its column has gone, since the load would still name it.
  const names = new Set(["", INGESTION_TIME, ...eligible.map(({ name }) => name), partitionBy]);
  const label = (name: string) =>
    name === INGESTION_TIME ? "By ingestion time" : name ? `By field ${name}` : "No partitioning";
  const isByRange = isPartitionedByRange(draft.value, columns);
  return (
    <details>
      <summary>Partition and cluster settings</summary>
      <div class="stack">
        <div class="columns">
          <Select
            label="Partitioning"
            choices={[...names].map((name) => [name, label(name)] as const)}
            {...bind.partitionBy}
          />
          {partitionBy && !isByRange && (
            <Select label="Partitioning type" choices={PERIODS} {...bind.period} />
          )}
        </div>
        {isByRange && (
          <div class="columns">
            <TextInput label="Start" type="number" {...bind.rangeStart} />
            <TextInput label="End" type="number" {...bind.rangeEnd} />
            <TextInput label="Interval" type="number" {...bind.rangeInterval} />
          </div>
        )}
        <TextInput
          label="Clustering order"
          hint="Up to four field names, with commas between them."
          {...bind.clustering}
        />
      </div>
    </details>
  );
}
