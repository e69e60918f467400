import { beforeAll, expect, test } from "vitest";
import { copyTo } from "../adapters/files/writers.js";
import { compare, marks, type Options } from "../support/compare.js";
import { useFolder } from "../support/folder.js";

const folder = useFolder();
let typed: string;
beforeAll(async () => {
  typed = folder.path("typed.parquet");
  await copyTo(typed, "select n as id, n % 2 as part, 1.5::decimal(4, 2) as v from range(3) t(n)");
});

const SAME = "0,0,1.5 1,1,1.50";

test.each<[string, string, Options, boolean, string[], number]>([
  ["unique keys", `${SAME} 2,0,9 3,1,1.5`, {}, true, ["+3", "~2"], 0],
  ["unique pairs", `${SAME} 2,0,9`, { key: ["id", "part"] }, true, ["~2,0"], 0],
  ["a copy of an equal row", `${SAME} 2,0,1.5 "2",0,1.5`, {}, false, ["+2"], 1],
  ["an empty key", `1,1,1.5 2,0,1.5 "",0,1.5`, {}, false, ["+null", "-0"], 0],
  ["an empty part of a key", `${SAME} 2,,1.5`, { key: ["id", "part"] }, false, ["+2,null", "-2,0"], 0],
  ["a key that is NULL once respelled", `${SAME} NA,0,1.5`, { nullValues: ["NA"] }, false, ["+null", "-2"], 0],
  ["a filter", `${SAME} 2,0,9 3,1,1.5`, { where: "id <> '3'" }, false, ["~2"], 0],
])(
  "a CSV file is not scanned for its keys only if all are fit: %s",
  async (name, rows, options, isSpared, found, repeats) => {
    const csv = folder.write(`${name}.csv`, `id,part,v ${rows}`.replaceAll(" ", "\n"));
    const log: string[] = [];
    const given = { key: ["id"], ...options, onLog: (_, message) => log.push(message) };
    const result = await compare(typed, csv, given);
    expect([marks(result), result.sources[1].duplicate_keys]).toEqual([found, repeats]);
    expect(log.some((line) => /count\(distinct.*read_csv/s.test(line))).toBe(!isSpared);
    const mirrored = found.map((mark) => mark.replace(/[+-]/, (sign) => (sign === "+" ? "-" : "+")));
    expect(marks(await compare(csv, typed, given))).toEqual(mirrored.sort());
  },
);
