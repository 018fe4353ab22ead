import {
  deleteSchedule,
  getSchedule,
  listRuns,
  runNow,
  type Schedule,
  updateSchedule,
} from "../api/transfers";
import { time } from "../lib/format";
import { useResource } from "../lib/hooks";
import { go, link } from "../lib/router";
import { Button } from "../ui/Button";
import { Code } from "../ui/Code";
import { confirmDeletion, openDialog } from "../ui/Dialog";
import { Facts } from "../ui/Facts";
import { Page } from "../ui/Page";
import { Loaded } from "../ui/states";
import { RunHistory } from "./RunHistory";
import { ScheduleDialog } from "./ScheduleDialog";
import { ScheduleBadge } from "./SchedulesPage";
import { frequencyOf } from "./settings";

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
            <Configuration schedule={schedule} />
            {schedule.params.query && <Code text={schedule.params.query} />}
            <RunHistory runs={runs} />
          </>
        )}
      </Loaded>
    </Page>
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
  const { params, scheduleOptions, destinationDatasetId } = schedule;
  const table = params.destination_table_name_template;
  return (
    <Facts
      title="Configuration"
      of={{
        Repeats: [frequencyOf(schedule), params.loadbay?.onArrival && "as files arrive"]
          .filter((it) => it)
          .join(", and "),
        "Time zone": params.loadbay?.timeZone ?? "UTC",
        Start: scheduleOptions?.startTime && time(scheduleOptions.startTime),
        End: scheduleOptions?.endTime && time(scheduleOptions.endTime),
        "Next runs": schedule.loadbay?.nextRunTimes?.map(time).join("\n"),
        Files: params.data_path_template,
        "Destination table": table && `${destinationDatasetId}.${table}`,
        "Write preference": params.write_disposition,
      }}
    />
  );
}
