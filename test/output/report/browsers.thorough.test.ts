import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { diff } from "../../../src/index.js";
import { button, ownUi, source } from "../../frontends/ui/support.js";
import { launchChromium, launchFirefox, useBrowser } from "../../support/browser.js";
import { useFolder } from "../../support/folder.js";
import { exploreOrders, violations } from "./exploring.js";
import { manyTables, orders } from "./samples.js";

const folder = useFolder();
const out = folder.path("report.html");
const address = pathToFileURL(out).href;
const EVERYTHING = { key: ["id"], mode: "full", by: ["city"], totals: ["amount"], sanityCheck: true, out } as const;

describe.each(Object.entries({ Chromium: launchChromium, Firefox: launchFirefox }))("in %s", (name, launch) => {
  const browser = useBrowser(launch);

  test("a saved report is explored on a phone, where its tables scroll", async () => {
    await diff({ sources: orders(), ...EVERYTHING });
    const { page, problems } = await browser.open(address, { viewport: { width: 390, height: 800 } });
    await exploreOrders(page, browser.downloaded);
    expect(await page.evaluate("document.documentElement.scrollWidth - innerWidth")).toBeLessThanOrEqual(0);
    const example = page.getByRole("columnheader", { name: "Example in right" });
    await example.scrollIntoViewIfNeeded();
    const { x, width } = await example.boundingBox();
    expect([x + width <= 390, problems]).toEqual([true, []]);
  });

  test("the web page explores the same differences from disk", async () => {
    const { page, problems } = await browser.open((await ownUi(folder.root, "--state", folder.path(name))).url.href);
    for (const [side, rows] of orders().entries())
      await source(page, side + 1)
        .getByLabel("Path")
        .fill(folder.write(`${side}.json`, JSON.stringify(rows)));
    await page.getByLabel("Key", { exact: true }).fill("id");
    await button(page, "Compare", true).click();
    await exploreOrders(page.frameLocator("iframe"), browser.downloaded);
    expect(problems).toEqual([]);
  });

  test.each([
    ["one table", () => diff({ sources: orders(), ...EVERYTHING })],
    ["many tables", () => manyTables({ out })],
  ])("a report of %s passes axe, light and dark", async (_, write) => {
    await write();
    const { page } = await browser.open(address);
    expect(await violations(page)).toEqual([]);
    await page.getByRole("button", { name: "Light or dark" }).click();
    expect(await violations(page)).toEqual([]);
  });
});
