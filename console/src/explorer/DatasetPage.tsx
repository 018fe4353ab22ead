import { deleteDataset, getDataset } from "../api/bigquery";
import type { Dataset, DatasetRef } from "../api/types";
import { startTable } from "../create/draft";
import { counted, duration, time } from "../lib/format";
import { useResource } from "../lib/hooks";
import { go, link, tableLink } from "../lib/router";
import { Button } from "../ui/Button";
import { confirmDeletion } from "../ui/Dialog";
import { Facts, labelsText } from "../ui/Facts";
import { List } from "../ui/List";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { findDataset, kindOf, outlineVersion, refreshOutline } from "./outline";

export function DatasetPage({ dataset }: { dataset: DatasetRef }) {
  const found = useResource(() => getDataset(dataset), [outlineVersion.value], { delay: 0 });
  const tables = findDataset(dataset)?.tables ?? [];
  const size = counted(tables.length, "table");
  const remove = () =>
    confirmDeletion(
      "dataset",
      `${dataset.datasetId} and its ${size} will be deleted.`,
      async () => {
        await deleteDataset(dataset);
        await refreshOutline();
        go(link());
      },
    );
  const actions = found.data && (
    <>
      <Button kind="primary" icon="plus" onClick={() => startTable({ dataset })}>
        Create table
      </Button>
      <Button icon="trash" onClick={remove}>
        Delete
      </Button>
    </>
  );
  return (
    <Page icon="dataset" title={dataset.datasetId} summary={found.data && size} actions={actions}>
      <Loaded of={found}>
        {(info) => (
          <>
            <DatasetInfo dataset={info} />
            {tables.length ? (
              <List
                headings={["Table", "Type"]}
                items={tables}
                cells={([tableId, type]) => [
                  <a href={tableLink({ ...dataset, tableId })}>{tableId}</a>,
                  kindOf(type).label,
                ]}
              />
            ) : (
              <Empty icon="table" title="No tables yet">
                Create one from a file, from Cloud Storage, or with a query.
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function DatasetInfo({ dataset }: { dataset: Dataset }) {
  const { projectId, datasetId } = dataset.datasetReference;
  const { defaultTableExpirationMs: tableAge, defaultPartitionExpirationMs: partitionAge } =
    dataset;
  return (
    <Facts
      title="Dataset info"
      of={{
        "Dataset ID": `${projectId}.${datasetId}`,
        Created: dataset.creationTime && time(dataset.creationTime),
        "Data location": dataset.location,
        "Default table expiration": tableAge ? duration(tableAge) : "Never",
        "Default partition expiration": partitionAge && duration(partitionAge),
        Description: dataset.description,
        Labels: labelsText(dataset.labels),
      }}
    />
  );
}
