import { number } from "../../../../model/words.js";
import type { Embedded } from "../../explorer/entry.js";
import { PAGE_SIZES, parseQuery } from "../../explorer/query.js";
import { rowsHtml, statusOf } from "../../explorer/rows.js";
import { html } from "../markup.js";
import { all, one } from "./dom.js";
import { supplierOf } from "./supply.js";

const FILTERS = ["text", "kind", "column", "cause"];

/** Brings one comparison's explorer to life. */
export function startExplorer(root: HTMLElement): void {
  const embedded: Embedded = JSON.parse(one("script", root).textContent ?? "");
  const supplier = supplierOf(embedded);
  const fields = all<HTMLInputElement | HTMLSelectElement>("select, input[name=text]", root);
  const filters = fields.filter(({ name }) => FILTERS.includes(name));
  const button = (name: string) => one<HTMLButtonElement>(`button[name=${name}]`, root);
  const [status, found, pager] = [one("[role=status]", root), one(".found", root), one(".pager", root)];
  const pageField = one<HTMLInputElement>("[name=page]", root);
  let [page, pages] = [1, 1];

  function asked(): URLSearchParams {
    const values = new URLSearchParams(fields.map(({ name, value }) => [name, value]));
    values.set("offset", String((page - 1) * Number(values.get("size"))));
    return values;
  }

  async function draw(values: URLSearchParams): Promise<void> {
    const query = parseQuery(embedded.table, values);
    const answer = await supplier.page(values);
    pages = Math.max(1, Math.ceil(answer.total / query.size));
    found.innerHTML = html`${rowsHtml(embedded.table, query, answer)}`.source;
    status.textContent = statusOf(query, answer);
    pager.hidden = answer.total <= PAGE_SIZES[0];
    Object.assign(pageField, { value: page, max: pages });
    one("[name=page] + span", root).textContent = `of ${number(pages)}`;
    // A disabled button would lose the keyboard's focus.
    button("previous").ariaDisabled = String(page === 1);
    button("next").ariaDisabled = String(page === pages);
    button("download").hidden = answer.total === 0;
  }

  /** One question is out at a time. What is typed meanwhile is asked next. */
  async function refresh(): Promise<void> {
    button("clear").hidden = filters.every(({ value }) => value === "");
    if (root.ariaBusy === "true") return;
    root.ariaBusy = "true";
    try {
      for (let drawn = ""; drawn !== String(asked()); ) {
        drawn = String(asked());
        await draw(asked());
      }
    } catch (error) {
      // Rows of an earlier question must not pass for the answer to this one.
      found.replaceChildren();
      status.textContent = (error as Error).message;
    }
    root.ariaBusy = "false";
  }

  function goTo(wanted: number): void {
    root.classList.add("asked");
    page = Math.max(1, Math.min(pages, Math.floor(wanted) || 1));
    void refresh().then(() => {
      if (status.getBoundingClientRect().top < 0) status.scrollIntoView();
    });
  }

  /** Sets one filter in the place of all, or none. */
  function filterBy(name?: string, value = ""): void {
    for (const field of filters) field.value = field.name === name ? value : "";
    goTo(1);
  }

  for (const field of fields) field.addEventListener(field.name === "text" ? "input" : "change", () => goTo(1));
  pageField.addEventListener("change", () => goTo(pageField.valueAsNumber));
  button("previous").addEventListener("click", () => goTo(page - 1));
  button("next").addEventListener("click", () => goTo(page + 1));
  button("clear").addEventListener("click", () => {
    filterBy();
    fields[0]?.focus();
  });
  button("download").addEventListener("click", () => {
    const download = `${embedded.table.name ?? "datadiff"}-differences.csv`;
    Object.assign(document.createElement("a"), { href: supplier.download(asked()), download }).click();
  });

  const comparison = root.closest(".comparison") ?? root;
  comparison.classList.add("explorable");
  for (const mark of all("button[data-filter]", comparison)) mark.removeAttribute("disabled");
  comparison.addEventListener("click", ({ target }) => {
    const [name, value] = (target as Element).closest("[data-filter]")?.getAttribute("data-filter")?.split("=") ?? [];
    if (!name) return;
    filterBy(name, value);
    root.closest("section")?.scrollIntoView();
    filters.find((field) => field.name === name)?.focus({ preventScroll: true });
  });

  one(".controls", root).hidden = false;
  void refresh();
}
