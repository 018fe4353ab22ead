import { listSchedules, type Schedule } from "../api/transfers";
import { sentence, time } from "../lib/format";
import { useResource } from "../lib/hooks";
import { scheduleLink } from "../lib/router";
import { project } from "../shell/session";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { List } from "../ui/List";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { scheduleQuery, scheduleTransfer } from "./ScheduleDialog";
import { frequencyOf, isQuery } from "./settings";

/** Paused, or else how its last run ended. */
export function ScheduleBadge({ schedule: { disabled, loadbay } }: { schedule: Schedule }) {
  const last = loadbay?.lastRun?.state ?? "Not run yet";
  return <Badge state={disabled ? "Paused" : sentence(last.toLowerCase())} />;
}

export function SchedulesPage() {
  const schedules = useResource(() => listSchedules(project.value), [project.value], {
    poll: () => 2000,
  });
  const buttons = (
    <div class="row">
      <Button kind="primary" icon="plus" onClick={() => scheduleQuery()}>
        Create scheduled query
      </Button>
      <Button icon="bucket" onClick={scheduleTransfer}>
        Create transfer
      </Button>
    </div>
  );
  return (
    <Page icon="clock" title="Schedules" actions={schedules.data?.length ? buttons : null}>
      <Loaded of={schedules}>
        {(items) =>
          items.length ? (
            <List
              headings={["Status", "Name", "Type", "Repeats", "Next run"]}
              items={items}
              cells={(it) => [
                <ScheduleBadge schedule={it} />,
                <a href={scheduleLink(it.name)}>{it.displayName}</a>,
                isQuery(it) ? "Scheduled query" : "Bucket transfer",
                frequencyOf(it) || "as files arrive",
                it.nextRunTime && time(it.nextRunTime),
              ]}
            />
          ) : (
            <Empty icon="clock" title="Nothing is scheduled" action={buttons}>
              Run a query again and again, or keep a table up with the files in a bucket.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
