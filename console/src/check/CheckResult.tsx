import type { CheckReport, FindingGroup } from "../api/loadbay";
import type { LoadConfig } from "../api/types";
import { cleanCommand, shellCommand } from "../create/commands";
import { type CsvChoices, edit, startTable } from "../create/draft";
import { Excerpt } from "../jobs/Excerpt";
import { counted, sentence } from "../lib/format";
import { Button } from "../ui/Button";
import { Code } from "../ui/Code";
import { useFirst } from "../ui/List";
import { Notice } from "../ui/states";

export interface Checked {
  load: LoadConfig;
  file?: File;
  report: CheckReport;
  /** The options as the form has them. */
  choices: CsvChoices;
}

const EFFECTS = {
  failsJob: ["error", "Fails the job"],
  refusesRow: ["error", "Refused"],
  damages: ["warning", "Damaged"],
  harmless: ["plain", "Harmless"],
};

export function CheckResult({ load, file, report, choices }: Checked) {
  const { first, more } = useFirst(report.groups);
  const { advice } = report;
  const needsRepair = advice?.action === "clean";
  function loadHere() {
    startTable({ file, uri: load.sourceUris?.[0] });
    edit({
      ...choices,
      fields: load.schema?.fields ?? [],
      autodetect: !load.schema,
      repair: needsRepair,
    });
  }
  const button = (
    <Button icon="table" onClick={loadHere}>
      {needsRepair ? "Repair and load it here" : "Load it here"}
    </Button>
  );
  const advised = advice && { ...advice.load, sourceUris: load.sourceUris };
  return (
    <div class="scroll stack">
      <Notice {...verdict(report)} actions={advice && button} />
      {first.map((group) => (
        <Group key={`${group.effect} ${group.title}`} group={group} />
      ))}
      {more}
      {advised && (
        <section>
          <h2>{needsRepair ? "For BigQuery, clean it first" : "Load it into BigQuery with"}</h2>
          <Code
            text={
              needsRepair
                ? cleanCommand(advised, file?.name)
                : shellCommand("bq", advised, file?.name)
            }
          />
        </section>
      )}
    </div>
  );
}

function verdict({ verdict, rows, badRows }: CheckReport) {
  const skipping = badRows ? ` and skip ${counted(badRows, "bad row")}` : "";
  const loads = `BigQuery would load ${counted(rows, "row")}${skipping}`;
  if (verdict === "loads") return { tone: "check", title: loads } as const;
  if (verdict === "damages") {
    return { tone: "warning", title: `${loads}, but not as the file has them` } as const;
  }
  const why = badRows
    ? `: ${counted(badRows, "bad row")} in ${counted(rows + badRows, "row")}`
    : "";
  return { tone: "error", title: `BigQuery would load nothing${why}` } as const;
}

function Group({ group: { effect, title, count, examples } }: { group: FindingGroup }) {
  const [tone, label] = EFFECTS[effect];
  return (
    <section>
      <h2 class="row">
        <span class={`badge tone-${tone}`}>{label}</span>
        {sentence(title).replaceAll("`", "")}
      </h2>
      <ol class="excerpts">
        {examples.map(({ message, place }) =>
          place ? (
            <Excerpt key={place.line} place={place} message={message} />
          ) : (
            <li key={message}>{message}</li>
          ),
        )}
        {count > examples.length && (
          <li>
            <small>and {counted(count - examples.length, "other")}</small>
          </li>
        )}
      </ol>
    </section>
  );
}
