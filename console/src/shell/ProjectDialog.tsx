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
    project.value = id.trim();
    closeDialog();
  }
  return (
    <Dialog title="Select a project" action={{ label: "Open", run: () => open(values.id) }}>
      <TextInput
        label="Project ID"
        hint="Any ID works: a project needs no creating."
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
