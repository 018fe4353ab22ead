import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import type { Bound } from "../lib/form";

interface Labelled {
  label: string;
  hint?: ComponentChildren;
  /** Keeps the label for screen readers alone. */
  isBare?: boolean;
  disabled?: boolean;
}

function Control(props: Labelled & { children: (id: string) => ComponentChildren }) {
  const id = useId();
  return (
    <div class="control">
      <label for={id} class={props.isBare ? "unseen" : ""}>
        {props.label}
      </label>
      {props.children(id)}
      {props.hint && <small>{props.hint}</small>}
    </div>
  );
}

interface TextProps extends Labelled, Bound<string> {
  type?: "text" | "search" | "password" | "number" | "datetime-local";
  placeholder?: string;
  required?: boolean;
  autofocus?: boolean;
  suggestions?: readonly string[];
  /** Makes it a text area. */
  rows?: number;
}

export function TextInput(props: TextProps) {
  const { value, placeholder, required, autofocus, disabled, suggestions, rows } = props;
  const shared = { value, placeholder, required, autofocus, disabled, spellcheck: false };
  const onInput = (event: { currentTarget: { value: string } }) =>
    props.onChange(event.currentTarget.value);
  const kind = props.type === "number" ? { inputMode: "numeric", pattern: "-?[0-9]+" } : {};
  return (
    <Control {...props}>
      {(id) =>
        rows ? (
          <textarea id={id} rows={rows} onInput={onInput} {...shared} />
        ) : (
          <>
            <input
              id={id}
              type={(props.type === "number" ? undefined : props.type) as "text"}
              list={suggestions && `${id}-list`}
              autocomplete="off"
              onInput={onInput}
              {...shared}
              {...kind}
            />
            {suggestions && (
              <datalist id={`${id}-list`}>
                {suggestions.map((it) => (
                  <option key={it} value={it} />
                ))}
              </datalist>
            )}
          </>
        )
      }
    </Control>
  );
}

const TIME_ZONES = Intl.supportedValuesOf("timeZone");

export const TimeZoneInput = (props: Bound<string>) => (
  <TextInput label="Time zone" placeholder="UTC" suggestions={TIME_ZONES} {...props} />
);

type Choice<T> = T | readonly [value: T, label: string];

const spelled = <T extends string>(it: Choice<T>) =>
  typeof it === "string" ? ([it, it] as const) : it;

export function Select<T extends string>(
  props: Labelled & Bound<T> & { choices: readonly Choice<NoInfer<T>>[] },
) {
  return (
    <Control {...props}>
      {(id) => (
        <select
          id={id}
          value={props.value}
          disabled={props.disabled}
          onChange={(event) => props.onChange(event.currentTarget.value as T)}
        >
          {props.choices.map(spelled).map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      )}
    </Control>
  );
}

export function Checkbox({ label, hint, value, onChange }: Labelled & Bound<boolean>) {
  return (
    <div class="checkbox">
      <label>
        <input
          type="checkbox"
          checked={value}
          onChange={(event) => onChange(event.currentTarget.checked)}
        />
        {label}
      </label>
      {hint && <small>{hint}</small>}
    </div>
  );
}
