import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { listBuckets, type ObjectRef, uriOf } from "../api/storage";
import type { Bound } from "../lib/form";
import { useResource } from "../lib/hooks";
import { project } from "../shell/session";
import { Button } from "../ui/Button";
import { TextInput } from "../ui/controls";
import { closeDialog, Dialog, openDialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { List } from "../ui/List";
import { Empty, Loaded } from "../ui/states";
import { Folder } from "./Folder";
import { parentOf } from "./objects";

/** BigQuery's console takes a URI without its scheme too. */
export const withScheme = (uri: string) => (uri.includes("://") ? uri : `gs://${uri}`);

export function UriInput(props: Bound<string>) {
  return (
    <div class="row bottom">
      <TextInput
        label="Select file from bucket or use a URI pattern"
        placeholder="gs://bucket/folder/sales-*.csv"
        required
        {...props}
      />
      <Button onClick={() => openDialog(<BrowseDialog onChoose={props.onChange} />)}>Browse</Button>
    </div>
  );
}

const choice = (label: ComponentChildren, onClick: () => void) => (
  <button type="button" class="link row" onClick={onClick}>
    {label}
  </button>
);

function BrowseDialog({ onChoose }: { onChoose: (uri: string) => void }) {
  const [folder, setFolder] = useState<ObjectRef>();
  if (!folder) {
    return (
      <Dialog title="Choose a file" isWide>
        <Buckets onOpen={(bucket) => setFolder({ bucket, name: "" })} />
      </Dialog>
    );
  }
  const { bucket, name: prefix } = folder;
  function choose(name: string) {
    onChoose(uriOf({ bucket, name }));
    closeDialog();
  }
  return (
    <Dialog title="Choose a file" isWide>
      <div class="row">
        <Button onClick={() => setFolder(prefix ? { bucket, name: parentOf(prefix) } : undefined)}>
          Up
        </Button>
        <code>{uriOf(folder)}</code>
      </div>
      <Folder
        key={prefix}
        bucket={bucket}
        prefix={prefix}
        open={(name, label, object) =>
          choice(label, () => (object ? choose(name) : setFolder({ bucket, name })))
        }
        whenEmpty={<Empty icon="folder" title="Nothing here" />}
      />
    </Dialog>
  );
}

function Buckets({ onOpen }: { onOpen: (bucket: string) => void }) {
  const buckets = useResource(() => listBuckets(project.value), []);
  const label = (name: string) => (
    <>
      <Icon name="bucket" />
      {name}
    </>
  );
  return (
    <Loaded of={buckets}>
      {(items) =>
        items.length ? (
          <List
            headings={["Bucket", "Location"]}
            items={items}
            cells={({ name, location }) => [choice(label(name), () => onOpen(name)), location]}
          />
        ) : (
          <Empty icon="bucket" title="No buckets in this project">
            Create one under Cloud Storage, or upload the file directly.
          </Empty>
        )
      }
    </Loaded>
  );
}
