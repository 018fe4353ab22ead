import {
  deleteSchedule,
  getSchedule,
  listRuns,
  type Run,
  runNow,
  type Schedule,
  updateSchedule,
} from "../api/transfers";
import { inFormWords } from "../create/notices";
import { zonedTime } from "../lib/format";
import { useResource } from "../lib/hooks";
import { datasetLink, go, link, tableLink } from "../lib/router";
import { session } from "../shell/session";
import { optionFacts } from "../table/facts";
import { Button } from "../ui/Button";
import { Code } from "../ui/Code";
import { confirmDeletion, openDialog } from "../ui/Dialog";
import { Facts } from "../ui/Facts";
import { Page } from "../ui/Page";
import { Loaded, Notice } from "../ui/states";
import { RunHistory, RunJobLink } from "./RunHistory";
import { ScheduleDialog } from "./ScheduleDialog";
import { ScheduleBadge } from "./SchedulesPage";
import { isQuery, loadOf, repeatsText, writeChoices } from "./settings";

export function SchedulePage({ name }: { name: string }) {
  const found = useResource(() => Promise.all([getSchedule(name), listRuns(name)]), [], {
    poll: () => 1000,
  });
  const [schedule] = found.data ?? [];
  return (
    <Page
      icon="clock"
      crumbs={[["Schedules", link("schedules")]]}
      title={schedule?.displayName ?? "Schedule"}
      summary={schedule && <ScheduleBadge schedule={schedule} />}
      actions={schedule && <Actions schedule={schedule} onChange={found.reload} />}
    >
      <Loaded of={found}>
        {([schedule, runs]) => (
          <>
            <LastFailure run={schedule.loadbay?.lastRun} />
            <Configuration schedule={schedule} />
            <RunHistory runs={runs} timeZone={schedule.params.loadbay?.timeZone} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function LastFailure({ run }: { run?: Run }) {
  if (run?.state !== "FAILED") return null;
  return (
    <Notice tone="error" title="The last run failed">
      {inFormWords(run.errorStatus?.message ?? "")} <RunJobLink run={run} />
    </Notice>
  );
}

function Actions({ schedule, onChange }: { schedule: Schedule; onChange: () => void }) {
  const { name, displayName, disabled } = schedule;
  const remove = () =>
    confirmDeletion("schedule", `${displayName} and its history will be deleted.`, async () => {
      await deleteSchedule(name);
      go(link("schedules"));
    });
  return (
    <>
      <Button kind="primary" icon="play" onClick={() => runNow(name).then(onChange)}>
        Run now
      </Button>
      <Button onClick={() => updateSchedule(name, { disabled: !disabled }).then(onChange)}>
        {disabled ? "Resume" : "Pause"}
      </Button>
      <Button onClick={() => openDialog(<ScheduleDialog schedule={schedule} onSaved={onChange} />)}>
        Edit
      </Button>
      <Button icon="trash" onClick={remove}>
        Delete
      </Button>
    </>
  );
}

function Configuration({ schedule }: { schedule: Schedule }) {
  const { name, params, scheduleOptions, destinationDatasetId: datasetId = "" } = schedule;
  const { timeZone = "UTC", repair, rejectsUri } = params.loadbay ?? {};
  const tableId = params.destination_table_name_template;
  const inZone = (moment?: string) => moment && zonedTime(moment, timeZone);
  const choices = writeChoices(schedule);
  const write = choices.find(([value]) => value === params.write_disposition) ?? choices[0];
  const [, projectId = ""] = name.split("/");
  // A template stands for many tables.
  const href = /[{$]/.test(tableId ?? "{")
    ? datasetLink({ projectId, datasetId })
    : tableLink({ projectId, datasetId, tableId: tableId ?? "" });
  return (
    <div class="columns">
      <Facts
        title="Configuration"
        of={{
          Repeats: repeatsText(schedule),
          "Time zone": timeZone,
          Start: inZone(scheduleOptions?.startTime),
          End: inZone(scheduleOptions?.endTime),
          "Next runs": schedule.loadbay?.nextRunTimes?.map(inZone).join("\n"),
          "Destination table": tableId && <a href={href}>{`${datasetId}.${tableId}`}</a>,
          "Write preference": tableId && write[1],
          "Partitioned by": params.partitioning_field,
          Owner: session.value?.caller && schedule.ownerInfo?.email,
        }}
      />
      {isQuery(schedule) ? (
        <section>
          <h2>Query</h2>
          <Code text={params.query ?? ""} />
        </section>
      ) : (
        <Facts
          title="Files"
          of={{
            ...optionFacts(loadOf(params)),
            "Repair broken rows": repair && "Yes",
            "Bad rows are kept in": rejectsUri,
            "After a transfer": params.delete_source_files && "The source files are deleted",
          }}
        />
      )}
    </div>
  );
}
