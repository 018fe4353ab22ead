export const FORMATS = [
  ["CSV", "CSV"],
  ["NEWLINE_DELIMITED_JSON", "JSONL (newline-delimited JSON)"],
  ["PARQUET", "Parquet"],
  ["AVRO", "Avro"],
  ["ORC", "ORC"],
] as const;

export type Format = (typeof FORMATS)[number][0];

/** What a file's extension suggests, if anything. */
export function formatOf(name: string): Format | undefined {
  const extension = name.match(/\.(\w+)$|$/)?.[1]?.toUpperCase() ?? "";
  if (extension === "GZ") return formatOf(name.slice(0, -3));
  if (["JSON", "JSONL", "NDJSON"].includes(extension)) return "NEWLINE_DELIMITED_JSON";
  if (extension === "TSV") return "CSV";
  return FORMATS.find(([format]) => format === extension)?.[0];
}

/** Files of the other formats state their own columns. */
export const isText = (format: string) => format === "CSV" || format === "NEWLINE_DELIMITED_JSON";
