import type { Bound } from "../lib/form";
import { session } from "../shell/session";
import { Select, TextInput } from "./controls";

const COMMON = `US EU us-central1 us-east1 us-west1 europe-west1 europe-west2 europe-west3
  europe-west4 asia-east1 asia-northeast1 asia-south1 australia-southeast1`.split(/\s+/);

export const defaultLocation = () => session.value?.allowedLocations[0] ?? "US";

/** An optional one stands for the default while it is empty. */
export function LocationInput(props: Bound<string> & { label: string; isOptional?: boolean }) {
  const allowed = session.value?.allowedLocations ?? [];
  if (allowed.length)
    return <Select {...props} value={props.value || defaultLocation()} choices={allowed} />;
  const hint = "US, EU or a region such as us-central1. It cannot be changed later.";
  return (
    <TextInput
      {...props}
      required={!props.isOptional}
      placeholder={defaultLocation()}
      suggestions={COMMON}
      hint={hint}
    />
  );
}
