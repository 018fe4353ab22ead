import { previewSchedule, type ScheduleSettings } from "../api/transfers";
import type { Bindings } from "../lib/form";
import { messageOf, zonedTime } from "../lib/format";
import { useResource } from "../lib/hooks";
import { project } from "../shell/session";
import { TextInput, TimeZoneInput } from "../ui/controls";
import { ON_DEMAND, timing, type Values } from "./settings";

const FREQUENCIES = [
  "every 15 minutes",
  "every 24 hours",
  "every day 03:00",
  "every monday 09:00",
  "1st,3rd monday of month 15:30",
  ON_DEMAND,
];

interface Props {
  schedule: ScheduleSettings;
  values: Values;
  bind: Bindings<Values>;
}

/** When a schedule runs, with what the server makes of that. */
export function TimingControls({ schedule, values, bind }: Props) {
  const when = timing(values, schedule);
  async function look(signal: AbortSignal) {
    const draft = { ...when, displayName: "Preview", dataSourceId: schedule.dataSourceId };
    const { nextRunTimes } = await previewSchedule(project.value, draft, signal);
    const times = nextRunTimes.map((it) => zonedTime(it, when.params.loadbay.timeZone));
    return times.length ? `Next runs: ${times.join(" · ")}` : "The clock will start no run.";
  }
  const { data, error } = useResource(look, [when], { delay: 300 });
  return (
    <>
      <div class="columns">
        <TextInput
          label="Repeat frequency"
          hint={`Such as “every monday 09:00”, “${ON_DEMAND}”, or cron.`}
          suggestions={FREQUENCIES}
          {...bind.frequency}
        />
        <TimeZoneInput {...bind.timeZone} />
      </div>
      <small role="status" class={error ? "tone-error" : "tone-info"}>
        {error ? messageOf(error) : (data ?? "Next runs: …")}
      </small>
    </>
  );
}
