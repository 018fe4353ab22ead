import type { ComponentChildren } from "preact";
import type { Bound } from "../lib/form";

interface Props<T> extends Bound<T> {
  names: readonly T[];
  /** Shown at the end of the bar. */
  children?: ComponentChildren;
}

export function Tabs<T extends string>({ names, value, onChange, children }: Props<T>) {
  function move(event: KeyboardEvent, from: number) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const tabs = (event.currentTarget as Element).parentElement?.querySelectorAll("button");
    const next = tabs?.[(from + step + names.length) % names.length];
    next?.focus();
    next?.click();
  }
  return (
    <div class="tabs">
      <div role="tablist">
        {names.map((name, index) => (
          <button
            key={name}
            type="button"
            role="tab"
            aria-selected={name === value}
            tabIndex={name === value ? 0 : -1}
            onClick={() => onChange(name)}
            onKeyDown={(event) => move(event, index)}
          >
            {name}
          </button>
        ))}
      </div>
      {children}
    </div>
  );
}
