// The query tabs, which the browser keeps.

import { randomId } from "../api/http";
import type { Job, JobRef } from "../api/types";
import { persisted } from "../lib/persisted";
import { go, link } from "../lib/router";

export interface QueryTab {
  id: string;
  title: string;
  text: string;
  /** Whether the text has changed since it last ran, and so is in no job. */
  isEdited?: boolean;
  /** Its last run. `offset` is where the job's text began within the tab's. */
  run?: { job: JobRef; offset: number };
}

export const tabs = persisted<QueryTab[]>(localStorage, "tabs", []);

export function updateTab(id: string, patch: Partial<QueryTab>) {
  tabs.value = tabs.value.map((tab) => (tab.id === id ? { ...tab, ...patch } : tab));
}

function unusedTitle(): string {
  let number = 1;
  while (tabs.value.some(({ title }) => title === `Query ${number}`)) number++;
  return `Query ${number}`;
}

export function openQuery(text = "", title = unusedTitle(), run?: QueryTab["run"]) {
  const id = randomId().slice(0, 8);
  tabs.value = [...tabs.value, { id, title, text, run }];
  go(link("query", id));
}

/** Opens a query job's text with its results. */
export function openJob({ jobReference: { projectId, jobId }, configuration }: Job) {
  openQuery(configuration.query?.query, undefined, { job: { projectId, jobId }, offset: 0 });
}

export function closeTab(id: string, current: string) {
  const at = tabs.value.findIndex((tab) => tab.id === id);
  tabs.value = tabs.value.toSpliced(at, 1);
  const neighbour = tabs.value[at] ?? tabs.value.at(-1);
  if (id === current) go(neighbour ? link("query", neighbour.id) : link());
}
