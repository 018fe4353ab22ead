import { useRef } from "preact/hooks";
import type { Field } from "../api/types";
import { useOutline } from "../explorer/outline";
import { percent } from "../lib/format";
import { useAction } from "../lib/hooks";
import { link } from "../lib/router";
import { Button } from "../ui/Button";
import { openDialog } from "../ui/Dialog";
import { DropArea } from "../ui/files";
import { Page } from "../ui/Page";
import { Failure, Progress } from "../ui/states";
import { AdvancedOptions } from "./AdvancedOptions";
import { ArrangementSection } from "./ArrangementSection";
import { CopyDialog } from "./CopyDialog";
import { DestinationSection } from "./DestinationSection";
import { chooseSource, chosenFile, type Draft, draft, failedLoad, typedFields } from "./draft";
import { FailedLoad } from "./FailedLoad";
import { PreviewPane } from "./PreviewPane";
import { isExternal, loadConfig, usesTypedFields } from "./request";
import { SchemaSection } from "./SchemaSection";
import { SourceSection } from "./SourceSection";
import { progress, submit } from "./submit";
import { usePreview } from "./usePreview";

/** The table's columns, as far as they are known. */
function knownColumns(form: Draft, previewed: Field[]): Field[] {
  try {
    const typed = usesTypedFields(form) ? typedFields(form) : [];
    return typed.length ? typed : previewed;
  } catch {
    return [];
  }
}

export function CreateTablePage() {
  useOutline();
  const form = draft.value;
  const element = useRef<HTMLFormElement>(null);
  const preview = usePreview(form, chosenFile.value);
  const columns = knownColumns(form, preview.data?.schema.fields ?? []);
  const { isBusy, error, run } = useAction();
  const running = progress.value;

  function onSubmit(event: Event) {
    event.preventDefault();
    if (!running) run(() => submit(columns));
  }
  const copyAs = () =>
    element.current?.reportValidity() &&
    run(() => {
      const load = loadConfig(form, columns);
      openDialog(<CopyDialog load={load} columns={columns} dialect={preview.data?.dialect} />);
    });

  return (
    <DropArea hint="Drop the file to make a table of it" onFiles={([file]) => chooseSource(file)}>
      <Page icon="table" crumbs={[["Studio", link()]]} title="Create table" isFlush>
        <div class="split">
          <form ref={element} class="side-form" onSubmit={onSubmit}>
            <fieldset class="scroll" disabled={!!running}>
              <SourceSection />
              <DestinationSection />
              <SchemaSection preview={preview} />
              {!isExternal(form) && <ArrangementSection columns={columns} />}
              {form.source !== "empty" && <AdvancedOptions />}
            </fieldset>
            <footer class="stack">
              <Failure error={error} />
              {running ? (
                <div class="row">
                  <small>
                    {running.label} {running.ratio !== undefined && percent(running.ratio)}
                  </small>
                  <Progress label={running.label} ratio={running.ratio} />
                  <Button onClick={running.cancel}>Cancel</Button>
                </div>
              ) : (
                <div class="row">
                  <Button type="submit" kind="primary" isBusy={isBusy}>
                    Create table
                  </Button>
                  {form.source !== "empty" && !isExternal(form) && (
                    <Button icon="copy" onClick={copyAs}>
                      Copy as…
                    </Button>
                  )}
                </div>
              )}
            </footer>
          </form>
          <section class="fill" aria-label="Preview" aria-busy={preview.isLoading}>
            {failedLoad.value && (
              <FailedLoad job={failedLoad.value} retry={() => element.current?.requestSubmit()} />
            )}
            <PreviewPane preview={preview} />
          </section>
        </div>
      </Page>
    </DropArea>
  );
}
