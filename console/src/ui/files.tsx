// The two ways to hand the console a file: a picker and a drop.

import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { bytes } from "../lib/format";
import { Button } from "./Button";
import { toast } from "./Toasts";

interface Props {
  onFiles: (files: [File, ...File[]]) => void;
  multiple?: boolean;
  children: ComponentChildren;
}

function deliver(list: FileList | null | undefined, { onFiles, multiple }: Props) {
  const [first, ...rest] = list ?? [];
  if (rest.length && !multiple) return toast("This takes one file at a time.", true);
  if (first) onFiles([first, ...rest]);
}

export function FileButton(props: Props & { kind?: "primary" }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button kind={props.kind} icon="upload" onClick={() => input.current?.click()}>
        {props.children}
      </Button>
      <input
        ref={input}
        type="file"
        hidden
        multiple={props.multiple}
        onChange={({ currentTarget }) => {
          deliver(currentTarget.files, props);
          // Otherwise choosing the same file again would not count as a change.
          currentTarget.value = "";
        }}
      />
    </>
  );
}

export function DropArea(props: Props & { hint: string }) {
  const [isOver, setIsOver] = useState(false);
  function hover(event: DragEvent) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setIsOver(true);
  }
  function drop(event: DragEvent) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setIsOver(false);
    if ([...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
      return toast("Folders cannot be dropped. Drop the files in them.", true);
    }
    deliver(event.dataTransfer.files, props);
  }
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: a file button beside it serves the keyboard
    <div
      class="fill drop-area"
      data-hint={isOver ? props.hint : undefined}
      onDragOver={hover}
      onDragLeave={() => setIsOver(false)}
      onDrop={drop}
    >
      {props.children}
    </div>
  );
}

/** A picker for one file, beside the name of the one that is chosen. */
export function FileChoice({ file, onChange }: { file?: File; onChange: (file: File) => void }) {
  return (
    <div class="row">
      <FileButton onFiles={([first]) => onChange(first)}>Select file</FileButton>
      <span class="clipped">{file?.name}</span>
      <small>{file ? bytes(file.size) : "or drop one on this page"}</small>
    </div>
  );
}
