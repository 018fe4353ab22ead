import { Checkbox, Select, TextInput, TimeZoneInput } from "../ui/controls";
import { CsvControls, RepairControl, ToleranceControls } from "./CsvControls";
import { draft, draftBindings } from "./draft";
import { isText } from "./formats";
import { isExternal } from "./request";

export const WRITE_PREFERENCES = [
  ["WRITE_EMPTY", "Write if empty"],
  ["WRITE_APPEND", "Append to table"],
  ["WRITE_TRUNCATE", "Overwrite table"],
] as const;

export function AdvancedOptions() {
  const bind = draftBindings();
  const { format } = draft.value;
  const isLoad = !isExternal(draft.value);
  if (!isLoad && (format === "AVRO" || format === "ORC")) return null;
  return (
    <details>
      <summary>Advanced options</summary>
      <div class="stack">
        {isLoad && (
          <Select label="Write preference" choices={WRITE_PREFERENCES} {...bind.writeDisposition} />
        )}
        {format === "CSV" && <CsvControls bind={bind} unset="Detect" />}
        {isText(format) && <ToleranceControls bind={bind} />}
        {format === "PARQUET" && (
          <Checkbox
            label="List inference"
            hint="Lists load as REPEATED columns, not as records."
            {...bind.listInference}
          />
        )}
        {format === "CSV" && isLoad && (
          <>
            <div class="columns">
              <Select
                label="Decimal separator"
                choices={[
                  ["", "Detect"],
                  [".", "Point: 1,234.5"],
                  [",", "Comma: 1.234,5"],
                ]}
                {...bind.decimalSeparator}
              />
              <Select
                label="Date order"
                choices={[
                  ["", "Detect"],
                  ["DMY", "Day first"],
                  ["MDY", "Month first"],
                ]}
                {...bind.dateOrder}
              />
            </div>
            <div class="columns">
              <TextInput label="Date format" placeholder="DD.MM.YYYY" {...bind.dateFormat} />
              <TextInput
                label="Timestamp format"
                placeholder="DD.MM.YYYY HH24:MI"
                {...bind.timestampFormat}
              />
            </div>
            <div class="columns">
              <TimeZoneInput {...bind.timeZone} />
              <Select
                label="Source column match"
                choices={[
                  ["", "Detect"],
                  ["NAME", "Name"],
                  ["POSITION", "Position"],
                ]}
                {...bind.columnMatch}
              />
            </div>
            <RepairControl {...bind.repair} />
          </>
        )}
      </div>
    </details>
  );
}
