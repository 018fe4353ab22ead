import {
  createSchedule,
  type Schedule,
  type ScheduleSettings,
  updateSchedule,
} from "../api/transfers";
import { CsvControls, RepairControl, ToleranceControls } from "../create/CsvControls";
import { FORMATS, isText } from "../create/formats";
import { outline, useOutline } from "../explorer/outline";
import { type Bindings, useForm } from "../lib/form";
import { go, scheduleLink } from "../lib/router";
import { project } from "../shell/session";
import { Checkbox, Select, TextInput } from "../ui/controls";
import { Dialog, openDialog } from "../ui/Dialog";
import { fromValues, isQuery, toValues, type Values, writeChoices } from "./settings";
import { TimingControls } from "./TimingControls";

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
  useOutline();
  const { schedule } = props;
  const { values, bind } = useForm(toValues(schedule));
  const isSql = isQuery(schedule);
  const datasets = outline.value?.filter(({ projectId }) => projectId === project.value) ?? [];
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
          placeholder={isSql ? "Optional" : "New or existing"}
          suggestions={datasets.map(({ datasetId }) => datasetId)}
          required={!isSql || !!values.table}
          {...bind.dataset}
        />
        <TextInput
          label="Destination table"
          placeholder={isSql ? "Optional" : "New or existing"}
          required={!isSql}
          {...bind.table}
        />
        <Select
          label="Write preference"
          choices={writeChoices(schedule)}
          disabled={isSql && !values.table}
          {...bind.write}
        />
      </div>
      <TimingControls schedule={schedule} values={values} bind={bind} />
      <details>
        <summary>Advanced options</summary>
        <div class="stack">
          <div class="columns">
            <TextInput
              label="Start"
              type="datetime-local"
              hint="Both are optional, and in this computer's time."
              {...bind.start}
            />
            <TextInput label="End" type="datetime-local" {...bind.end} />
          </div>
          {isSql ? (
            <TextInput
              label="Destination table partitioning field"
              hint="A new table is partitioned by its days."
              disabled={!values.table}
              {...bind.partitionBy}
            />
          ) : (
            <TransferOptions bind={bind} detects={!!schedule.params.loadbay?.detect} />
          )}
        </div>
      </details>
    </Dialog>
  );
}

function TransferSource({ bind }: { bind: Bindings<Values> }) {
  return (
    <>
      <div class="columns">
        <TextInput label="Files" placeholder="gs://bucket/export-*.csv" required {...bind.uri} />
        <Select label="File format" choices={FORMATS} {...bind.format} />
      </div>
      <Checkbox label="Also load files as they arrive" {...bind.onArrival} />
    </>
  );
}

function TransferOptions({ bind, detects }: { bind: Bindings<Values>; detects: boolean }) {
  const format = bind.format.value;
  return (
    <>
      <Checkbox label="Delete source files after transfer" {...bind.deletesSources} />
      {format === "CSV" && <CsvControls bind={bind} unset={detects ? "Detect" : "Default"} />}
      {isText(format) && <ToleranceControls bind={bind} />}
      {format === "CSV" && (
        <>
          <RepairControl {...bind.repair} />
          <TextInput
            label="Keep bad rows in"
            placeholder="gs://bucket/rejects/"
            {...bind.rejectsUri}
          />
        </>
      )}
    </>
  );
}
