import { parseHTML } from "linkedom";
import MarkdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { diff, type RunResult, toMarkdown } from "../../../src/index.js";
import { quotedIfUnclear, visible } from "../../../src/output/report/escape.js";
import { AWKWARD, AWKWARD_COLUMN, awkward, manyTables, people, TERMINAL_CODES } from "./samples.js";

const COMMENT = 65_536;

const renderer = new MarkdownIt({ html: true, linkify: true });
// As on GitHub, a bare host name is not a link.
renderer.linkify.set({ fuzzyLink: false }).add("//", null);

function rendered(markdown: string) {
  const { document } = parseHTML(`<html><body>${renderer.render(markdown)}</body></html>`);
  const rows = [...document.querySelectorAll("tr")].map((row) => [...row.children].map((cell) => cell.textContent));
  return { document, rows, tags: new Set([...document.body.querySelectorAll("*")].map(({ localName }) => localName)) };
}

describe("the Markdown report", () => {
  test("has the verdict, the counts and the rows", async () => {
    const { document, rows } = rendered(toMarkdown(await people()));
    expect(document.querySelector("h3").textContent).toContain("Different: 5 of 6 rows differ");
    expect(rows).toContainEqual(["changed", "3", "50%"]);
    expect(rows).toContainEqual(["2", "name", "Grace", '"Grace "']);
    expect(rows).toContainEqual(["2", "city", "NULL", '""']);
    expect(rows).toContainEqual(["5", "Barbara", "Boston", "50"]);
  });

  test("keeps every text as text", async () => {
    const result = await awkward();
    const markdown = toMarkdown({ ...result, warnings: AWKWARD });
    const { document, rows, tags } = rendered(markdown);
    const ours = "h3 p strong em code sub blockquote table thead tbody tr th td".split(" ");
    expect([...tags].filter((tag) => !ours.includes(tag))).toEqual([]);
    for (const text of AWKWARD) {
      const shown = visible(quotedIfUnclear(text));
      expect(rows).toContainEqual([shown, visible(AWKWARD_COLUMN), shown, "plain"]);
    }
    const warnings = [...document.querySelectorAll("blockquote p")].map(({ textContent }) => textContent);
    expect(warnings).toEqual(AWKWARD.map((text) => `Warning: ${visible(text)}`));
    expect(markdown).not.toMatch(TERMINAL_CODES);
    expect(markdown.replace(/`[^`\n]*`/g, "")).not.toMatch(/@someone|#12\b(?!;)|:tada:/);
  });

  test("fits a comment, and shows where long values part", async () => {
    const rows = (end: string) => Array.from({ length: 1500 }, (_, id) => ({ id, text: `${"語|".repeat(200)}${end}` }));
    const markdown = toMarkdown(await diff({ sources: [rows("old"), rows("new")], key: ["id"], samples: 1500 }));
    expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(COMMENT);
    expect(markdown.length).toBeGreaterThan(COMMENT / 4);
    expect(markdown).toMatch(/more lines left out/);
    expect(rendered(markdown).rows.at(-1).at(-1)).toMatch(/^….*new$/);
  });

  test("lists the tables of a run worst first, with the detail of those that differ", async () => {
    const { document, rows } = rendered(toMarkdown(await manyTables()));
    expect(rows.slice(1, 7).map((row) => row.slice(0, 2).join(" "))).toEqual([
      ...["broken failed", "lost missing", "people different", "../<tags> different", "fresh new", "same same"],
    ]);
    const details = [...document.querySelectorAll("details")].map(({ textContent }) => textContent);
    expect(details).toHaveLength(4);
    expect(details[0]).toContain('no column "nope"');
    expect(details[3]).toContain("Causes across tables");
  });

  test.each([2, 40, 5000])("fits a comment with %i large tables", async (count) => {
    const result = await awkward();
    const differences = Array(20).fill(result.differences).flat();
    const tables = Array.from({ length: count }, (_, index) => ({ ...result, differences, name: `table_${index}` }));
    const run: RunResult = { format: "datadiff.run", version: 1, result: "different", tables };
    const markdown = toMarkdown(run);
    expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(COMMENT);
    expect(markdown).toContain("left out to fit a comment");
    expect(markdown.split("<details").length).toBe(markdown.split("</details>").length);
  });
});
