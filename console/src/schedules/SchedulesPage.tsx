import { listSchedules, type Schedule } from "../api/transfers";
import { sentence, zonedTime } from "../lib/format";
import { useResource } from "../lib/hooks";
import { scheduleLink } from "../lib/router";
import { project } from "../shell/session";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { List } from "../ui/List";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { scheduleQuery, scheduleTransfer } from "./ScheduleDialog";
import { isQuery, repeatsText } from "./settings";

/** Paused, or else the state of its latest run. */
export function ScheduleBadge({ schedule: { disabled, state } }: { schedule: Schedule }) {
  const last = state ?? "Not run yet";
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
              items={items.toSorted((a, b) => a.displayName.localeCompare(b.displayName))}
              cells={(it) => [
                <ScheduleBadge schedule={it} />,
                <a href={scheduleLink(it.name)}>{it.displayName}</a>,
                isQuery(it) ? "Scheduled query" : "Bucket transfer",
                repeatsText(it),
                it.nextRunTime && zonedTime(it.nextRunTime, it.params.loadbay?.timeZone),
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
