import type { Preview } from "../api/loadbay";
import type { Field } from "../api/types";
import { schemaText } from "../lib/fields";
import { counted } from "../lib/format";
import type { Resource } from "../lib/hooks";
import { useAction } from "../lib/hooks";
import { Button } from "../ui/Button";
import { Checkbox, TextInput } from "../ui/controls";
import { Failure, Notice } from "../ui/states";
import { draft, edit, typedFields } from "./draft";
import { FieldEditor } from "./FieldEditor";
import { isText } from "./formats";
import { usesTypedFields } from "./request";

/**
 * While Auto detect is on, the editor shows what was detected, and the first change makes that the
 * user's own schema. One that was typed before is replaced only at the user's word.
 */
export function SchemaSection({ preview }: { preview: Resource<Preview | null> }) {
  const detected = preview.data?.schema.fields ?? [];
  const form = draft.value;
  const { error, run } = useAction();
  const hasFile = form.source !== "empty";
  if (hasFile && !isText(form.format)) {
    return (
      <section class="stack">
        <h2>Schema</h2>
        <small>The source file defines the schema.</small>
      </section>
    );
  }
  const isAuto = !usesTypedFields(form);
  const hasTyped = form.text === null ? form.fields.length > 0 : form.text.trim() !== "";
  const isLocked = isAuto && hasTyped;
  const isAsText = form.text !== null;
  // Beside a typed schema a header is recognised only by its names, which the user may now change.
  const header = isAuto && preview.data?.dialect?.skipLeadingRows;
  const own = { autodetect: false, ...(header && { skipLeadingRows: `${header}` }) };
  const setFields = (fields: Field[]) =>
    edit({ ...own, fields, text: isAsText ? schemaText(fields) : null });

  function setAuto(isOn: boolean) {
    if (isOn || hasTyped) edit({ autodetect: isOn });
    else setFields(detected);
  }
  const setAsText = (isOn: boolean) =>
    run(() =>
      edit(isOn ? { text: schemaText(form.fields) } : { fields: typedFields(form), text: null }),
    );

  return (
    <section class="stack">
      <h2>Schema</h2>
      <div class="row spaced">
        {hasFile && <Checkbox label="Auto detect" value={isAuto} onChange={setAuto} />}
        <Checkbox label="Edit as text" value={isAsText} onChange={setAsText} />
      </div>
      <Failure error={error} />
      {isLocked && (
        <Notice
          tone="info"
          actions={
            <Button disabled={preview.isLoading} onClick={() => setFields(detected)}>
              Replace it with the detected one
            </Button>
          }
        >
          The schema that you typed is kept. Turn Auto detect off to go back to it.
        </Notice>
      )}
      <fieldset disabled={isLocked}>
        {isAsText ? (
          <TextInput
            label="Schema as text"
            placeholder="id:INTEGER,name:STRING,hired:DATE, or BigQuery's JSON"
            isBare
            rows={6}
            value={isAuto ? schemaText(detected) : (form.text ?? "")}
            onChange={(text) => edit({ ...own, text })}
          />
        ) : (
          <FieldEditor value={isAuto ? detected : form.fields} onChange={setFields} />
        )}
      </fieldset>
      {isAuto && !isLocked && detected.length > 0 && (
        <small>
          {counted(detected.length, "column")} in the top of the file. The load settles their types
          from every row. Change one to make this schema your own.
        </small>
      )}
    </section>
  );
}
