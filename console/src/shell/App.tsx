import { useEffect } from "preact/hooks";
import { mustSignIn } from "../api/http";
import { Explorer } from "../explorer/Explorer";
import { useResource } from "../lib/hooks";
import { route } from "../lib/router";
import { TabStrip } from "../query/TabStrip";
import { Uploads } from "../storage/Uploads";
import { DialogOutlet } from "../ui/Dialog";
import { Loaded } from "../ui/states";
import { Toasts } from "../ui/Toasts";
import { pageFor } from "./pages";
import { SignIn } from "./SignIn";
import { openSession, session } from "./session";
import { TopBar } from "./TopBar";

export function App() {
  const opened = useResource(openSession, []);
  // A link that has led to another page is gone, and the keyboard's place with it.
  useEffect(() => {
    if (document.activeElement === document.body) document.querySelector("main")?.focus();
  }, [route.value]);
  if (mustSignIn.value) return <SignIn />;
  if (!session.value) return <Loaded of={opened}>{() => null}</Loaded>;
  const { section, hasExplorer, content } = pageFor(route.value);
  return (
    <>
      <TopBar section={section} />
      <div class="workspace">
        {hasExplorer && <Explorer />}
        <main class="fill" tabIndex={-1}>
          {hasExplorer && <TabStrip />}
          {content}
        </main>
      </div>
      <Uploads />
      <DialogOutlet />
      <Toasts />
    </>
  );
}
