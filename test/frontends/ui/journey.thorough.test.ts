import { mkdirSync } from "node:fs";
import axe from "axe-core";
import { beforeAll, describe, expect, test } from "vitest";
import { launchChromium, launchFirefox, useBrowser } from "../../support/browser.js";
import { newLogin, uniqueName, useDatabase } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";
import { button, ownUi, source } from "./support.js";

const folder = useFolder();
const [postgresql, mysql] = [useDatabase("postgresql"), useDatabase("mysql")];

beforeAll(async () => {
  const rows = (name, cents) =>
    Array.from({ length: 300 }, (_, id) => `(${id}, '${name} ${id}', ${id}.${cents}, 'z${id}')`);
  await postgresql.run(`create table orders (id int primary key, name text, "Unit Price" numeric(9, 2), zip text);
    insert into orders values ${rows("Ann", "50")}; create table notes (id int)`);
  await mysql.run(`create table orders (id int primary key, name text, \`Unit Price\` decimal(9, 2), \`Postal Code\` text);
    insert into orders values ${rows("ANN", "50")}; update orders set \`Unit Price\` = 1 where id = 287`);
});

function newFolder(toml = "") {
  const own = folder.path(uniqueName("own"));
  mkdirSync(own);
  folder.write(`${own.split("/").at(-1)}/datadiff.toml`, toml);
  return own;
}

async function violations(page) {
  await page.evaluate(axe.source);
  const found = await page.evaluate(() => globalThis.axe.run({ iframes: false }));
  return found.violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ target }) => target)}`);
}

const isInView = (locator) =>
  locator.evaluate((element) => {
    const { top } = element.getBoundingClientRect();
    return top >= 0 && top < innerHeight * 0.8;
  });

describe.each(Object.entries({ Chromium: launchChromium, Firefox: launchFirefox }))("in %s", (_, launch) => {
  const browser = useBrowser(launch);

  test("by keyboard, from two connections to a result that is back after a restart", async () => {
    const own = newFolder("[run.default]\ntrim = true");
    const login = await newLogin(postgresql, "grant select on all tables in schema public to LOGIN");
    const first = await ownUi(own);
    const { page, problems } = await browser.open(first.url.href);
    const [report, log] = [page.frameLocator("iframe"), page.getByRole("status")];
    for (const [side, uri] of [login, mysql.uri].entries()) {
      const card = source(page, side + 1);
      await button(card, "Table", true).press("Enter");
      await card.getByLabel("Connection").fill(uri);
      await button(card, "Pick a table").press("Enter");
      await button(card, "orders").press("Enter");
    }
    await button(page, "Pick columns for Map").press("Enter");
    await button(page, /^zip/).press("Enter");
    await button(page, "Pick its partner").press("Enter");
    await button(page, /^Postal Code/).press("Enter");
    await button(page, "Dry run", true).press("Enter");
    expect(await page.getByLabel("Plan", { exact: true }).inputValue()).toContain("First query of right");

    await page.getByText("Accept small differences").press("Enter");
    expect(await page.getByLabel("Trim").isChecked()).toBe(true);
    await page.keyboard.press("Control+Enter");
    await button(page, "Run again with “Ignore case”").press("Enter");
    await log.getByText("(1 changed)").waitFor();
    expect(await page.getByLabel("Ignore case").isChecked()).toBe(true);
    await page.getByText("Saved runs").press("Enter");
    await page.getByLabel("Save this form as").fill("nightly");
    await page.keyboard.press("Enter");
    await button(page, "Replace").waitFor();
    await page.reload();
    expect(await source(page, 2).getByLabel("Connection").inputValue()).toBe(mysql.uri);
    await report.getByRole("cell", { name: "287", exact: true }).first().waitFor();
    await page.goto("about:blank");
    await first.stop();

    await page.goto((await ownUi(own)).url.href);
    await report.getByRole("cell", { name: "287", exact: true }).first().waitFor();
    const connection = source(page, 1).getByLabel("Connection");
    expect(await connection.inputValue()).toBe(login.replace(":pw@", ":‹retype›@"));
    await page.getByText("Saved runs").press("Enter");
    await button(page, "Clear the form").press("Enter");
    await button(page, /^nightly/).press("Enter");
    await button(page, "Compare", true).press("Enter");
    await source(page, 1).getByRole("alert").waitFor();
    await connection.fill(login);
    await page.keyboard.press("Enter");
    await log.getByText("(1 changed)").waitFor();
    await page.getByText("Recent results").press("Enter");
    await button(page, "300 changed").press("Enter");
    await log.getByText("(300 changed)").waitFor();
    expect(problems).toEqual([]);
  });

  test.each([
    [390, "light"],
    [900, "dark"],
  ])("at %d px, %s, a wrong entry and the result come into view, and axe finds nothing", async (width, colorScheme) => {
    const { url } = await ownUi(newFolder("[run.default]\ntrim = true"));
    const { page } = await browser.open(url.href, { viewport: { width, height: 800 }, colorScheme });
    for (const [side, { uri }] of [postgresql, mysql].entries()) {
      await button(source(page, side + 1), "Query").click();
      await source(page, side + 1)
        .getByLabel("Connection")
        .fill(uri);
      await source(page, side + 1)
        .getByLabel("Query")
        .fill("select id, name -- two\nfrom orders");
    }
    await button(page, "Pick columns for Key").click();
    await button(page, /^id/).click();
    const limit = page.getByLabel("Limit", { exact: true });
    await page.getByText("Choose the rows").click();
    await limit.fill("many");
    await page.getByText("Choose the rows").click();
    await button(page, "Compare", true).click();
    await page.getByRole("alert").getByText("Limit must be a whole number").waitFor();
    await expect.poll(() => limit.evaluate((input) => input === document.activeElement)).toBe(true);
    expect(await isInView(limit)).toBe(true);
    expect(await violations(page)).toEqual([]);

    await limit.fill("");
    await limit.press("Enter");
    await button(page, "Run again with").waitFor();
    expect(await isInView(page.locator("iframe"))).toBe(true);
    await page.locator("details").evaluateAll((all) => all.map((one) => one.setAttribute("open", "")));
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
    expect(await violations(page)).toEqual([]);
  });
});
