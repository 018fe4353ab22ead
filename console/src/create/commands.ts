// A load as a command or a statement that does the same.

import type { LoadConfig } from "../api/types";
import { columnDefinition, isPlain, schemaText } from "../lib/fields";
import { identifier, literal } from "../lib/sql";

type Option = [name: string, value: string | number | boolean | undefined];

function shellWord(text: string): string {
  return /^[\w/.:,=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** The options that SQL, `bq` and `loadbay` name alike. */
function readingOptions(load: LoadConfig): Option[] {
  const unless = (usual: string, value?: string) => (value === usual ? undefined : value);
  return [
    ["skip_leading_rows", load.skipLeadingRows],
    ["field_delimiter", unless(",", load.fieldDelimiter)],
    ["quote", unless('"', load.quote)],
    ["allow_quoted_newlines", load.allowQuotedNewlines],
    ["allow_jagged_rows", load.allowJaggedRows],
    ["ignore_unknown_values", load.ignoreUnknownValues],
    ["null_marker", load.nullMarker],
    ["encoding", unless("UTF-8", load.encoding)],
    ["max_bad_records", load.maxBadRecords],
    ["source_column_match", load.sourceColumnMatch],
    ["date_format", load.dateFormat],
    ["timestamp_format", load.timestampFormat],
    ["time_zone", load.timeZone],
    ["preserve_ascii_control_characters", load.preserveAsciiControlCharacters],
  ];
}

function flag([name, value]: Option): string[] {
  if (value === undefined) return [];
  return [value === true ? `--${name}` : `--${name}=${shellWord(`${value}`.replace("\t", "tab"))}`];
}

export function shellCommand(program: "bq" | "loadbay", load: LoadConfig, fileName?: string) {
  const { destinationTable: table, timePartitioning: time, rangePartitioning: range } = load;
  const { start, end, interval } = range?.range ?? {};
  const own = program === "loadbay" ? load.loadbay : undefined;
  const options: Option[] = [
    ["source_format", load.sourceFormat],
    ["autodetect", load.autodetect || undefined],
    ["replace", load.writeDisposition === "WRITE_TRUNCATE" || undefined],
    ...readingOptions(load),
    ["use_avro_logical_types", load.useAvroLogicalTypes],
    ["parquet_enable_list_inference", load.parquetOptions?.enableListInference],
    ["time_partitioning_type", time?.type],
    ["time_partitioning_field", time?.field],
    ["range_partitioning", range && [range.field, start, end, interval].join(",")],
    ["clustering_fields", load.clustering?.fields.join(",")],
    ["repair", own?.repair],
    ["decimal_separator", own?.decimalSeparator],
    ["date_order", own?.dateOrder],
  ];
  const name = table ? `${table.projectId}:${table.datasetId}.${table.tableId}` : "DATASET.TABLE";
  return withSource([program, "load", ...options.flatMap(flag), shellWord(name)], load, fileName);
}

export function cleanCommand(load: LoadConfig, fileName?: string): string {
  const flags = readingOptions(load).flatMap(flag);
  return withSource(["loadbay clean -o clean.csv", ...flags], load, fileName);
}

/** `fileName` stands for the source if the load has no URIs. */
function withSource(command: string[], load: LoadConfig, fileName = "FILE"): string {
  const source = load.sourceUris?.join(",") ?? fileName.replace(/^-/, "./-");
  const words = [...command, shellWord(source)].join(" ");
  const fields = load.schema?.fields;
  if (!fields) return words;
  if (fields.every(isPlain)) return `${words} ${shellWord(schemaText(fields, ","))}`;
  const json = shellWord(JSON.stringify(fields));
  return `schema=$(mktemp) && printf %s ${json} > "$schema" && ${words} "$schema"`;
}

function partitionExpression(
  { timePartitioning: time, rangePartitioning }: LoadConfig,
  type?: string,
) {
  if (rangePartitioning) {
    const { start, end, interval } = rangePartitioning.range;
    const column = identifier(rangePartitioning.field);
    return `RANGE_BUCKET(${column}, GENERATE_ARRAY(${start}, ${end}, ${interval}))`;
  }
  if (!time) return undefined;
  const column = time.field ? identifier(time.field) : "_PARTITIONTIME";
  if (type === "DATE" && time.type === "DAY") return column;
  return `${type ?? "TIMESTAMP"}_TRUNC(${column}, ${time.type})`;
}

/** `partitionType` is the type of the column that the table is partitioned by. */
export function loadDataStatement(load: LoadConfig, partitionType?: string): string {
  const { projectId = "", datasetId = "", tableId = "" } = load.destinationTable ?? {};
  const verb = load.writeDisposition === "WRITE_TRUNCATE" ? "OVERWRITE" : "INTO";
  const partitioning = partitionExpression(load, partitionType);
  const given: Option[] = [
    ["format", load.sourceFormat],
    ...readingOptions(load),
    ["enable_logical_types", load.useAvroLogicalTypes],
    ["enable_list_inference", load.parquetOptions?.enableListInference],
  ];
  const options = given
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name} = ${typeof value === "string" ? literal(value) : value}`);
  options.push(`uris = [${load.sourceUris?.map(literal).join(", ")}]`);
  const list = (items: string[]) => `(\n  ${items.join(",\n  ")}\n)`;
  return [
    `LOAD DATA ${verb} ${identifier(projectId, datasetId, tableId)}`,
    load.schema && list(load.schema.fields.map(columnDefinition)),
    partitioning && `PARTITION BY ${partitioning}`,
    load.clustering &&
      `CLUSTER BY ${load.clustering.fields.map((it) => identifier(it)).join(", ")}`,
    `FROM FILES ${list(options)}`,
  ]
    .filter((line) => line)
    .join("\n");
}
