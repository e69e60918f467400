import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { FrameLocator, Page } from "playwright-core";
import { expect } from "vitest";

/** Looks into the differences of `orders()` as a user would, in a page or in a frame of it. */
export async function exploreOrders(report: Page | FrameLocator, downloaded: () => string[]): Promise<void> {
  const status = report.locator(".explorer [role=status]");
  const shows = (text: string) => expect.poll(() => status.textContent(), { interval: 10 }).toBe(text);
  const keys = () => report.locator(".found tbody tr:first-child td:nth-child(2)").allTextContents();
  const button = (name: string) => report.getByRole("button", { name, exact: true });
  const choose = (name: string, label: string) => report.locator(`select[name=${name}]`).selectOption({ label });

  await shows("1–25 of 144 rows");
  await button("Next").click();
  await shows("26–50 of 144 rows");
  await report.getByRole("searchbox").fill("TROMSØ");
  await shows("1 row");
  expect(await keys()).toEqual(["299"]);
  await report.getByRole("searchbox").fill("285");
  await choose("match", "Exact key: id");
  await expect.poll(keys).toEqual(["285"]);
  await report.getByRole("searchbox").fill("28");
  await shows("No row matches.");

  await button("only white space at the ends differs").click();
  await shows("6 rows");
  const before = downloaded().length;
  await button("Download as CSV").click();
  const file = /^kind,id,column,left,right\n(changed,.*\n){7}changed,250,name,Buyer y,"Buyer y "\n$/;
  await expect.poll(downloaded).toEqual(Array(before + 1).fill(expect.stringMatching(file)));

  await report.locator("rect[data-filter]", { hasText: "name, amount" }).click();
  await shows("20 rows");
  await report.locator(".meter").first().click();
  await shows("1–25 of 100 rows");
  await choose("sort", "Largest change");
  await expect.poll(async () => (await keys())[0]).toBe("201");
  await button("Clear filters").click();
  await choose("kind", "Removed: only in left");
  await shows("2 rows");
  expect(await keys()).toEqual(["11", "13"]);
}

/** What axe finds wrong, as its rules and the elements that break them. */
export async function violations(page: Page): Promise<string[]> {
  await page.evaluate(readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8"));
  const found = await page.evaluate("axe.run().then(({ violations }) => violations)");
  return found.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 120)}`));
}
