import { baseName, downloadObject, getObject, type ObjectRef, uriOf } from "../api/storage";
import { startTable } from "../create/draft";
import { formatOf } from "../create/formats";
import { bytes, time } from "../lib/format";
import { useResource } from "../lib/hooks";
import { folderLink, go, link } from "../lib/router";
import { Button } from "../ui/Button";
import { Page } from "../ui/Page";
import { Loaded } from "../ui/states";
import { ObjectPreview } from "./ObjectPreview";
import { confirmObjectDeletion, crumbsTo, parentOf } from "./objects";

export function ObjectPage(object: ObjectRef) {
  const { bucket, name } = object;
  const found = useResource(() => getObject(object), []);
  const uri = uriOf(object);
  const leave = () => go(folderLink(bucket, parentOf(name)));
  const actions = (
    <>
      <Button kind="primary" icon="table" onClick={() => startTable({ uri })}>
        Load into a table
      </Button>
      {(formatOf(name) ?? "CSV") === "CSV" && (
        <Button icon="doctor" onClick={() => go(link("check", uri))}>
          Check
        </Button>
      )}
      <Button icon="download" onClick={() => downloadObject(object)}>
        Download
      </Button>
      <Button icon="trash" onClick={() => confirmObjectDeletion(object, leave)}>
        Delete
      </Button>
    </>
  );
  return (
    <Page
      icon="file"
      crumbs={crumbsTo(bucket, name)}
      title={baseName(name)}
      summary={found.data && `${bytes(found.data.size)} · ${time(found.data.updated)}`}
      actions={found.data && actions}
      isFlush
    >
      <Loaded of={found}>{(stored) => <ObjectPreview object={stored} />}</Loaded>
    </Page>
  );
}
