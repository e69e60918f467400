import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { OPTIONS, SIDE_OPTIONS } from "../../../conf/options.js";
import { useBrowser } from "../../support/browser.js";
import { runCommand } from "../../support/command.js";
import { uniqueName } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";
import { button, ownUi, source } from "./support.js";

const folder = useFolder();
const browser = useBrowser();
const MARKUP = "<img src=x onerror=alert(1)>";

const freshUi = () => ownUi(folder.root, "--state", folder.path(uniqueName("state")));
const names = (fields) => fields.evaluateAll((all) => all.map(({ name }) => name).sort());

test("from two paths to a report, its downloads, and a run that repeats it", async () => {
  const rows = (change) => Array.from({ length: 40 }, (_, id) => change(id) ?? `${id},Ann,10`).join("\n");
  folder.write("old one.csv", `id,customer_name,${MARKUP}\n${rows(() => undefined)}\n`);
  const planted = { 3: `3,${MARKUP},10`, 4: "4,ANN,10", 5: "99,Ann,10" };
  folder.write("new.csv", `id,customername,${MARKUP}\n${rows((id) => planted[id])}\n`);
  const ui = await freshUi();
  const { page, problems, requests } = await browser.open(ui.url.href, {
    permissions: ["clipboard-read", "clipboard-write"],
  });

  await source(page, 1).getByLabel("Path").fill("wrong.csv");
  await source(page, 2).getByLabel("Path").fill("old one.csv");
  await button(page, "Add a source").click();
  await source(page, 3).getByLabel("Path").fill("new.csv");
  await button(page, "Compare", true).click();
  expect(await source(page, 1).getByRole("alert").textContent()).toContain("wrong.csv");
  await button(source(page, 1), "Remove").click();

  await button(source(page, 1), "Show columns").click();
  await button(source(page, 1), MARKUP).waitFor();
  await button(page, "Suggest keys").click();
  await button(page, "id unique").click();
  await button(page, "Suggest a mapping").click();
  await button(page, "customer_name → customername").press("Space");
  await page.getByText("Accept small differences").press("Enter");
  await page.getByLabel("Ignore case").press("Space");
  await page.getByText("Report", { exact: true }).click();
  await page.getByLabel("Export", { exact: true }).fill("exported");
  await page.keyboard.press("Control+Enter");

  const report = page.frameLocator("iframe");
  expect(await report.locator("h1").textContent()).toContain("(1 changed, 1 removed, 1 added)");
  await report.getByRole("cell", { name: MARKUP }).first().waitFor();
  expect(existsSync(folder.path("exported", "changes.parquet"))).toBe(true);

  const downloaded = async (name) => {
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name, exact: true }).click(),
    ]);
    return [download.suggestedFilename(), readFileSync(await download.path(), "utf8")];
  };
  expect(await downloaded("CSV")).toEqual(["datadiff.csv", expect.stringContaining(`3,customer_name,Ann,${MARKUP}`)]);
  expect(await downloaded("HTML")).toEqual(["datadiff.html", expect.stringContaining("1 changed")]);
  const { rows: counts } = JSON.parse((await downloaded("JSON"))[1]);

  const copied = async (kind) => {
    await button(page, kind).click();
    await button(page, "Copy").click();
    await page.getByText("Copied").waitFor();
    return page.evaluate(() => navigator.clipboard.readText());
  };
  expect((await copied("Command")).replaceAll("\\\n  ", "")).toBe(
    "datadiff diff 'old one.csv' new.csv --key id --map customer_name=customername --ignore-case --export exported",
  );
  const again = await runCommand(["--conf", folder.write("copied.toml", await copied("TOML")), "--json"], {
    cwd: folder.root,
  });
  expect(JSON.parse(again.stdout).rows).toEqual(counts);

  await page.getByLabel("Ignore case").uncheck();
  await page.getByText("The form differs").waitFor();
  await page.reload();
  expect(await page.getByLabel("Map", { exact: true }).inputValue()).toBe("customer_name=customername");
  expect(await report.locator("h1").textContent()).toContain("1 changed");
  expect(problems).toEqual([]);
  expect(requests.filter((url) => !url.startsWith(ui.url.href))).toEqual([]);
});

test("every option has a field, and a source can be a query", async () => {
  const { page, problems } = await browser.open((await freshUi()).url.href);
  await source(page, 1).waitFor();
  const ofRun = Object.keys(OPTIONS).filter((name) => !["output", "json", "dryRun"].includes(name));
  expect(await names(page.locator(".card:not(.source) [name]"))).toEqual(ofRun.sort());
  expect(await names(source(page, 1).locator("[name]"))).toEqual(Object.keys(SIDE_OPTIONS).sort());

  for (const side of [1, 2]) {
    await button(source(page, side), "Query").click();
    await source(page, side).getByLabel("Connection").fill("duckdb::memory:");
    await source(page, side)
      .getByLabel("Query")
      .fill(`-- some ids\nselect range as id from range(10) -- at most\nwhere range < ${side * 5} -- done`);
  }
  await page.getByText("Choose what to compare").click();
  await page.getByLabel("Mode", { exact: true }).selectOption("full");
  await source(page, 2).getByText("Options of this source").click();
  await source(page, 2).getByLabel("Where").fill("id >= 0 -- all\nand id < 7");
  await page.getByLabel("Key", { exact: true }).fill("id");
  await page.keyboard.press("Enter");
  expect(await page.frameLocator("iframe").locator("h1").textContent()).toMatch(/\(2 added\).*schema change/);
  expect(problems).toEqual([]);
});

test("a slow run shows its progress, and Cancel stops its work", async () => {
  const downloads = new Set();
  const slow = createServer((request, response) => {
    response.writeHead(200, { "content-length": 50_000_000 });
    if (request.method === "HEAD") return response.end();
    downloads.add(response);
    response.write("id\n");
    const timer = setInterval(() => response.write("1\n".repeat(5000)), 50);
    response.on("close", () => downloads.delete(response) && clearInterval(timer));
  });
  await once(slow.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => slow.close().closeAllConnections());

  const { page, problems } = await browser.open((await freshUi()).url.href);
  await source(page, 1).getByLabel("Path").fill(`http://127.0.0.1:${slow.address().port}/slow.csv`);
  await source(page, 2).getByLabel("Path").fill(folder.write("small.csv", "id\n1\n"));
  await button(page, "Compare", true).click();
  await page.getByText(/slow\.csv.* of 48 MB/).waitFor();
  await expect.poll(() => page.getByRole("progressbar").evaluate((bar) => bar.position)).toBeGreaterThan(0);
  await expect.poll(() => downloads.size).toBe(1);
  await button(page, "Cancel").click();
  await page.getByRole("heading", { name: "Cancelled" }).waitFor();
  await expect.poll(() => downloads.size).toBe(0);
  expect(problems).toEqual([]);
});
