// What the form asks the server for.

import type {
  Arrangement,
  CsvOptions,
  ExternalConfig,
  Field,
  LoadConfig,
  Table,
  TableRef,
} from "../api/types";
import { withScheme } from "../storage/UriInput";
import { type CsvChoices, type Draft, INGESTION_TIME, typedFields } from "./draft";
import { isText } from "./formats";

export const isExternal = (draft: Draft) =>
  draft.source === "storage" && draft.tableType === "external";

/** Whether the form's fields are the schema. Otherwise it comes from the file. */
export const usesTypedFields = (draft: Draft) =>
  draft.source === "empty" || (isText(draft.format) && !draft.autodetect);

export const destination = (draft: Draft): TableRef => ({
  projectId: draft.projectId.trim(),
  datasetId: draft.datasetId.trim(),
  tableId: draft.tableId.trim(),
});

function count(text: string, label: string): number | undefined {
  if (!/^\d*$/.test(text.trim())) throw new Error(`${label} must be a whole number.`);
  return text.trim() ? Number(text) : undefined;
}

export function csvOptions(choices: CsvChoices): CsvOptions {
  const { fieldDelimiter, quote, quotedNewlines } = choices;
  return {
    skipLeadingRows: count(choices.skipLeadingRows, "Header rows to skip"),
    fieldDelimiter: /^(tab|\\t)$/i.test(fieldDelimiter) ? "\t" : fieldDelimiter || undefined,
    quote: quote === "none" ? "" : quote || undefined,
    allowQuotedNewlines: quotedNewlines ? quotedNewlines === "yes" : undefined,
    allowJaggedRows: choices.allowJaggedRows || undefined,
    nullMarker: choices.nullMarker || undefined,
    encoding: choices.encoding || undefined,
  };
}

/** The reverse of `csvOptions` and `tolerance`. */
export function csvChoices(load: LoadConfig): CsvChoices {
  const { quote, allowQuotedNewlines: newlines } = load;
  return {
    skipLeadingRows: `${load.skipLeadingRows ?? ""}`,
    fieldDelimiter: load.fieldDelimiter?.replace("\t", "tab") ?? "",
    quote: quote === "" ? "none" : (quote ?? ""),
    quotedNewlines: newlines === undefined ? "" : newlines ? "yes" : "no",
    allowJaggedRows: load.allowJaggedRows ?? false,
    ignoreUnknownValues: load.ignoreUnknownValues ?? false,
    nullMarker: load.nullMarker ?? "",
    encoding: load.encoding ?? "",
    maxBadRecords: `${load.maxBadRecords ?? ""}`,
  };
}

export const tolerance = (choices: CsvChoices) => ({
  ignoreUnknownValues: choices.ignoreUnknownValues || undefined,
  maxBadRecords: count(choices.maxBadRecords, "Number of errors allowed"),
});

function schema(draft: Draft) {
  const fields = usesTypedFields(draft) ? typedFields(draft) : [];
  return fields.length ? { fields } : undefined;
}

/** `columns` tell whether the partitioning field holds times or integers. */
function arrangement(draft: Draft, columns: Field[]): Arrangement {
  const { partitionBy: field, rangeStart: start, rangeEnd: end, rangeInterval: interval } = draft;
  const fields = draft.clustering.split(",").flatMap((name) => name.trim() || []);
  const clustering = fields.length ? { fields } : undefined;
  if (!field) return { clustering };
  if (isPartitionedByRange(draft, columns)) {
    return { clustering, rangePartitioning: { field, range: { start, end, interval } } };
  }
  const timePartitioning = {
    type: draft.period,
    field: field === INGESTION_TIME ? undefined : field,
  };
  return { clustering, timePartitioning };
}

export const isPartitionedByRange = (draft: Draft, columns: Field[]) =>
  columns.some(({ name, type }) => name === draft.partitionBy && type === "INTEGER");

/** All that bears on how the source is read. Throws if the form cannot be understood. */
export function readingConfig(draft: Draft): LoadConfig {
  const { format, decimalSeparator, dateOrder } = draft;
  const isCsv = format === "CSV";
  const mending = {
    repair: draft.repair || undefined,
    decimalSeparator: decimalSeparator || undefined,
    dateOrder: dateOrder || undefined,
  };
  const matching = {
    sourceColumnMatch: draft.columnMatch || undefined,
    dateFormat: draft.dateFormat || undefined,
    timestampFormat: draft.timestampFormat || undefined,
    timeZone: draft.timeZone.trim() || undefined,
  };
  const table = destination(draft);
  const isLoad = !isExternal(draft);
  return {
    destinationTable: isLoad && table.datasetId && table.tableId ? table : undefined,
    writeDisposition: draft.writeDisposition,
    sourceUris: draft.source === "storage" ? [withScheme(draft.uri.trim())] : undefined,
    sourceFormat: format,
    schema: schema(draft),
    autodetect: isText(format) ? draft.autodetect : undefined,
    useAvroLogicalTypes: format === "AVRO" || undefined,
    parquetOptions: format === "PARQUET" ? { enableListInference: draft.listInference } : undefined,
    ...(isText(format) && tolerance(draft)),
    ...(isCsv && csvOptions(draft)),
    ...(isCsv && isLoad && matching),
    loadbay: { detect: true, ...(isCsv && isLoad && mending) },
  };
}

export function loadConfig(draft: Draft, columns: Field[]): LoadConfig {
  const reading = readingConfig(draft);
  const loadbay = { ...reading.loadbay, createDataset: true };
  return {
    ...reading,
    ...arrangement(draft, columns),
    destinationTable: destination(draft),
    loadbay,
  };
}

/** An empty or an external table. */
export function tableResource(draft: Draft, columns: Field[]): Table {
  const table = { tableReference: destination(draft), schema: schema(draft) };
  if (!isExternal(draft)) return { ...table, ...arrangement(draft, columns) };
  const { sourceUris, sourceFormat, parquetOptions } = readingConfig(draft);
  const external: ExternalConfig = {
    sourceUris,
    sourceFormat,
    parquetOptions,
    ...(isText(draft.format) && tolerance(draft)),
  };
  // Beside a schema, this detects only a CSV file's dialect and header.
  external.autodetect =
    draft.format === "CSV" || (isText(draft.format) && draft.autodetect) || undefined;
  if (draft.format === "CSV") external.csvOptions = csvOptions(draft);
  if (draft.format === "AVRO") external.avroOptions = { useAvroLogicalTypes: true };
  return { ...table, externalDataConfiguration: external };
}
