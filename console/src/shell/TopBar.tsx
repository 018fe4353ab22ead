import { link } from "../lib/router";
import { Button } from "../ui/Button";
import { openDialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { ProjectDialog } from "./ProjectDialog";
import { project, session, signOut } from "./session";
import { toggleTheme } from "./theme";

const SECTIONS = [
  ["", "Studio", "query"],
  ["storage", "Cloud Storage", "bucket"],
  ["jobs", "Jobs", "jobs"],
  ["schedules", "Schedules", "clock"],
  ["check", "File check", "doctor"],
] as const;

export const Brand = () => (
  <span class="brand">
    <img src="/icon.svg" alt="" />
    Loadbay
  </span>
);

export function TopBar({ section }: { section: string }) {
  const caller = session.value?.caller;
  return (
    <header class="top-bar">
      <button type="button" class="skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to the page
      </button>
      <Brand />
      <nav aria-label="Sections">
        {SECTIONS.map(([name, label, icon]) => (
          <a key={name} href={link(name)} aria-current={name === section ? "page" : undefined}>
            <Icon name={icon} />
            {label}
          </a>
        ))}
      </nav>
      <Button kind="quiet" onClick={() => openDialog(<ProjectDialog />)}>
        <small>Project</small> {project.value}
      </Button>
      <Button
        kind="quiet"
        icon="theme"
        label="Switch between light and dark"
        onClick={toggleTheme}
      />
      {caller && (
        <Button kind="quiet" icon="signOut" onClick={signOut}>
          Sign out {caller}
        </Button>
      )}
    </header>
  );
}
