import type { Table } from "../api/types";
import { bytes, number, tableName, time } from "../lib/format";
import { Code } from "../ui/Code";
import { Facts, labelsText } from "../ui/Facts";
import { arrangementFacts, optionFacts } from "./facts";

export function TableDetails({ table }: { table: Table }) {
  const { externalDataConfiguration: external, view } = table;
  return (
    <div class="scroll stack">
      <Facts
        title="Table info"
        of={{
          "Table ID": tableName(table.tableReference),
          Created: table.creationTime && time(table.creationTime),
          "Last modified": table.lastModifiedTime && time(table.lastModifiedTime),
          "Table expiration": table.expirationTime ? time(table.expirationTime) : "Never",
          "Data location": table.location,
          Description: table.description,
          Labels: labelsText(table.labels),
          ...arrangementFacts(table),
          "Partition filter": table.requirePartitionFilter && "Required",
        }}
      />
      {table.type === "TABLE" && (
        <Facts
          title="Storage info"
          of={{
            "Number of rows": number(table.numRows ?? 0),
            "Number of partitions": table.numPartitions && number(table.numPartitions),
            "Total logical bytes": bytes(table.numBytes ?? 0),
            "Total physical bytes": bytes(table.numTotalPhysicalBytes ?? 0),
          }}
        />
      )}
      {external && (
        <Facts
          title="External data configuration"
          of={optionFacts({ ...external, ...external.csvOptions })}
        />
      )}
      {view && (
        <section>
          <h2>Query</h2>
          <Code text={view.query} />
        </section>
      )}
    </div>
  );
}
