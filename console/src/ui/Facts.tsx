import type { ComponentChildren } from "preact";

/** Labelled values. Those that are absent are left out. */
export function Facts({ title, of }: { title: string; of: Record<string, ComponentChildren> }) {
  return (
    <section>
      <h2>{title}</h2>
      <dl class="facts">
        {Object.entries(of).map(
          ([label, value]) =>
            value && (
              <div key={label}>
                <dt>{label}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
    </section>
  );
}

export const labelsText = (labels: Record<string, string> = {}) =>
  Object.entries(labels)
    .map((pair) => pair.join(":"))
    .join(", ");
