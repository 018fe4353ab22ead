// Which page each address shows.

import type { VNode } from "preact";
import { CheckPage } from "../check/CheckPage";
import { CreateTablePage } from "../create/CreateTablePage";
import { DatasetPage } from "../explorer/DatasetPage";
import { JobPage } from "../jobs/JobPage";
import { JobsPage } from "../jobs/JobsPage";
import { QueryPage } from "../query/QueryPage";
import { SchedulePage } from "../schedules/SchedulePage";
import { SchedulesPage } from "../schedules/SchedulesPage";
import { BucketsPage } from "../storage/BucketsPage";
import { FolderPage } from "../storage/FolderPage";
import { ObjectPage } from "../storage/ObjectPage";
import { TablePage } from "../table/TablePage";
import { Empty } from "../ui/states";
import { HomePage } from "./HomePage";

interface Placed {
  /** The first segment of the address that the top bar marks as current. */
  section: string;
  hasExplorer?: boolean;
  content: VNode;
}

const inStudio = (content: VNode): Placed => ({ section: "", hasExplorer: true, content });

export function pageFor([section = "", ...rest]: string[]): Placed {
  const [first = "", second = "", third = "", fourth] = rest;
  const key = rest.slice(0, 3).join("/");
  const dataset = { projectId: first, datasetId: second };
  switch (section) {
    case "":
      return inStudio(<HomePage />);
    case "query":
      return inStudio(<QueryPage id={first} />);
    case "dataset":
      return inStudio(<DatasetPage key={key} dataset={dataset} />);
    case "table":
      return inStudio(<TablePage key={key} table={{ ...dataset, tableId: third }} tab={fourth} />);
    case "create-table":
      return { section: "", content: <CreateTablePage /> };
    case "storage": {
      const prefix = rest.slice(1).join("/");
      const content = first ? <FolderPage bucket={first} prefix={prefix} /> : <BucketsPage />;
      return { section, content };
    }
    case "object":
      return { section: "storage", content: <ObjectPage key={key} bucket={first} name={second} /> };
    case "jobs": {
      const job = { projectId: first, jobId: second };
      return { section, content: second ? <JobPage key={key} job={job} /> : <JobsPage /> };
    }
    case "schedules": {
      const name = rest.join("/");
      return {
        section,
        content: name ? <SchedulePage key={name} name={name} /> : <SchedulesPage />,
      };
    }
    case "check":
      return { section, content: <CheckPage key={key} uri={first} /> };
    default:
      return { section, content: <Empty icon="error" title="There is no page at this address" /> };
  }
}
