import type { Bindings, Bound } from "../lib/form";
import { Checkbox, Select, TextInput } from "../ui/controls";
import type { CsvChoices } from "./draft";

interface Props {
  bind: Bindings<CsvChoices>;
}

const ENCODINGS = ["UTF-8", "ISO-8859-1", "windows-1252", "UTF-16LE", "UTF-16BE", "Shift_JIS"];

/** `unset` says what becomes of an option that is left open. */
export function CsvControls({ bind, unset }: Props & { unset: string }) {
  return (
    <>
      <div class="columns">
        <TextInput label="Header rows to skip" placeholder={unset} {...bind.skipLeadingRows} />
        <TextInput
          label="Field delimiter"
          placeholder={unset}
          suggestions={[",", ";", "|", "tab"]}
          {...bind.fieldDelimiter}
        />
      </div>
      <div class="columns">
        <Select
          label="Quote character"
          choices={[
            ["", unset],
            ['"', "Double quote"],
            ["'", "Single quote"],
            ["none", "None"],
          ]}
          {...bind.quote}
        />
        <Select
          label="Quoted newlines"
          choices={[
            ["", unset],
            ["yes", "Allow"],
            ["no", "Refuse"],
          ]}
          {...bind.quotedNewlines}
        />
      </div>
      <div class="columns">
        <TextInput label="Null marker" placeholder="An empty field" {...bind.nullMarker} />
        <TextInput
          label="Encoding"
          placeholder={unset}
          suggestions={ENCODINGS}
          {...bind.encoding}
        />
      </div>
      <Checkbox
        label="Jagged rows"
        hint="Missing trailing fields load as NULL."
        {...bind.allowJaggedRows}
      />
    </>
  );
}

export const RepairControl = (props: Bound<boolean>) => (
  <Checkbox
    label="Repair broken rows"
    hint="Mends a row only if it can be read in one way, and reports each repair."
    {...props}
  />
);

/** The options that CSV shares with JSON. */
export function ToleranceControls({ bind }: Props) {
  return (
    <>
      <Checkbox
        label="Unknown values"
        hint="Values that have no column are dropped."
        {...bind.ignoreUnknownValues}
      />
      <TextInput label="Number of errors allowed" placeholder="0" {...bind.maxBadRecords} />
    </>
  );
}
