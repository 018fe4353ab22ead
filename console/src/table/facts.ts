// The options of loads and tables, under the labels that the form gives them.

import type { Arrangement, LoadConfig } from "../api/types";

export function arrangementFacts({ timePartitioning, rangePartitioning, clustering }: Arrangement) {
  const { start, end, interval } = rangePartitioning?.range ?? {};
  return {
    "Partitioned by": timePartitioning
      ? `${timePartitioning.type} of ${timePartitioning.field ?? "ingestion time"}`
      : rangePartitioning && `${rangePartitioning.field}, from ${start} to ${end} by ${interval}`,
    "Clustered by": clustering?.fields.join(", "),
  };
}

const yesOrNo = (flag?: boolean) => (flag === undefined ? undefined : flag ? "Yes" : "No");
const inQuotes = (text?: string) => (text === undefined ? undefined : JSON.stringify(text));

export function optionFacts(load: LoadConfig) {
  return {
    Source: load.sourceUris?.join("\n") ?? "An uploaded file",
    "File format": load.sourceFormat ?? "CSV",
    "Auto detect": yesOrNo(load.autodetect),
    "Header rows to skip": load.skipLeadingRows?.toString(),
    "Field delimiter": inQuotes(load.fieldDelimiter),
    "Quote character": inQuotes(load.quote),
    "Quoted newlines": yesOrNo(load.allowQuotedNewlines),
    "Jagged rows": yesOrNo(load.allowJaggedRows),
    "Unknown values": yesOrNo(load.ignoreUnknownValues),
    "Null marker": inQuotes(load.nullMarker),
    Encoding: load.encoding,
    "Source column match": load.sourceColumnMatch,
    "Decimal separator": inQuotes(load.loadbay?.decimalSeparator),
    "Date order": load.loadbay?.dateOrder,
    "Date format": load.dateFormat,
    "Timestamp format": load.timestampFormat,
    "Time zone": load.timeZone,
    "Number of errors allowed": load.maxBadRecords?.toString(),
  };
}
