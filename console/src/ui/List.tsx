import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { number } from "../lib/format";
import { Button } from "./Button";

/** The first of `items`, and a button that shows more of them. */
export function useFirst<T>(items: readonly T[], count = 100) {
  const [limit, setLimit] = useState(count);
  const more = items.length > limit && (
    <div class="row more">
      <Button onClick={() => setLimit(limit * 3)}>Show more</Button>
      <small>
        {number(limit)} of {number(items.length)}
      </small>
    </div>
  );
  return { first: items.slice(0, limit), more };
}

interface Props<T> {
  headings: string[];
  items: readonly T[];
  cells: (item: T) => ComponentChildren[];
}

/** A plain table of things. An empty heading marks a column of buttons. */
export function List<T>({ headings, items, cells }: Props<T>) {
  const { first, more } = useFirst(items);
  return (
    <div class="list">
      <table>
        <thead>
          <tr>
            {headings.map((heading) => (
              <th key={heading}>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {first.map((item) => (
            <tr>
              {cells(item).map((cell, index) => (
                <td key={headings[index]} class={headings[index] ? "" : "buttons"}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </div>
  );
}
