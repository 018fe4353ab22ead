import { signal } from "@preact/signals";
import { type DatasetOutline, getOutline } from "../api/loadbay";
import type { DatasetRef } from "../api/types";
import { useResource } from "../lib/hooks";
import type { IconName } from "../ui/Icon";

const POLL_MS = 2000;

/** The names of all datasets and tables. It is absent until the first answer. */
export const outline = signal<DatasetOutline[] | undefined>(undefined);
/** Changes whenever anything in the warehouse does. */
export const outlineVersion = signal<string | undefined>(undefined);

export async function refreshOutline() {
  const { version, datasets } = await getOutline(outlineVersion.peek());
  if (datasets) outline.value = datasets;
  outlineVersion.value = version;
}

/** Keeps the outline current for as long as the component is shown. */
export function useOutline() {
  const look = async () => (document.hidden && outline.peek() ? undefined : refreshOutline());
  return { ...useResource(look, [], { poll: () => POLL_MS }), data: outline.value };
}

export const findDataset = ({ projectId, datasetId }: DatasetRef) =>
  outline.value?.find((it) => it.projectId === projectId && it.datasetId === datasetId);

const KINDS: Record<string, { label: string; icon: IconName }> = {
  VIEW: { label: "View", icon: "view" },
  EXTERNAL: { label: "External table", icon: "external" },
};

export const kindOf = (type = "") => KINDS[type] ?? { label: "Table", icon: "table" };
