import {
  baseName,
  downloadObject,
  findObject,
  getBucket,
  uploadObject,
  uriOf,
} from "../api/storage";
import type { StoredObject } from "../api/types";
import { startTable } from "../create/draft";
import { useForm } from "../lib/form";
import { useResource } from "../lib/hooks";
import { folderLink, go, objectLink } from "../lib/router";
import { Button } from "../ui/Button";
import { TextInput } from "../ui/controls";
import { Dialog, openDialog } from "../ui/Dialog";
import { DropArea, FileButton } from "../ui/files";
import { Page } from "../ui/Page";
import { Empty } from "../ui/states";
import { Folder } from "./Folder";
import { confirmObjectDeletion, crumbsTo, objectChanges, parentOf } from "./objects";
import { upload } from "./uploadQueue";

interface Props {
  bucket: string;
  prefix: string;
}

export function FolderPage({ bucket, prefix }: Props) {
  const location = useResource(() => getBucket(bucket), [bucket]).data?.location;
  function onFiles(files: File[]) {
    for (const file of files) upload({ bucket, name: prefix + file.name }, file);
  }
  const actions = (
    <>
      <FileButton kind="primary" multiple onFiles={onFiles}>
        Upload files
      </FileButton>
      <Button
        icon="folder"
        onClick={() => openDialog(<FolderDialog bucket={bucket} prefix={prefix} />)}
      >
        Create folder
      </Button>
    </>
  );
  return (
    <DropArea hint={`Drop to upload to gs://${bucket}/${prefix}`} multiple onFiles={onFiles}>
      <Page
        icon="bucket"
        crumbs={crumbsTo(bucket, prefix)}
        title={baseName(prefix) || bucket}
        summary={location}
        actions={location && actions}
      >
        <Folder
          key={`${bucket}/${prefix}`}
          bucket={bucket}
          prefix={prefix}
          version={objectChanges.value}
          open={(name, label, object) => (
            <a href={(object ? objectLink : folderLink)(bucket, name)}>{label}</a>
          )}
          actions={(object) => <ObjectButtons object={object} />}
          whenEmpty={<EmptyFolder bucket={bucket} prefix={prefix} />}
        />
      </Page>
    </DropArea>
  );
}

function EmptyFolder({ bucket, prefix }: Props) {
  const remove = () =>
    confirmObjectDeletion({ bucket, name: prefix }, () => go(folderLink(bucket, parentOf(prefix))));
  return (
    <Empty
      icon="upload"
      title="Nothing here yet"
      action={prefix && <Button onClick={remove}>Delete this folder</Button>}
    >
      Drop files of any size on this page, or choose Upload files.
    </Empty>
  );
}

function ObjectButtons({ object }: { object: StoredObject }) {
  return (
    <>
      <Button kind="quiet" icon="table" onClick={() => startTable({ uri: uriOf(object) })}>
        Load into a table
      </Button>
      <Button
        kind="quiet"
        icon="download"
        label="Download"
        onClick={() => downloadObject(object)}
      />
      <Button
        kind="quiet"
        icon="trash"
        label="Delete"
        onClick={() => confirmObjectDeletion(object)}
      />
    </>
  );
}

/** As at Google, a folder is kept in being by an empty object with its name. */
function FolderDialog({ bucket, prefix }: Props) {
  const { values, bind } = useForm({ name: "" });
  async function run() {
    const name = `${prefix}${values.name.replace(/\/$/, "")}/`;
    if (!(await findObject({ bucket, name })))
      await uploadObject({ bucket, name }, new Blob(), "0", {});
    go(folderLink(bucket, name));
  }
  return (
    <Dialog title="Create folder" action={{ label: "Create", run }}>
      <TextInput label="Name" required {...bind.name} />
    </Dialog>
  );
}
