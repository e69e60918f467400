import { pathToFileURL } from "node:url";
import type { BrowserContextOptions, Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { type AnyResult, diff, toHtml } from "../../../src/index.js";
import { changedPieces } from "../../../src/output/report/html/changes.js";
import { useBrowser } from "../../support/browser.js";
import { useFolder } from "../../support/folder.js";
import { exploreOrders, violations } from "./exploring.js";
import { AFTER, awkward, BEFORE, manyTables, orders, people } from "./samples.js";

const folder = useFolder();

test.each([
  ["2030-01-02T05:04:05", "2030-01-02T03:04:05", "2030-01-02T0[5]:04:05"],
  ["shipped", "placed", "[shipped]"],
  ["Jonathan", "Jonathon", "Jonath[a]n"],
  ['{"a":1,"b":"x","c":3}', '{"a":2,"b":"x","c":4}', '{"a":[1],"b":"x","c":[3]}'],
  ["a 😀", "a 😁", "a [😀]"],
  ["cut", "cutlery", "cut"],
])("%s against %s is marked %s", (value, against, marked) => {
  expect(
    changedPieces(value, against)
      .map(({ text, isChanged }) => (isChanged ? `[${text}]` : text))
      .join(""),
  ).toBe(marked);
});

describe("the HTML report in Chromium", () => {
  const browser = useBrowser();
  let pages = 0;
  const open = (result: AnyResult, options?: BrowserContextOptions) =>
    browser.open(pathToFileURL(folder.write(`${pages++}.html`, toHtml(result))).href, options);
  const card = (page: Page, title: string) =>
    page.locator("section", { has: page.getByRole("heading", { name: title, exact: true }) });
  const background = (page: Page) => page.evaluate("getComputedStyle(document.body).backgroundColor");
  const overflow = (page: Page) => page.evaluate("document.documentElement.scrollWidth - innerWidth");

  test("draws the verdict and the charts with no network and no script", async () => {
    const { page, problems, requests } = await open(await people({ mode: "full" }), { javaScriptEnabled: false });
    expect(await page.locator("h1").innerText()).toMatch(/^Different 5 of 6 rows differ/);
    expect(await page.locator(".tile dt + dd").allInnerTexts()).toEqual(["1", "3", "1", "1"]);
    expect(await card(page, "Rows").getByTitle("3 rows changed").count()).toBe(2);
    const sets = card(page, "Columns that change together").locator("rect:has(title)");
    expect(await sets.allTextContents()).toEqual(["2 rows: name, city", "1 row: total"]);
    const bars = page.locator(".fill-changed rect");
    const [two, one] = await Promise.all([bars.first().boundingBox(), bars.last().boundingBox()]);
    expect(two.height / one.height).toBeCloseTo(2, 1);
    const histogram = card(page, "Distributions").locator("figure", { hasText: "total" });
    expect(await histogram.locator("g:has(> rect)").count()).toBe(2);
    expect(await card(page, "Drift alerts").innerText()).toContain("minimum");
    expect(await page.locator(".found tbody").count()).toBe(5);
    expect([problems, requests.length]).toEqual([[], 1]);
  });

  test("marks changed characters, and shows invisible ones", async () => {
    const { page } = await open(await people());
    const marks = page.locator(".found .after mark");
    expect(await marks.allTextContents()).toEqual([" ", "empty", "-41", "ZWSP", "u\u0308"]);
    expect((await marks.first().boundingBox()).width).toBeGreaterThan(4);
    expect(await card(page, "Differences").innerText()).toContain("U+0075 U+0308");
  });

  test("searches, switches its theme and unfolds by keyboard alone", async () => {
    const { page, problems } = await open(await manyTables());
    const light = await background(page);
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    expect(await background(page)).not.toBe(light);
    await page.keyboard.press("/");
    await page.keyboard.type("GRACE name");
    const table = page.locator("details", { hasText: "people" });
    expect(await table.locator(".found tbody").count()).toBe(1);
    expect(await table.getByRole("status").innerText()).toBe("1 row");
    await page.getByRole("link", { name: "same" }).press("Enter");
    expect(await page.getByText("1 row matches").isVisible()).toBe(true);
    await page.getByRole("link", { name: "Back to the list" }).last().press("Enter");
    expect(await page.locator("#tables :focus").count()).toBe(1);
    expect(problems).toEqual([]);
  });

  test("follows a dark system, prints light with its tables unfolded, and fits a phone", async () => {
    const [result, dark] = [await manyTables(), "rgb(15, 19, 26)"];
    const tables = Array(5).fill({ ...result.tables[1], dbt: { unique_id: "m", downstream: ["revenue"] } });
    const { page } = await open({ ...result, tables }, { colorScheme: "dark", viewport: { width: 375, height: 700 } });
    expect([await background(page), await page.locator("details[open]").count()]).toEqual([dark, 0]);
    await page.evaluate('dispatchEvent(new Event("beforeprint"))');
    expect([await page.locator("details[open]").count(), await overflow(page)]).toEqual([5, 0]);
    expect(await page.locator("details").first().innerText()).toContain("Downstream models: revenue");
    await page.emulateMedia({ media: "print" });
    expect(await page.evaluate("getComputedStyle(document.body).color")).toBe("rgb(27, 34, 48)");
    expect(await page.getByRole("searchbox").count()).toBe(0);
  });

  test("keeps every text as text, in the charts too", async () => {
    const { page, problems, requests } = await open(await awkward({ mode: "full" }));
    expect(await page.locator("img, u, main script:not([type]), main a, svg b, svg i").count()).toBe(0);
    expect(await page.locator(".value").allTextContents()).toContain('"><img src=x onerror=alert(1)>');
    expect(await card(page, "Rows").locator("bdi").allTextContents()).toContain("<i>old</i> *|");
    expect([problems, requests.length, await overflow(page)]).toEqual([[], 1, 0]);
  });

  test("gives each column's cause, and what the counts do not say", async () => {
    const rows = (count: number, hours: number) =>
      Array.from({ length: count }, (_, id) => ({ id, at: new Date(id * 1e8 + hours * 36e5) }));
    const { page } = await open(await diff({ sources: [rows(30, 0), rows(20, 2)], key: ["id"], maxDifferences: 1 }));
    expect(await card(page, "Changes per column").locator("tbody tr").innerText()).toMatch(
      /at\s+20\s+100%\s+right is 2 h later/,
    );
    expect(await page.locator(".remark").allInnerTexts()).toMatchObject(
      [/10 rows only in left/, /^Fails: 30 rows/].map((text) => expect.stringMatching(text)),
    );
  });

  test("searches, filters, sorts and downloads all the differences, with no network", async () => {
    await diff({ sources: orders(), key: ["id"], out: folder.path("orders.html") });
    const { page, problems, requests } = await browser.open(pathToFileURL(folder.path("orders.html")).href);
    await exploreOrders(page, browser.downloaded);
    expect([await violations(page), problems, requests.length]).toEqual([[], [], 1]);
  });

  test("keeps right-to-left text in order, before and then after", async () => {
    const result = await diff({ sources: [[{ id: 1, v: "ישן" }], [{ id: 1, v: "חדש" }]], key: ["id"] });
    result.schema.type_changed = [{ column: "v", left: "ישן", right: "חדש" }];
    const { page } = await open(result);
    for (const title of ["Differences", "Schema changes"]) {
      const [before, after] = await Promise.all(
        ["ישן", "חדש"].map((text) => card(page, title).getByText(text, { exact: true }).boundingBox()),
      );
      expect(before.x).toBeLessThan(after.x);
    }
  });

  test("marks only the odd one out of three sources", async () => {
    const { page } = await open(await diff({ sources: [BEFORE, AFTER, BEFORE], key: ["id"] }));
    const cells = await page.locator(".found .changed tr", { hasText: "total" }).locator("td").all();
    expect(await Promise.all(cells.map((cell) => cell.locator("mark").count()))).toEqual([0, 0, 0, 0, 1, 0, 0]);
  });
});
