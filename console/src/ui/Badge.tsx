const TONES: Record<string, string> = {
  Succeeded: "check",
  Failed: "error",
  Running: "info",
  Pending: "warning",
};

/** The state of a job or a run. */
export const Badge = ({ state }: { state: string }) => (
  <span class={`badge tone-${TONES[state] ?? "plain"}`}>{state}</span>
);
