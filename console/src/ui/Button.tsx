import type { ButtonHTMLAttributes } from "preact";
import { useAction } from "../lib/hooks";
import { Icon, type IconName } from "./Icon";
import { toastFailure } from "./Toasts";

interface Props extends Omit<ButtonHTMLAttributes<HTMLButtonElement>, "onClick"> {
  kind?: "primary" | "quiet" | "danger";
  icon?: IconName;
  /** For a button that shows only its icon. */
  label?: string;
  isBusy?: boolean;
  /** The button is busy until a returned promise settles, and reports its failure. */
  onClick?: () => unknown;
}

export function Button({ kind, icon, label, isBusy, onClick, children, ...rest }: Props) {
  const action = useAction();
  const busy = isBusy || action.isBusy;
  function click() {
    const outcome = onClick?.();
    if (outcome instanceof Promise) action.run(() => outcome.catch(toastFailure));
  }
  return (
    <button
      type="button"
      class={`button ${kind ?? ""} ${label ? "square" : ""}`}
      aria-label={label}
      title={label}
      aria-busy={busy}
      onClick={busy ? undefined : click}
      {...rest}
    >
      {busy ? <span class="spinner" /> : icon && <Icon name={icon} />}
      {children}
    </button>
  );
}
