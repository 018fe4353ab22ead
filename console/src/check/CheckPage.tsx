import { useEffect, useRef, useState } from "preact/hooks";
import { checkLoad } from "../api/loadbay";
import { CsvControls, ToleranceControls } from "../create/CsvControls";
import { NO_CSV_OPTIONS } from "../create/draft";
import { csvOptions, tolerance } from "../create/request";
import { parseSchema } from "../lib/fields";
import { useForm } from "../lib/form";
import { messageOf } from "../lib/format";
import { useAction } from "../lib/hooks";
import { link } from "../lib/router";
import { project } from "../shell/session";
import { UriInput, withScheme } from "../storage/UriInput";
import { Button } from "../ui/Button";
import { Select, TextInput } from "../ui/controls";
import { DropArea, FileChoice } from "../ui/files";
import { Page } from "../ui/Page";
import { Empty, Progress } from "../ui/states";
import { type Checked, CheckResult } from "./CheckResult";

const SOURCES = [
  ["upload", "Upload"],
  ["storage", "Cloud Storage"],
] as const;

/** With a `uri` in its address, the page checks that object at once. */
export function CheckPage({ uri }: { uri: string }) {
  const source: (typeof SOURCES)[number][0] = uri ? "storage" : "upload";
  const { values, bind } = useForm({ source, uri, schema: "" });
  const options = useForm(NO_CSV_OPTIONS);
  const [chosen, setChosen] = useState<File>();
  const [checked, setChecked] = useState<Checked>();
  const [sent, setSent] = useState<number>();
  const { isBusy, error, run } = useAction();
  const running = useRef<AbortController | null>(null);

  const check = (file = values.source === "upload" ? chosen : undefined) =>
    run(async () => {
      if (values.source === "upload" && !file) throw new Error("Choose a file to check.");
      const fields = parseSchema(values.schema);
      const load = {
        sourceUris: file ? undefined : [withScheme(values.uri.trim())],
        schema: fields.length ? { fields } : undefined,
        ...csvOptions(options.values),
        ...tolerance(options.values),
      };
      history.replaceState(null, "", link("check", ...(load.sourceUris ?? [])));
      running.current = new AbortController();
      const onProgress = (ratio: number) => setSent(ratio < 1 ? ratio : undefined);
      const transfer = { file, signal: running.current.signal, onProgress };
      const report = await checkLoad(project.value, load, transfer);
      setChecked({ load, file, report, choices: options.values });
    });
  function choose(file: File) {
    bind.source.onChange("upload");
    setChosen(file);
    check(file);
  }
  function onSubmit(event: Event) {
    event.preventDefault();
    check();
  }
  useEffect(() => {
    if (uri) check();
    return () => running.current?.abort();
  }, []);

  function result() {
    if (isBusy) {
      const cancel = <Button onClick={() => running.current?.abort()}>Cancel</Button>;
      return (
        <Empty
          icon="doctor"
          title={sent === undefined ? "Reading every row" : "Uploading"}
          action={cancel}
        >
          <Progress label="Checking" ratio={sent} />
        </Empty>
      );
    }
    if (error) {
      return (
        <Empty icon="error" title="The file could not be checked">
          {messageOf(error)}
        </Empty>
      );
    }
    if (checked) return <CheckResult {...checked} />;
    return (
      <Empty icon="doctor" title="What would BigQuery do with this CSV file?">
        A check reads it to the end and names every row that BigQuery would refuse or damage.
        Nothing is stored.
      </Empty>
    );
  }

  return (
    <DropArea hint="Drop the file to check it" onFiles={([file]) => choose(file)}>
      <Page icon="doctor" title="File check" isFlush>
        <div class="split">
          <form class="side-form" onSubmit={onSubmit}>
            <fieldset class="scroll" disabled={isBusy}>
              <section class="stack">
                <Select label="Check a file from" choices={SOURCES} {...bind.source} />
                {values.source === "upload" ? (
                  <FileChoice file={chosen} onChange={choose} />
                ) : (
                  <UriInput {...bind.uri} />
                )}
                <TextInput
                  label="Schema"
                  placeholder="id:INTEGER,name:STRING"
                  hint="Without one, the check predicts BigQuery's auto-detection."
                  rows={3}
                  {...bind.schema}
                />
              </section>
              <details>
                <summary>Advanced options</summary>
                <div class="stack">
                  <CsvControls bind={options.bind} unset="BigQuery's default" />
                  <ToleranceControls bind={options.bind} />
                </div>
              </details>
            </fieldset>
            <footer>
              <Button type="submit" kind="primary" isBusy={isBusy}>
                Check
              </Button>
            </footer>
          </form>
          <section class="fill" aria-label="Report">
            {result()}
          </section>
        </div>
      </Page>
    </DropArea>
  );
}
