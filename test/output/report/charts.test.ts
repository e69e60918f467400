import { parseHTML } from "linkedom";
import { expect, test } from "vitest";
import { diff, toHtml } from "../../../src/index.js";

const table = (count: number, cells: (id: number) => object) =>
  Array.from({ length: count }, (_, id) => ({ id, ...cells(id) }));

async function pageOf(sources: object[][], mode: "rows" | "stats") {
  const { document } = parseHTML(toHtml(await diff({ sources, key: ["id"], mode })));
  const chart = (column: string) =>
    [...document.querySelectorAll("figure")].find((one) => one.querySelector("code").textContent === column);
  return { document, chart };
}
const textsIn = (root, selector: string) => [...root.querySelectorAll(selector)].map((one) => one.textContent);

test.each([60, 2000])(
  "among %i rows, an outlier, a year and a rare category that moved are readable",
  async (count) => {
    const cells = (id: number) => ({
      amount: id,
      year: 2010 + (id % 12),
      shop: id < 20 ? `rare ${id >> 1}` : `shop ${id % (count > 100 ? 25 : 9)}`,
    });
    const after = (id: number) => ({
      ...cells(id),
      ...(id === 30 && { amount: 1e9 }),
      ...(id >> 1 === 9 && { shop: null }),
    });
    const { chart } = await pageOf([table(count, cells), table(count, after)], "stats");
    const bars = [...chart("amount").querySelectorAll("rect")];
    const widths = bars.map((bar) => Number(bar.getAttribute("width")));
    expect(Math.max(...widths) / Math.min(...widths)).toBeLessThan(1.6);
    expect(bars.filter((bar) => Number(bar.getAttribute("height")) > 20)).toHaveLength(bars.length);
    expect(chart("amount").textContent).toContain("The last bar reaches to 1B.");
    expect(textsIn(chart("year"), "text")).toContain("2016");
    expect(textsIn(chart("shop"), "text")).toContain("rare 9");
  },
);

test("fewer whole numbers than bins get a bar each, with no gap between them", async () => {
  const years = table(60, (id) => ({ year: 2016 + (id % 3) }));
  const { chart } = await pageOf([years, years], "stats");
  expect(textsIn(chart("year"), "rect")).toEqual(
    ["left", "right"].flatMap((side) => Array(3).fill(`${side}: 20 rows`)),
  );
  expect(textsIn(chart("year"), "text").filter((text) => /^20\d/.test(text))).toEqual(["2016", "2017", "2018"]);
});

test("the UpSet plot names the columns that it leaves out", async () => {
  const wide = (value: string) => () =>
    Object.fromEntries(Array.from({ length: 33 }, (_, index) => [`c${index}`, value]));
  const { document } = await pageOf([table(2, wide("a")), table(2, wide("b"))], "rows");
  expect(document.body.textContent).toContain(
    "leaves out 3 of 33 changed columns: c30, c31, c32. Its bars still count them.",
  );
  expect(textsIn(document, "svg text")).toContain("and 3 more changed columns, not drawn");
});

test.each([300, 5000])("texts of %i characters show a change near their end, in the example too", async (length) => {
  const long = (end: string) => () => ({ note: `${"w ".repeat(length / 2)}${end}.` });
  const { document } = await pageOf([table(1, long("old")), table(1, long("OLD"))], "rows");
  expect(textsIn(document, "mark")).toEqual(["old", "OLD", "old", "OLD"]);
});
