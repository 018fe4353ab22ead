import type { LoadConfig } from "../api/types";
import { WRITE_PREFERENCES } from "../create/AdvancedOptions";
import { typeText } from "../lib/fields";
import { arrangementFacts, optionFacts } from "../table/facts";
import { Facts } from "../ui/Facts";

export function LoadSettings({ load }: { load: LoadConfig }) {
  const { writeDisposition = "WRITE_APPEND", schema } = load;
  const preference = WRITE_PREFERENCES.find(([value]) => value === writeDisposition)?.[1];
  return (
    <Facts
      title="Settings"
      of={{
        ...optionFacts(load),
        ...arrangementFacts(load),
        "Write preference": preference ?? writeDisposition,
        "Repair broken rows": load.loadbay?.repair && "Yes",
        Schema: schema?.fields.map((field) => `${field.name} ${typeText(field)}`).join(", "),
      }}
    />
  );
}
