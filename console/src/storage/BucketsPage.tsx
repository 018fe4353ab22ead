import { createBucket, deleteBucket, listBuckets } from "../api/storage";
import { useForm } from "../lib/form";
import { time } from "../lib/format";
import { useResource } from "../lib/hooks";
import { folderLink, go } from "../lib/router";
import { project } from "../shell/session";
import { Button } from "../ui/Button";
import { TextInput } from "../ui/controls";
import { confirmDeletion, Dialog, openDialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { List } from "../ui/List";
import { defaultLocation, LocationInput } from "../ui/LocationInput";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { LISTING_POLL_MS } from "./objects";

export function BucketsPage() {
  const buckets = useResource(() => listBuckets(project.value), [project.value], {
    poll: () => LISTING_POLL_MS,
  });
  const remove = (name: string) =>
    confirmDeletion("bucket", `${name} will be deleted. It must be empty.`, () =>
      deleteBucket(name).then(buckets.reload),
    );
  const create = (
    <Button kind="primary" icon="plus" onClick={() => openDialog(<CreateBucketDialog />)}>
      Create bucket
    </Button>
  );
  return (
    <Page icon="bucket" title="Buckets" actions={buckets.data?.length ? create : null}>
      <Loaded of={buckets}>
        {(items) =>
          items.length ? (
            <List
              headings={["Name", "Location", "Created", ""]}
              items={items}
              cells={({ name, location, timeCreated }) => [
                <a class="row" href={folderLink(name)}>
                  <Icon name="bucket" />
                  {name}
                </a>,
                location,
                time(timeCreated),
                <Button
                  kind="quiet"
                  icon="trash"
                  label={`Delete ${name}`}
                  onClick={() => remove(name)}
                />,
              ]}
            />
          ) : (
            <Empty icon="bucket" title="No buckets in this project" action={create}>
              A bucket holds files, which you can load into tables or query where they are.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function CreateBucketDialog() {
  const { values, bind } = useForm({ name: "", location: defaultLocation() });
  async function run() {
    await createBucket(project.value, values.name.trim(), values.location);
    go(folderLink(values.name.trim()));
  }
  return (
    <Dialog title="Create a bucket" action={{ label: "Create", run }}>
      <TextInput
        label="Name"
        hint="3 to 63 lowercase letters, digits, hyphens, underscores and dots."
        required
        {...bind.name}
      />
      <LocationInput label="Location" {...bind.location} />
    </Dialog>
  );
}
