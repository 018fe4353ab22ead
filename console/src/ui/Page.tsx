import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { Icon, type IconName } from "./Icon";

export type Crumb = readonly [label: string, href: string];

interface Props {
  icon: IconName;
  title: string;
  crumbs?: Crumb[];
  summary?: ComponentChildren;
  actions?: ComponentChildren;
  /** The content fills the page and scrolls by itself. */
  isFlush?: boolean;
  children: ComponentChildren;
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} – Loadbay`;
  }, [title]);
}

export function Page({ icon, title, crumbs, summary, actions, isFlush, children }: Props) {
  useTitle(title);
  return (
    <div class="page">
      <header class="page-header">
        <Icon name={icon} />
        {crumbs?.map(([label, href]) => (
          <a key={href} class="crumb" href={href}>
            {label}
          </a>
        ))}
        <h1 title={title}>{title}</h1>
        <span class="summary">{summary}</span>
        {actions}
      </header>
      <div class={isFlush ? "fill" : "scroll stack"}>{children}</div>
    </div>
  );
}
