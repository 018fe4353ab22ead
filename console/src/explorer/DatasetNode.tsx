import { useState } from "preact/hooks";
import type { DatasetOutline } from "../api/loadbay";
import { number } from "../lib/format";
import { datasetLink, route, tableLink } from "../lib/router";
import { Button } from "../ui/Button";
import { Icon } from "../ui/Icon";
import { useFirst } from "../ui/List";
import { kindOf, outline } from "./outline";

/** With no more datasets than this, all start open. */
const FEW_DATASETS = 3;

export function DatasetNode({ dataset, isFound }: { dataset: DatasetOutline; isFound: boolean }) {
  const { projectId, datasetId, tables } = dataset;
  const [, shownProject, shownDataset, shownTable] = route.value;
  const isShown = shownProject === projectId && shownDataset === datasetId;
  const [chosen, choose] = useState<boolean>();
  const isOpen = chosen ?? (isFound || isShown || (outline.value?.length ?? 0) <= FEW_DATASETS);
  const { first, more } = useFirst(tables);
  const current = (table?: string) => (isShown && shownTable === table ? "page" : undefined);
  return (
    <div>
      <div class="node">
        <Button
          kind="quiet"
          icon="chevron"
          label={`Tables of ${datasetId}`}
          aria-expanded={isOpen}
          onClick={() => choose(!isOpen)}
        />
        <a href={datasetLink(dataset)} aria-current={current()} title={datasetId}>
          <Icon name="dataset" />
          <span>{datasetId}</span>
        </a>
        <small>{number(tables.length)}</small>
      </div>
      {isOpen && (
        <div class="leaves">
          {first.map(([tableId, type]) => (
            <a
              key={tableId}
              href={tableLink({ ...dataset, tableId })}
              aria-current={current(tableId)}
              title={tableId}
            >
              <Icon name={kindOf(type).icon} />
              <span>{tableId}</span>
            </a>
          ))}
          {more}
        </div>
      )}
    </div>
  );
}
