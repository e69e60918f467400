import { expect, test } from "vitest";
import { table } from "../../../src/output/report/text/table.js";

test("right-to-left values are kept in order by marks between them, which other lines do not get", () => {
  const rows = [
    ["שלום", "עולם", ""],
    ["a", "b → c"],
    ["1", "א → ב"],
  ];
  const lines = table(rows, { width: 80 }).map((line) => line.replaceAll("\u200e", "|"));
  expect(lines).toEqual([" | שלום | עולם", "  a     b → c", " | 1    | א |→ ב"]);
});
