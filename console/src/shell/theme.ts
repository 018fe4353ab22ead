import { effect } from "@preact/signals";
import { persisted } from "../lib/persisted";

/** Empty follows the system. */
const theme = persisted<"" | "light" | "dark">(localStorage, "theme", "");

effect(() => {
  document.documentElement.style.colorScheme = theme.value;
});

export function toggleTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (theme.value || system) === "dark" ? "light" : "dark";
  theme.value = next === system ? "" : next;
}
