import { useState } from "preact/hooks";
import { cancelJob, insertJob, newJobRef } from "../api/bigquery";
import type { JobRef } from "../api/types";
import { outlineVersion } from "../explorer/outline";
import { isRunning } from "../jobs/describe";
import { useJob } from "../jobs/useJob";
import { bytes, messageOf } from "../lib/format";
import { useAction, useResource } from "../lib/hooks";
import { scheduleQuery } from "../schedules/ScheduleDialog";
import { project } from "../shell/session";
import { Button } from "../ui/Button";
import { Icon } from "../ui/Icon";
import { useTitle } from "../ui/Page";
import { Empty } from "../ui/states";
import { Editor, type Span } from "./Editor";
import { locate } from "./locate";
import { ResultsPane } from "./ResultsPane";
import { withRunTime } from "./runTime";
import { openQuery, type QueryTab, tabs, updateTab } from "./tabs";

export function QueryPage({ id }: { id: string }) {
  const tab = tabs.value.find((it) => it.id === id);
  if (tab) return <OpenTab key={id} tab={tab} />;
  const action = <Button onClick={() => openQuery()}>Write a query</Button>;
  return (
    <Empty icon="query" title="This tab is closed" action={action}>
      Tabs are kept by the browser in which they were opened. Jobs has every query that has run.
    </Empty>
  );
}

/** What a dry run says of the text, once typing pauses. */
function useValidation(text: string) {
  const validate = async (signal: AbortSignal) => {
    if (!text.trim()) return undefined;
    const dryRun = { dryRun: true, query: withRunTime(text) };
    const job = await insertJob(newJobRef(project.value), dryRun, { signal });
    if (job.status.errorResult) throw new Error(job.status.errorResult.message);
    return job.statistics.query?.totalBytesProcessed ?? "0";
  };
  const inputs = [text, project.value, outlineVersion.value];
  const { data, error, isLoading } = useResource(validate, inputs, { delay: 500 });
  return isLoading ? {} : { size: data, problem: error ? messageOf(error) : undefined };
}

function OpenTab({ tab }: { tab: QueryTab }) {
  useTitle(tab.title);
  const [selection, setSelection] = useState<Span>({ from: 0, to: 0 });
  const [starting, setStarting] = useState<JobRef>();
  const start = useAction();
  const last = useJob(tab.run?.job);
  const { size, problem } = useValidation(tab.text);
  const selected = tab.text.slice(selection.from, selection.to);
  const running = starting ?? (last.data && isRunning(last.data) ? tab.run?.job : undefined);

  const run = () =>
    !running &&
    tab.text.trim() &&
    start.run(async () => {
      const job = newJobRef(project.value);
      setStarting(job);
      await insertJob(job, { query: withRunTime(selected || tab.text) }).finally(() =>
        setStarting(undefined),
      );
      updateTab(tab.id, {
        isEdited: !!selected,
        run: { job, offset: selected ? selection.from : 0 },
      });
    });

  /** A failed run is marked for as long as the text that it ran is there. */
  function fault() {
    const [ran, failure] = [last.data?.configuration.query?.query, last.data?.status.errorResult];
    const offset = tab.run?.offset;
    if (problem) return locate(problem, tab.text);
    return ran && failure && tab.text.startsWith(ran, offset)
      ? locate(failure.message, ran, offset)
      : undefined;
  }

  return (
    <div class="fill">
      <div class="toolbar row">
        {running ? (
          <Button icon="stop" onClick={() => cancelJob(running)}>
            Cancel
          </Button>
        ) : (
          <Button
            kind="primary"
            icon="play"
            title="Ctrl+Enter"
            disabled={!tab.text.trim()}
            onClick={run}
          >
            {selected ? "Run selected" : "Run"}
          </Button>
        )}
        <Button icon="clock" disabled={!tab.text.trim()} onClick={() => scheduleQuery(tab.text)}>
          Schedule
        </Button>
        <small
          class={`validation row tone-${problem ? "error" : "check"}`}
          role="status"
          title={problem}
        >
          {(problem ?? size) && <Icon name={problem ? "error" : "check"} />}
          <span class="clipped">
            {problem ?? (size && `This query will process ${bytes(size)} when run.`)}
          </span>
        </small>
      </div>
      <Editor
        text={tab.text}
        onChange={(text) => updateTab(tab.id, { text, isEdited: true })}
        onSelect={({ from, to }) => setSelection({ from, to })}
        onRun={run}
        fault={fault()}
      />
      <ResultsPane
        job={starting || start.error ? undefined : last.data}
        isStarting={!!starting || (!!tab.run && last.isLoading)}
        error={starting ? undefined : (start.error ?? last.error)}
      />
    </div>
  );
}
