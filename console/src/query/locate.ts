/** The word of `text` that a message such as `Unrecognized name: x at [2:8]` points at. */
export function locate(message: string, text: string, offset = 0) {
  const [, line, column] = [...message.matchAll(/ at \[(\d+):(\d+)\]/g)].at(-1) ?? [];
  const lines = text.split("\n");
  const faulty = lines[Number(line) - 1];
  if (faulty === undefined) return undefined;
  // The server counts characters, and JavaScript halves of some.
  const before = [...faulty].slice(0, Number(column) - 1).join("");
  const start = [...lines.slice(0, Number(line) - 1), before].join("\n").length;
  const length = faulty.slice(before.length).match(/^(`[^`]*`|[\w.]+|.)/u)?.[0].length;
  // Where something is missing at the end, the character before it is marked.
  const from = offset + (length ? start : Math.max(0, text.slice(0, start).trimEnd().length - 1));
  return { from, to: from + (length ?? Math.min(1, text.length)), message };
}
