import { signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "../lib/hooks";
import { Button } from "./Button";
import { Failure } from "./states";

const current = signal<VNode | undefined>(undefined);

export function openDialog(dialog: VNode) {
  current.value = dialog;
}

export function closeDialog() {
  current.value = undefined;
}
addEventListener("hashchange", closeDialog);

export const DialogOutlet = () => current.value ?? null;

interface Props {
  title: string;
  isWide?: boolean;
  /** The main button. The dialog closes once `run` succeeds, and otherwise shows why not. */
  action?: { label: string; isDestructive?: boolean; run: () => unknown };
  children: ComponentChildren;
}

export function Dialog({ title, isWide, action, children }: Props) {
  const ref = useRef<HTMLDialogElement>(null);
  const { isBusy, error, run } = useAction();
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    ref.current?.showModal();
    return () => queueMicrotask(() => opener?.focus());
  }, []);
  function submit(event: Event) {
    event.preventDefault();
    run(async () => {
      await action?.run();
      closeDialog();
    });
  }
  return (
    <dialog ref={ref} class={isWide ? "wide" : ""} aria-label={title} onClose={closeDialog}>
      <form onSubmit={submit}>
        <h2>{title}</h2>
        <div class="stack dialog-body">{children}</div>
        <Failure error={error} />
        <footer class="row end">
          <Button onClick={closeDialog}>{action ? "Cancel" : "Close"}</Button>
          {action && (
            <Button
              type="submit"
              kind={action.isDestructive ? "danger" : "primary"}
              isBusy={isBusy}
            >
              {action.label}
            </Button>
          )}
        </footer>
      </form>
    </dialog>
  );
}

export function confirmDeletion(kind: string, warning: string, run: () => unknown) {
  openDialog(
    <Dialog title={`Delete ${kind}?`} action={{ label: "Delete", isDestructive: true, run }}>
      <p>{warning}</p>
    </Dialog>,
  );
}
