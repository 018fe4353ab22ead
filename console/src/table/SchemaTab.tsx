import { useState } from "preact/hooks";
import type { Field } from "../api/types";
import { schemaText, typeText } from "../lib/fields";
import { Button } from "../ui/Button";
import { copy } from "../ui/Code";
import { TextInput } from "../ui/controls";
import { List } from "../ui/List";
import { Empty } from "../ui/states";

/** Each member of a record follows it, under its whole path. */
const flattened = (fields: Field[], prefix = ""): Field[] =>
  fields.flatMap((field) => [
    { ...field, name: prefix + field.name },
    ...flattened(field.fields ?? [], `${prefix}${field.name}.`),
  ]);

function FieldList({ fields, filter = "" }: { fields: Field[]; filter?: string }) {
  return (
    <List
      headings={["Field name", "Type", "Mode", "Description"]}
      items={flattened(fields).filter((it) => it.name.toLowerCase().includes(filter.toLowerCase()))}
      cells={(field) => [
        <code>{field.name}</code>,
        typeText(field),
        field.mode ?? "NULLABLE",
        field.description,
      ]}
    />
  );
}

export function SchemaTab({ fields }: { fields: Field[] }) {
  const [filter, setFilter] = useState("");
  if (fields.length === 0) return <Empty icon="table" title="This table has no columns yet" />;
  return (
    <div class="scroll stack">
      <div class="row between">
        <TextInput
          label="Filter fields"
          placeholder="Filter fields"
          type="search"
          isBare
          value={filter}
          onChange={setFilter}
        />
        <Button icon="copy" onClick={() => copy(schemaText(fields, ","))}>
          Copy as text
        </Button>
      </div>
      <FieldList fields={fields} filter={filter} />
    </div>
  );
}
