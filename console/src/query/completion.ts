// Completes datasets, tables, the columns of the tables that the text names, and functions.

import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import { getTable } from "../api/bigquery";
import { listFunctions } from "../api/loadbay";
import type { Field, TableRef } from "../api/types";
import { findDataset, kindOf, outline, outlineVersion } from "../explorer/outline";
import { tableName } from "../lib/format";
import { identifier } from "../lib/sql";
import { project } from "../shell/session";
import { KEYWORDS } from "./language";

const MAX_TABLES = 20;
const keywords = [...KEYWORDS].map((label) => ({ label, type: "keyword", boost: -2 }));
let functions: Completion[] | undefined;
let known = { version: outlineVersion.peek(), fields: new Map<string, Promise<Field[]>>() };

async function functionOptions(): Promise<Completion[]> {
  functions ??= (await listFunctions()).functions.map(({ name, summary, signatures }) => ({
    label: name,
    type: "function",
    info: [summary, ...signatures].join("\n"),
    boost: -1,
  }));
  return functions;
}

function fieldsOf(table: TableRef): Promise<Field[]> {
  const version = outlineVersion.peek();
  if (known.version !== version) known = { version, fields: new Map() };
  const read = async () => (await getTable(table).catch(() => undefined))?.schema?.fields ?? [];
  const fields = known.fields.get(tableName(table)) ?? read();
  known.fields.set(tableName(table), fields);
  return fields;
}

/** The existing tables that `text` names, each with the word that follows it: perhaps its alias. */
function namedTables(text: string): { table: TableRef; alias: string }[] {
  const paths = text.matchAll(/((?:`[^`\n]+`|[\w.-])+)(?=(?:\s+AS)?\s+(\w+)|)/gi);
  const named = [...paths].flatMap(([, path = "", alias = ""]) => {
    const [tableId = "", datasetId = "", projectId = project.peek()] = path
      .replaceAll("`", "")
      .split(".")
      .reverse();
    const table = { projectId, datasetId, tableId };
    return findDataset(table)?.tables.some(([name]) => name === tableId) ? [{ table, alias }] : [];
  });
  return named.slice(0, MAX_TABLES);
}

/** `qualifier` is the path before the word that is being typed. */
async function optionsAfter(qualifier: string[], text: string): Promise<Completion[]> {
  const [last, projectId = project.peek()] = qualifier.toReversed();
  const tables = namedTables(text).filter(
    (it) => !last || [it.alias, it.table.tableId].includes(last),
  );
  const fields = (await Promise.all(tables.map(({ table }) => fieldsOf(table)))).flat();
  const datasets = outline.peek()?.filter((it) => it.projectId === (last ?? projectId)) ?? [];
  const inDataset = last ? (findDataset({ projectId, datasetId: last })?.tables ?? []) : [];
  return [
    ...fields.map(({ name, type }) => ({ label: name, type: "property", detail: type, boost: 2 })),
    ...datasets.map(({ datasetId }) => ({
      label: datasetId,
      type: "namespace",
      detail: "Dataset",
    })),
    ...inDataset.map(([label, type]) => ({ label, type: "class", detail: kindOf(type).label })),
  ];
}

/** So that a table can be found without knowing its dataset. */
function qualifiedTables(): Completion[] {
  const datasets = outline.peek()?.filter((it) => it.projectId === project.peek()) ?? [];
  return datasets.flatMap(({ datasetId, tables }) =>
    tables.map(([name, type]) => ({
      label: `${datasetId}.${name}`,
      apply: identifier(datasetId, name),
      type: "class",
      detail: kindOf(type).label,
    })),
  );
}

export async function complete(context: CompletionContext): Promise<CompletionResult | null> {
  const { state, pos, explicit } = context;
  if (["string", "comment", "number"].includes(syntaxTree(state).resolveInner(pos, -1).name)) {
    return null;
  }
  const line = state.sliceDoc(state.doc.lineAt(pos).from, pos);
  const isQuoted = line.split("`").length % 2 === 0;
  const path = line.slice(-300).match(/(?:[\w`-]+\.)*`?\w*$/)?.[0] ?? "";
  const qualifier = path.replaceAll("`", "").split(".");
  const word = qualifier.pop() ?? "";
  if (!path && !explicit) return null;

  const names = await optionsAfter(qualifier, state.doc.toString());
  let options: Completion[] = isQuoted
    ? names
    : names.map((it) => ({ ...it, apply: identifier(it.label) }));
  if (qualifier.length === 0 && !isQuoted) {
    const wantsTable = /\b(FROM|JOIN|INTO|UPDATE|TABLE)\s+\w*$/i.test(line);
    const others = wantsTable ? qualifiedTables() : await functionOptions().catch(() => []);
    const isFunction = (word: Completion) => others.some(({ label }) => label === word.label);
    options = [...options, ...others, ...keywords.filter((it) => wantsTable || !isFunction(it))];
  }
  // Once a word is whole the list closes, so that Enter starts a new line.
  const labels = new Set(options.map(({ label }) => label.toUpperCase()));
  const validFor = (typed: string) => /^\w*$/.test(typed) && !labels.has(typed.toUpperCase());
  return explicit || validFor(word) ? { from: pos - word.length, options, validFor } : null;
}
