import { useState } from "preact/hooks";
import type { Preview } from "../api/loadbay";
import type { Field, LoadConfig } from "../api/types";
import { openQuery } from "../query/tabs";
import { Button } from "../ui/Button";
import { Code } from "../ui/Code";
import { Dialog } from "../ui/Dialog";
import { Notice } from "../ui/states";
import { Tabs } from "../ui/Tabs";
import { loadDataStatement, shellCommand } from "./commands";
import { chosenFile } from "./draft";

const FORMS = ["LOAD DATA", "bq load", "loadbay load"] as const;

interface Props {
  load: LoadConfig;
  columns: Field[];
  /** What was detected, which BigQuery has to be told. */
  dialect?: Preview["dialect"];
}

export function CopyDialog({ load, columns, dialect }: Props) {
  const [form, setForm] = useState<(typeof FORMS)[number]>(
    load.sourceUris ? "LOAD DATA" : "bq load",
  );
  const explicit = { ...load, ...dialect };
  const fileName = chosenFile.value?.name;
  const statement = loadDataStatement(
    { ...explicit, sourceUris: load.sourceUris ?? [`gs://BUCKET/${fileName ?? "FILE"}`] },
    columns.find(({ name }) => name === load.timePartitioning?.field)?.type,
  );
  const texts = {
    "LOAD DATA": statement,
    "bq load": shellCommand("bq", explicit, fileName),
    "loadbay load": shellCommand("loadbay", load, fileName),
  };
  const { repair, decimalSeparator, dateOrder } = load.loadbay ?? {};
  const differences = [
    form === "LOAD DATA" &&
      !load.sourceUris &&
      "SQL reads only from buckets: upload the file and replace BUCKET.",
    load.writeDisposition === "WRITE_EMPTY" && "If the table has rows, this appends to them.",
    form !== "loadbay load" &&
      (repair || decimalSeparator || dateOrder) &&
      "Repairs, the decimal separator and the date order are left out: only loadbay load has them.",
  ].filter((it) => it);
  return (
    <Dialog title="Copy as" isWide>
      <Tabs names={FORMS} value={form} onChange={setForm}>
        {form === "LOAD DATA" && (
          <Button kind="quiet" icon="query" onClick={() => openQuery(statement)}>
            Open in the editor
          </Button>
        )}
      </Tabs>
      <Code text={texts[form]} />
      {differences.length > 0 && <Notice tone="info">{differences.join(" ")}</Notice>}
    </Dialog>
  );
}
