import { listProjects } from "../api/bigquery";
import { useForm } from "../lib/form";
import { useResource } from "../lib/hooks";
import { Button } from "../ui/Button";
import { TextInput } from "../ui/controls";
import { closeDialog, Dialog } from "../ui/Dialog";
import { project } from "./session";

export function ProjectDialog() {
  const { data: known = [] } = useResource(listProjects, []);
  const { values, bind } = useForm({ id: project.value });
  function open(id: string) {
    if (!/^[\w.:-]+$/.test(id))
      throw new Error("An ID has letters, digits, dashes and underscores.");
    project.value = id;
    closeDialog();
  }
  return (
    <Dialog title="Select a project" action={{ label: "Open", run: () => open(values.id.trim()) }}>
      <TextInput
        label="Project ID"
        hint="A project needs no creating: a new ID starts one."
        required
        {...bind.id}
      />
      <div class="row wrap">
        {known.map((id) => (
          <Button key={id} onClick={() => open(id)}>
            {id}
          </Button>
        ))}
      </div>
    </Dialog>
  );
}
