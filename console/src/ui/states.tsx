// What is shown while there is nothing to show: waiting, emptiness, and messages.

import type { ComponentChildren } from "preact";
import { messageOf } from "../lib/format";
import type { Resource } from "../lib/hooks";
import { Button } from "./Button";
import { Icon, type IconName } from "./Icon";

type Tone = "error" | "warning" | "info" | "check";

interface NoticeProps {
  tone: Tone;
  title?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Notice({ tone, title, actions, children }: NoticeProps) {
  return (
    <div class={`notice ${tone}`} role={tone === "error" ? "alert" : undefined}>
      <Icon name={tone} />
      <div>
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
        {actions && <div class="row">{actions}</div>}
      </div>
    </div>
  );
}

export const Failure = ({ error }: { error: unknown }) =>
  error ? <Notice tone="error">{messageOf(error)}</Notice> : null;

export function Empty(props: {
  icon: IconName;
  title: string;
  children?: ComponentChildren;
  action?: ComponentChildren;
}) {
  return (
    <div class="empty">
      <Icon name={props.icon} />
      <strong>{props.title}</strong>
      {props.children && <p>{props.children}</p>}
      {props.action}
    </div>
  );
}

export const Loading = () => (
  <div class="empty loading" role="progressbar" aria-label="Loading">
    <span class="spinner" />
  </div>
);

export function Loaded<T>(props: { of: Resource<T>; children: (data: T) => ComponentChildren }) {
  const { data, error, reload } = props.of;
  if (data !== undefined) return <>{props.children(data)}</>;
  if (!error) return <Loading />;
  return (
    <Empty
      icon="error"
      title="This cannot be shown"
      action={<Button onClick={reload}>Try again</Button>}
    >
      {messageOf(error)}
    </Empty>
  );
}

/** Without a `ratio` it only shows that something is going on. */
export const Progress = ({ label, ratio }: { label: string; ratio?: number }) =>
  ratio === undefined ? (
    <progress key="unknown" aria-label={label} />
  ) : (
    <progress aria-label={label} value={ratio} />
  );
