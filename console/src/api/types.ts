// The members of Google's resources that the console uses. 64-bit numbers are strings.

export interface Field {
  name: string;
  type: string;
  mode?: string;
  description?: string;
  fields?: Field[];
  maxLength?: string;
  precision?: string;
  scale?: string;
  rangeElementType?: { type: string };
}

export interface Schema {
  fields: Field[];
}

export interface DatasetRef {
  projectId: string;
  datasetId: string;
}

export interface TableRef extends DatasetRef {
  tableId: string;
}

export interface JobRef {
  projectId: string;
  jobId: string;
  location?: string;
}

interface Resource {
  description?: string;
  labels?: Record<string, string>;
  location?: string;
  creationTime?: string;
  lastModifiedTime?: string;
}

export interface Dataset extends Resource {
  datasetReference: DatasetRef;
  defaultTableExpirationMs?: string;
  defaultPartitionExpirationMs?: string;
}

export interface Arrangement {
  timePartitioning?: { type: string; field?: string; requirePartitionFilter?: boolean };
  rangePartitioning?: { field: string; range: { start: string; end: string; interval: string } };
  clustering?: { fields: string[] };
}

export interface Table extends Resource, Arrangement {
  tableReference: TableRef;
  type?: string;
  schema?: Schema;
  numRows?: string;
  numBytes?: string;
  numTotalPhysicalBytes?: string;
  numPartitions?: string;
  expirationTime?: string;
  requirePartitionFilter?: boolean;
  view?: { query: string };
  externalDataConfiguration?: ExternalConfig;
}

export interface CsvOptions {
  skipLeadingRows?: number;
  fieldDelimiter?: string;
  quote?: string;
  allowQuotedNewlines?: boolean;
  allowJaggedRows?: boolean;
  nullMarker?: string;
  encoding?: string;
}

interface SourceOptions {
  sourceUris?: string[];
  sourceFormat?: string;
  autodetect?: boolean;
  ignoreUnknownValues?: boolean;
  maxBadRecords?: number;
  parquetOptions?: { enableListInference?: boolean };
}

export interface ExternalConfig extends SourceOptions {
  csvOptions?: CsvOptions;
  avroOptions?: { useAvroLogicalTypes: boolean };
}

export interface LoadConfig extends SourceOptions, CsvOptions, Arrangement {
  destinationTable?: TableRef;
  schema?: Schema;
  writeDisposition?: string;
  useAvroLogicalTypes?: boolean;
  sourceColumnMatch?: string;
  dateFormat?: string;
  timestampFormat?: string;
  timeZone?: string;
  preserveAsciiControlCharacters?: boolean;
  loadbay?: {
    detect?: boolean;
    createDataset?: boolean;
    repair?: boolean;
    decimalSeparator?: string;
    dateOrder?: string;
  };
}

export interface RowError {
  file?: string;
  line: number;
  column?: { index: number; name: string; type: string };
  value?: string;
  cause: {
    kind: string;
    found?: number;
    expected?: number;
    encoding?: string;
    detail?: string;
  };
  /** `fault` counts the bytes of `text` in UTF-8. */
  excerpt: { text: string; line: number; fault: { start: number; end: number } };
}

interface JobError {
  reason?: string;
  message: string;
}

export interface Job {
  jobReference: JobRef;
  configuration: {
    jobType: string;
    load?: LoadConfig;
    query?: { query: string; destinationTable?: TableRef };
    copy?: { destinationTable: TableRef };
    extract?: { sourceTable: TableRef };
  };
  status: { state: "PENDING" | "RUNNING" | "DONE"; errorResult?: JobError; errors?: JobError[] };
  statistics: {
    creationTime: string;
    startTime?: string;
    endTime?: string;
    completionRatio?: number;
    parentJobId?: string;
    query?: {
      statementType?: string;
      totalBytesProcessed?: string;
      numDmlAffectedRows?: string;
      ddlOperationPerformed?: string;
      ddlTargetTable?: TableRef;
      loadQueryStatistics?: { outputRows: string };
      exportDataStatistics?: { rowCount: string };
    };
    load?: { inputFileBytes: string; outputRows: string };
    loadbay?: { notices?: string[]; badRecords: number; rowErrors?: RowError[] };
  };
}

export type WireValue = string | null | WireRow | { v: WireValue }[];

export interface WireRow {
  f: { v: WireValue }[];
}

export interface RowPage {
  schema?: Schema;
  totalRows?: string;
  rows?: WireRow[];
}

export interface Bucket {
  name: string;
  location: string;
  timeCreated: string;
}

export interface StoredObject {
  bucket: string;
  name: string;
  size: string;
  updated: string;
  generation: string;
}
