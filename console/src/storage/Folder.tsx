import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { listObjects } from "../api/storage";
import type { StoredObject } from "../api/types";
import { bytes, time } from "../lib/format";
import { useResource } from "../lib/hooks";
import { Button } from "../ui/Button";
import { Icon } from "../ui/Icon";
import { List } from "../ui/List";
import { Loaded } from "../ui/states";
import { LISTING_POLL_MS } from "./objects";

interface Props {
  bucket: string;
  prefix: string;
  /** Lists again when it changes. */
  version?: unknown;
  /** Wraps an entry's label in a link or a button. A folder has no object. */
  open: (name: string, label: ComponentChildren, object?: StoredObject) => ComponentChildren;
  actions?: (object: StoredObject) => ComponentChildren;
  whenEmpty: ComponentChildren;
}

/** A folder's entries, a page at a time. Give it a `key` that changes with the folder. */
export function Folder({ bucket, prefix, version, open, actions, whenEmpty }: Props) {
  const [tokens, setTokens] = useState<string[]>([]);
  const list = () => listObjects(bucket, prefix, tokens.at(-1));
  const listing = useResource(list, [tokens, version], { delay: 0, poll: () => LISTING_POLL_MS });
  const label = (name: string, object?: StoredObject) => (
    <span class="row">
      <Icon name={object ? "file" : "folder"} />
      {name.slice(prefix.length)}
    </span>
  );
  return (
    <Loaded of={listing}>
      {({ prefixes = [], items = [], nextPageToken }) => {
        const entries: { name: string; object?: StoredObject }[] = [
          ...prefixes.map((name) => ({ name })),
          ...items.filter((it) => it.name !== prefix).map((it) => ({ name: it.name, object: it })),
        ];
        if (entries.length + tokens.length === 0) return whenEmpty;
        return (
          <>
            <List
              headings={["Name", "Size", "Last modified", ""]}
              items={entries}
              cells={({ name, object }) => [
                open(name, label(name, object), object),
                object && bytes(object.size),
                object && time(object.updated),
                object && actions?.(object),
              ]}
            />
            <div class="row end">
              {tokens.length > 0 && (
                <Button onClick={() => setTokens(tokens.slice(0, -1))}>Previous page</Button>
              )}
              {nextPageToken && (
                <Button onClick={() => setTokens([...tokens, nextPageToken])}>Next page</Button>
              )}
            </div>
          </>
        );
      }}
    </Loaded>
  );
}
