import {
  createSchedule,
  previewSchedule,
  type Schedule,
  type ScheduleSettings,
  updateSchedule,
} from "../api/transfers";
import { FORMATS } from "../create/formats";
import { type Bindings, useForm } from "../lib/form";
import { time } from "../lib/format";
import { useResource } from "../lib/hooks";
import { go, scheduleLink } from "../lib/router";
import { project } from "../shell/session";
import { Checkbox, Select, TextInput } from "../ui/controls";
import { Dialog, openDialog } from "../ui/Dialog";
import { fromValues, isQuery, ON_DEMAND, toValues, type Values } from "./settings";

const FREQUENCIES = [
  "every 15 minutes",
  "every 24 hours",
  "every day 03:00",
  "every monday 09:00",
  "1st,3rd monday of month 15:30",
  ON_DEMAND,
];

const QUERY_WRITES = [
  ["WRITE_APPEND", "Append to table"],
  ["WRITE_TRUNCATE", "Overwrite table"],
] as const;

const TRANSFER_WRITES = [
  ["APPEND", "Append each new file once"],
  ["MIRROR", "Mirror all the files"],
] as const;

export function scheduleQuery(query = "") {
  const settings = { displayName: "", dataSourceId: "scheduled_query", params: { query } } as const;
  openDialog(<ScheduleDialog schedule={settings} />);
}

export function scheduleTransfer() {
  const params = { loadbay: { detect: true } };
  openDialog(
    <ScheduleDialog schedule={{ displayName: "", dataSourceId: "google_cloud_storage", params }} />,
  );
}

/** Edits a schedule that has a name, and creates any other. */
export function ScheduleDialog(props: {
  schedule: ScheduleSettings | Schedule;
  onSaved?: () => void;
}) {
  const { schedule } = props;
  const { values, bind } = useForm(toValues(schedule));
  const isSql = isQuery(schedule);
  const look = async (signal: AbortSignal) =>
    previewSchedule(project.value, { ...schedule, ...fromValues(values, schedule) }, signal);
  const nextRuns = useResource(look, [values], { delay: 300 }).data?.nextRunTimes ?? [];
  async function run() {
    const settings = fromValues(values, schedule);
    const saved = await ("name" in schedule
      ? updateSchedule(schedule.name, settings)
      : createSchedule(project.value, { ...schedule, ...settings }));
    props.onSaved?.();
    go(scheduleLink(saved.name));
  }
  const title = `${"name" in schedule ? "Edit" : "New"} ${isSql ? "scheduled query" : "bucket transfer"}`;
  return (
    <Dialog title={title} isWide action={{ label: "Save", run }}>
      <TextInput label="Name" required {...bind.name} />
      {isSql ? (
        <TextInput
          label="Query"
          hint="@run_time and @run_date stand for the time of each run."
          rows={4}
          required
          {...bind.query}
        />
      ) : (
        <TransferSource bind={bind} />
      )}
      <div class="columns">
        <TextInput
          label="Destination dataset"
          placeholder={isSql ? "Optional" : ""}
          required={!isSql}
          {...bind.dataset}
        />
        <TextInput
          label="Destination table"
          placeholder={isSql ? "Optional" : ""}
          required={!isSql}
          {...bind.table}
        />
        <Select
          label="Write preference"
          choices={isSql ? QUERY_WRITES : TRANSFER_WRITES}
          disabled={!values.table}
          {...bind.write}
        />
      </div>
      <div class="columns">
        <TextInput
          label="Repeat frequency"
          hint={`Such as “every monday 09:00”, “${ON_DEMAND}”, or cron.`}
          suggestions={FREQUENCIES}
          {...bind.frequency}
        />
        <TextInput
          label="Time zone"
          placeholder="UTC"
          suggestions={Intl.supportedValuesOf("timeZone")}
          {...bind.timeZone}
        />
      </div>
      <div class="columns">
        <TextInput
          label="Start"
          type="datetime-local"
          hint="Optional, in this computer's time."
          {...bind.start}
        />
        <TextInput label="End" type="datetime-local" {...bind.end} />
      </div>
      {nextRuns.length > 0 && <small>Next runs: {nextRuns.map(time).join(" · ")}</small>}
    </Dialog>
  );
}

function TransferSource({ bind }: { bind: Bindings<Values> }) {
  const formats = FORMATS.map(
    ([name, label]) => [name.replace("NEWLINE_DELIMITED_", ""), label] as const,
  );
  return (
    <>
      <div class="columns">
        <TextInput label="Files" placeholder="gs://bucket/export-*.csv" required {...bind.uri} />
        <Select label="File format" choices={formats} {...bind.format} />
      </div>
      <Checkbox label="Also load files as they arrive" {...bind.onArrival} />
    </>
  );
}
