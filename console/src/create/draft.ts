// The Create table form. It outlives a failed load, a look at the job, and a reload.

import { signal } from "@preact/signals";
import { baseName } from "../api/storage";
import type { DatasetRef, Field, Job } from "../api/types";
import { outline } from "../explorer/outline";
import { parseSchema } from "../lib/fields";
import { bindings } from "../lib/form";
import { persisted } from "../lib/persisted";
import { go, link } from "../lib/router";
import { project } from "../shell/session";
import { type Format, formatOf } from "./formats";

/** An empty text leaves the option to detection, or to its default. */
export const NO_CSV_OPTIONS = {
  skipLeadingRows: "",
  fieldDelimiter: "",
  /** A character, or "none". */
  quote: "",
  quotedNewlines: "" as "" | "yes" | "no",
  allowJaggedRows: false,
  ignoreUnknownValues: false,
  nullMarker: "",
  encoding: "",
  maxBadRecords: "",
};

export type CsvChoices = typeof NO_CSV_OPTIONS;

const BLANK = {
  source: "upload" as "storage" | "upload" | "empty",
  uri: "",
  format: "CSV" as Format,
  projectId: "",
  datasetId: "",
  /** Of a dataset that has to be created. Empty is the server's default. */
  location: "",
  tableId: "",
  tableType: "native" as "native" | "external",
  autodetect: true,
  /** What the user has typed. Detection never writes here. */
  fields: [] as Field[],
  /** Stands in for `fields` while they are edited as text. */
  text: null as string | null,
  /** A column's name, `INGESTION_TIME`, or nothing. */
  partitionBy: "",
  period: "DAY",
  rangeStart: "",
  rangeEnd: "",
  rangeInterval: "",
  clustering: "",
  writeDisposition: "WRITE_EMPTY",
  ...NO_CSV_OPTIONS,
  decimalSeparator: "",
  dateOrder: "",
  dateFormat: "",
  timestampFormat: "",
  timeZone: "",
  columnMatch: "",
  repair: false,
  listInference: true,
};

export type Draft = typeof BLANK;

export const INGESTION_TIME = "_PARTITIONTIME";

export const draft = persisted(sessionStorage, "draft", { ...BLANK, projectId: project.value });
/** A browser does not let a page keep a file across a reload. */
export const chosenFile = signal<File | undefined>(undefined);
/** The form's last load, if it failed. */
export const failedLoad = persisted<Job | null>(sessionStorage, "failedLoad", null);

export function edit(patch: Partial<Draft>) {
  draft.value = { ...draft.value, ...patch };
}

export const draftBindings = () => bindings(draft.value, edit);

/** Throws if the schema's text cannot be read. */
export const typedFields = ({ fields, text }: Draft) =>
  text === null ? fields : parseSchema(text);

const tableIdFor = (name: string) =>
  baseName(name)
    .replace(/(\.\w+)?(\.gz)?$/i, "")
    .replace(/[^\p{L}\p{N}]+/gu, "_")
    .replace(/^_|_$/g, "");

/** The format follows a new extension, and the table's name the file's until the user gives one. */
export function chooseSource(chosen: File | string) {
  const { source, uri, format, tableId } = draft.value;
  const oldName = source === "upload" ? (chosenFile.value?.name ?? "") : uri;
  const name = typeof chosen === "string" ? chosen : chosen.name;
  const suggested = formatOf(name);
  if (typeof chosen !== "string") chosenFile.value = chosen;
  failedLoad.value = null;
  edit({
    ...(typeof chosen === "string" ? { source: "storage", uri: chosen } : { source: "upload" }),
    format: suggested && suggested !== formatOf(oldName) ? suggested : format,
    tableId: !tableId || tableId === tableIdFor(oldName) ? tableIdFor(name) : tableId,
  });
}

export function resetDraft(dataset?: DatasetRef) {
  const first = outline.value?.find((it) => it.projectId === project.value);
  const { projectId = project.value, datasetId = "" } = dataset ?? first ?? {};
  draft.value = { ...BLANK, projectId, datasetId };
  chosenFile.value = undefined;
  failedLoad.value = null;
}

/** Opens a fresh form. */
export function startTable(from: { dataset?: DatasetRef; uri?: string; file?: File } = {}) {
  resetDraft(from.dataset);
  const source = from.file ?? from.uri;
  if (source) chooseSource(source);
  go(link("create-table"));
}
