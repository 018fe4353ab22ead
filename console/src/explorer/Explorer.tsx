import { useState } from "preact/hooks";
import type { DatasetOutline } from "../api/loadbay";
import { startTable } from "../create/draft";
import { openQuery } from "../query/tabs";
import { project } from "../shell/session";
import { Button } from "../ui/Button";
import { TextInput } from "../ui/controls";
import { openDialog } from "../ui/Dialog";
import { Failure, Loading } from "../ui/states";
import { CreateDatasetDialog } from "./CreateDatasetDialog";
import { DatasetNode } from "./DatasetNode";
import { useOutline } from "./outline";

/** A dataset whose name matches keeps all its tables. */
function matching(datasets: DatasetOutline[], search: string): DatasetOutline[] {
  return datasets.flatMap((dataset) => {
    const isMatch = (name = "") => `${dataset.datasetId}.${name}`.toLowerCase().includes(search);
    if (isMatch()) return [dataset];
    const tables = dataset.tables.filter(([name]) => isMatch(name));
    return tables.length ? [{ ...dataset, tables }] : [];
  });
}

export function Explorer() {
  const { data, error } = useOutline();
  const [search, setSearch] = useState("");
  const wanted = search.trim().toLowerCase();
  const datasets = matching(data ?? [], wanted);
  const projects = new Set([project.value, ...datasets.map((it) => it.projectId)]);
  return (
    <aside class="explorer" aria-label="Explorer">
      <div class="columns">
        <Button icon="query" onClick={() => openQuery()}>
          New query
        </Button>
        <Button icon="plus" onClick={() => startTable()}>
          New table
        </Button>
      </div>
      <TextInput
        label="Search datasets and tables"
        placeholder="Search datasets and tables"
        type="search"
        isBare
        value={search}
        onChange={setSearch}
      />
      <Failure error={error} />
      <div class="tree">
        {data
          ? [...projects].map((id) => (
              <ProjectNode
                key={id}
                id={id}
                datasets={datasets.filter((it) => it.projectId === id)}
                search={wanted}
              />
            ))
          : !error && <Loading />}
      </div>
    </aside>
  );
}

function ProjectNode(props: { id: string; datasets: DatasetOutline[]; search: string }) {
  const { id, datasets, search } = props;
  return (
    <section>
      <header>
        <h2>{id}</h2>
        <Button
          kind="quiet"
          icon="plus"
          onClick={() => openDialog(<CreateDatasetDialog projectId={id} />)}
        >
          Create dataset
        </Button>
      </header>
      {datasets.map((it) => (
        <DatasetNode key={`${it.datasetId}/${search}`} dataset={it} isFound={search !== ""} />
      ))}
      {datasets.length === 0 && <small>{search ? "Nothing matches." : "No datasets yet."}</small>}
    </section>
  );
}
