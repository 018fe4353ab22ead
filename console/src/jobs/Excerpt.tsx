import type { RowError } from "../api/types";
import { number } from "../lib/format";
import { splitExcerpt } from "./faults";

/** A line of a file with its fault marked, beside what is wrong with it. */
export function Excerpt({ place, message }: { place: RowError; message: string }) {
  const [before, fault, after] = splitExcerpt(place.excerpt);
  return (
    <li class="excerpt">
      <span class="line" title={place.file}>
        Line {number(place.line)}
      </span>
      <pre>
        {before}
        <mark>{fault}</mark>
        {after}
      </pre>
      <span>{message}</span>
    </li>
  );
}
