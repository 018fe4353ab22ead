import { useState } from "preact/hooks";
import { previewLoad } from "../api/loadbay";
import { readStart, uriOf } from "../api/storage";
import type { StoredObject } from "../api/types";
import { formatOf, isText } from "../create/formats";
import { inFormWords } from "../create/notices";
import { PreviewGrid } from "../create/PreviewGrid";
import { bytes, messageOf } from "../lib/format";
import { useResource } from "../lib/hooks";
import { project } from "../shell/session";
import { Empty, Loaded, Loading } from "../ui/states";
import { Tabs } from "../ui/Tabs";

const VIEWS = ["Rows", "Text"] as const;
const TEXT_BYTES = 50_000;

/** The top of an object: as a load would read it, or as it is written. */
export function ObjectPreview({ object }: { object: StoredObject }) {
  const format = formatOf(object.name);
  const [view, setView] = useState<(typeof VIEWS)[number]>(format ? "Rows" : "Text");
  const isPacked = /\.gz$/i.test(object.name) || (format && !isText(format));
  if (object.size === "0") return <Empty icon="file" title="This object is empty" />;
  if (isPacked) return <FirstRows uri={uriOf(object)} />;
  return (
    <>
      <Tabs names={VIEWS} value={view} onChange={setView} />
      {view === "Rows" ? <FirstRows uri={uriOf(object)} /> : <FirstText object={object} />}
    </>
  );
}

function FirstRows({ uri }: { uri: string }) {
  const load = { sourceUris: [uri], sourceFormat: formatOf(uri), autodetect: true };
  const { data, error } = useResource((signal) => previewLoad(project.value, load, { signal }), []);
  if (data) return <PreviewGrid preview={data} />;
  if (!error) return <Loading />;
  return (
    <Empty icon="file" title="Its rows cannot be shown">
      {inFormWords(messageOf(error))}
    </Empty>
  );
}

function FirstText({ object }: { object: StoredObject }) {
  const read = async (signal: AbortSignal) =>
    (await readStart(object, TEXT_BYTES, signal)).slice(0, TEXT_BYTES).text();
  return (
    <Loaded of={useResource(read, [])}>
      {(text) =>
        text.includes("\0") ? (
          <Empty icon="file" title="This is not UTF-8 text">
            Download it to open it in another program.
          </Empty>
        ) : (
          <>
            <pre class="scroll file-text">{text}</pre>
            {Number(object.size) > TEXT_BYTES && (
              <footer class="status-bar">The first {bytes(TEXT_BYTES)}.</footer>
            )}
          </>
        )
      }
    </Loaded>
  );
}
