import type { Field } from "../api/types";
import { SCALAR_TYPES, typeText } from "../lib/fields";
import type { Bound } from "../lib/form";
import { Button } from "../ui/Button";
import { Select, TextInput } from "../ui/controls";
import { useFirst } from "../ui/List";

const MODES = ["NULLABLE", "REQUIRED", "REPEATED"];

export function FieldEditor({ value: fields, onChange }: Bound<Field[]>) {
  const { first, more } = useFirst(fields, 40);
  return (
    <div class="field-editor">
      {first.map((field, at) => (
        <FieldRow
          key={at}
          position={at + 1}
          value={field}
          onChange={(changed) => onChange(fields.with(at, changed))}
          onRemove={() => onChange(fields.toSpliced(at, 1))}
        />
      ))}
      {more}
      <div class="row">
        <Button icon="plus" onClick={() => onChange([...fields, { name: "", type: "STRING" }])}>
          Add field
        </Button>
      </div>
    </div>
  );
}

/** A type with parameters or members is offered as it is. Those are edited as text. */
function FieldRow(props: Bound<Field> & { position: number; onRemove: () => void }) {
  const { value: field, onChange, position } = props;
  const { name, mode = "NULLABLE", description } = field;
  return (
    <div class="field-row">
      <TextInput
        label={`Name of field ${position}`}
        placeholder="Field name"
        isBare
        required
        value={name}
        onChange={(name) => onChange({ ...field, name })}
      />
      <Select
        label={`Type of field ${position}`}
        isBare
        choices={[...new Set([...SCALAR_TYPES, typeText(field)])]}
        value={typeText(field)}
        onChange={(type) => onChange({ name, type, mode, description })}
      />
      <Select
        label={`Mode of field ${position}`}
        isBare
        choices={MODES}
        value={mode}
        onChange={(mode) => onChange({ ...field, mode })}
      />
      <Button
        kind="quiet"
        icon="close"
        label={`Remove field ${position}`}
        onClick={props.onRemove}
      />
    </div>
  );
}
