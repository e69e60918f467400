import { all, one } from "./dom.js";
import { startExplorer } from "./explorer.js";
import { showProgress } from "./progress.js";

void showProgress();

// In a run over hundreds of tables, most stay folded and are never asked anything.
for (const explorer of all(".explorer")) {
  const folded = explorer.closest("details:not([open])");
  if (folded) folded.addEventListener("toggle", () => startExplorer(explorer), { once: true });
  else startExplorer(explorer);
}

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target instanceof HTMLInputElement) return;
  const shown = all(".explorer").filter((explorer) => !explorer.closest("details:not([open])"));
  const explorer = shown.find((other) => other.getBoundingClientRect().bottom > 0) ?? shown.at(-1);
  if (!explorer) return;
  event.preventDefault();
  one("[name=text]", explorer).focus();
});

const theme = one("#theme");
theme.hidden = false;
theme.addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
});

// A link to a folded table unfolds it.
for (const link of all<HTMLAnchorElement>('a[href^="#"]')) {
  link.addEventListener("click", (event) => {
    const target = one(link.hash);
    event.preventDefault();
    if (target instanceof HTMLDetailsElement) target.open = true;
    target.querySelector<HTMLElement>("summary, [tabindex]")?.focus({ preventScroll: true });
    target.scrollIntoView();
  });
}

let folded: HTMLDetailsElement[] = [];
addEventListener("beforeprint", () => {
  folded = all<HTMLDetailsElement>("details:not([open])").filter((details) => !details.querySelector("summary .same"));
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of folded) details.open = false;
});
