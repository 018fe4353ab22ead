import { link, route } from "../lib/router";
import { Button } from "../ui/Button";
import { Dialog, openDialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { closeTab, openQuery, type QueryTab, tabs } from "./tabs";

/** The open queries, which stay in reach from every page of the studio. */
export function TabStrip() {
  const [section, id = ""] = route.value;
  const current = section === "query" ? id : "";
  if (tabs.value.length === 0) return null;
  function close({ id, title, text, isEdited }: QueryTab) {
    const run = () => closeTab(id, current);
    if (!isEdited || !text.trim()) return run();
    openDialog(
      <Dialog title={`Close ${title}?`} action={{ label: "Discard", isDestructive: true, run }}>
        <p>Its text has not been run, so the history does not have it.</p>
      </Dialog>,
    );
  }
  return (
    <nav class="tab-strip" aria-label="Query tabs">
      {tabs.value.map((tab) => (
        <div key={tab.id}>
          <a href={link("query", tab.id)} aria-current={tab.id === current ? "page" : undefined}>
            <Icon name="query" />
            <span class="clipped">{tab.title}</span>
          </a>
          <Button
            kind="quiet"
            icon="close"
            label={`Close ${tab.title}`}
            onClick={() => close(tab)}
          />
        </div>
      ))}
      <Button kind="quiet" icon="plus" label="New tab" onClick={() => openQuery()} />
    </nav>
  );
}
