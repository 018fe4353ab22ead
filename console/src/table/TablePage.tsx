import { deleteTable, getTable } from "../api/bigquery";
import type { Table, TableRef } from "../api/types";
import { kindOf, outlineVersion, refreshOutline } from "../explorer/outline";
import { bytes, counted, tableName } from "../lib/format";
import { useResource } from "../lib/hooks";
import { datasetLink, go, tableLink } from "../lib/router";
import { identifier } from "../lib/sql";
import { openQuery } from "../query/tabs";
import { Button } from "../ui/Button";
import { confirmDeletion } from "../ui/Dialog";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { Tabs } from "../ui/Tabs";
import { LoadedNotice } from "./LoadedNotice";
import { SchemaTab } from "./SchemaTab";
import { TableDetails } from "./TableDetails";
import { TablePreview } from "./TablePreview";

const TABS = ["Schema", "Details", "Preview"] as const;

const isStored = (table: Table) => table.type === "TABLE";

export function TablePage(props: { table: TableRef; tab?: string }) {
  const { projectId, datasetId, tableId } = props.table;
  const found = useResource(() => getTable(props.table), [outlineVersion.value], { delay: 0 });
  const tab = TABS.find((name) => name.toLowerCase() === props.tab) ?? "Schema";
  const kind = kindOf(found.data?.type);
  const query = () =>
    openQuery(`SELECT *\nFROM ${identifier(projectId, datasetId, tableId)}\nLIMIT 1000`, tableId);
  const remove = () =>
    confirmDeletion(
      kind.label.toLowerCase(),
      `${tableName(props.table)} will be deleted.`,
      async () => {
        await deleteTable(props.table);
        go(datasetLink(props.table));
        await refreshOutline();
      },
    );
  const queryButton = (
    <Button kind="primary" icon="query" onClick={query}>
      Query
    </Button>
  );

  function content(table: Table) {
    if (tab === "Schema") return <SchemaTab fields={table.schema?.fields ?? []} />;
    if (tab === "Details") return <TableDetails table={table} />;
    if (isStored(table)) {
      return <TablePreview key={`${table.lastModifiedTime}/${table.numRows}`} table={table} />;
    }
    return (
      <Empty icon={kind.icon} title="Only a query can read these rows" action={queryButton}>
        This {kind.label.toLowerCase()} stores none of its own.
      </Empty>
    );
  }

  const { numRows = 0, numBytes = 0 } = found.data ?? {};
  const size = `${counted(numRows, "row")} · ${bytes(numBytes)}`;
  return (
    <Page
      icon={kind.icon}
      crumbs={[[datasetId, datasetLink(props.table)]]}
      title={tableId}
      summary={found.data && (isStored(found.data) ? size : kind.label)}
      actions={
        found.data && (
          <>
            {queryButton}
            <Button icon="trash" onClick={remove}>
              Delete
            </Button>
          </>
        )
      }
      isFlush
    >
      <Loaded of={found}>
        {(table) => (
          <>
            <LoadedNotice table={props.table} />
            <Tabs
              names={TABS}
              value={tab}
              onChange={(name) => go(tableLink(props.table, name.toLowerCase()))}
            />
            {content(table)}
          </>
        )}
      </Loaded>
    </Page>
  );
}
