import { useState } from "preact/hooks";

/** The props that tie a control to a value. */
export interface Bound<T> {
  value: T;
  onChange: (value: T) => void;
}

export type Bindings<T> = { [K in keyof T]: Bound<T[K]> };

export function bindings<T extends object>(values: T, update: (patch: object) => void) {
  const entries = Object.entries(values).map(([key, value]) => [
    key,
    { value, onChange: (changed: unknown) => update({ [key]: changed }) },
  ]);
  return Object.fromEntries(entries) as Bindings<T>;
}

export function useForm<T extends object>(initial: T) {
  const [values, setValues] = useState(initial);
  return { values, bind: bindings(values, (patch) => setValues((old) => ({ ...old, ...patch }))) };
}
