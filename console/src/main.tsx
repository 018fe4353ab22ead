import { render } from "preact";
import { App } from "./shell/App";

// A file that misses a drop area would otherwise take the console's place.
for (const name of ["dragover", "drop"] as const) {
  addEventListener(name, (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
}

render(<App />, document.body);
