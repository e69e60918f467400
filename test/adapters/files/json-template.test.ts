import { expect, test } from "vitest";
import { JsonColumn } from "../../../adapters/files/json/column.js";
import { JsonSplitter } from "../../../adapters/files/json/records.js";
import { Template } from "../../../adapters/files/json/template.js";
import { sql } from "../../../adapters/sql.js";
import { useFolder } from "../../support/folder.js";
import { read } from "./read.js";

const folder = useFolder();
const recordsIn = (text: string) => [...new JsonSplitter("a.json", false).push(text, true)];

/** The columns that some records have, token by token, and their types. */
function columnsOf(text: string) {
  const columns = new Map<string, JsonColumn>();
  for (const [name, value] of recordsIn(text).flat()) {
    if (!columns.has(name)) columns.set(name, new JsonColumn(name, columns.size));
    if (value !== "null") columns.get(name).see(value);
  }
  return { columns: [...columns.values()], types: [...columns.values()].map((one) => one.read(sql`c`, {}).type) };
}

/** What a template that was made from one record takes from the start of a text. */
function taking(record: string) {
  const template = new Template();
  for (const _ of Array(100)) template.learn(() => columnsOf(record).columns);
  return (given: string) => {
    const run = template.read(`${given}\n{`, 0, false);
    if (!run) return undefined;
    const cells = run.lines.split("\n", 1)[0].split("\t").slice(1);
    return { cells: cells.map((cell) => cell || undefined), record: given.slice(0, run.end).trimEnd() };
  };
}

test.each([
  '{"id":12,"a.b":-0.25,"s":"x\\"\\u00e9\\ud83d\\ude00\\\\","t":true,"n":null}',
  '{ "wide": 999999999999999999, "scale": 0.123456,\r\n\t"e": 1e3 }',
  '{"list":[1, [2,{"k" : "v"}], "s"],"empty":{},"é\\n":false}',
])("a template takes a damaged record only where that changes no cell and no type: %s", (record) => {
  const take = taking(record);
  expect(take(record)?.record).toBe(record);
  const { columns, types } = columnsOf(record);
  const pieces = ["", ...'019.-e"\\,:{}[] \t\n\0', "null", "true", '"id":1,', "\\ud800", "NaN"];
  let count = 0;
  for (let place = 0; place <= record.length; place++) {
    for (const [piece, cut] of pieces.flatMap((one) => [0, 1, 2, 4].map((length) => [one, length] as const))) {
      const found = take(record.slice(0, place) + piece + record.slice(place + cut));
      if (!found) continue;
      count++;
      const [members] = recordsIn(found.record);
      const values = new Map(members.filter(([, value]) => value !== "null"));
      expect(new Set(members.map(([name]) => name)).size, found.record).toBe(members.length);
      expect(found.cells, found.record).toEqual(columns.map(({ name }) => values.get(name)));
      expect(columnsOf(record + found.record).types, found.record).toEqual(types);
    }
  }
  expect(count).toBeGreaterThan(100);
});

test.each(["1,", '"\\n",', "[[1, 2]] , ", "{} ,"])(
  "a long record of %s overflows no stack, whole or cut short",
  (item) => {
    const take = taking('{"v":[]}');
    const start = `{"v":[${item.repeat(260_000 / item.length)}`;
    expect([take(`${start}1]}`)?.record.length, take(start)]).toEqual([start.length + 3, undefined]);
  },
);

test("records that break the pattern of the earlier ones are read as they are", async () => {
  const usual = Array.from({ length: 120 }, (_, id) => `{"id":${id},"n":1,"s":"a"}`);
  const odd = ['{"s":"b","id":20}', '{"id":21,"n":1.25,"new":[1]}', '{"id":22,"s":null}', "{}"];
  const { names, kinds, rows } = await read(folder.write("odd.jsonl", [...usual, ...odd, ...usual].join("\n")));
  expect([names, kinds]).toEqual([
    ["id", "n", "s", "new"],
    ["integer", "decimal", "text", "json"],
  ]);
  expect(rows).toHaveLength(244);
  expect(rows.filter(([, n, s, other]) => n !== "1.00" || s !== "a" || other !== null)).toEqual([
    ["20", null, "b", null],
    ["21", "1.25", null, "[1]"],
    ["22", null, null, null],
    [null, null, null, null],
  ]);
});

test.each([
  ["lines", (all: string[]) => all.join("\r\n")],
  ["an array", (all: string[]) => `[\n  ${all.join(" ,\n  ")}\n]`],
  [
    "arrays, and then lines",
    (all: string[]) => `[${all.slice(0, 150)}][${all.slice(150, 3000)}]${all.slice(3000).join("")}`,
  ],
])("a run of usual records keeps each once, whatever their texts hold: %s", async (_, written) => {
  const texts = ["$&", "$<c0>", "r\t1\n{", '"},{"id":7,"s":"', "é日", ""];
  const all = Array.from({ length: 6000 }, (_, id) => ({ id, s: texts[id % texts.length] }));
  const { rows } = await read(folder.write("runs.json", written(all.map((one) => JSON.stringify(one)))));
  expect(rows.sort(([a], [b]) => Number(a) - Number(b))).toEqual(all.map(({ id, s }) => [String(id), s]));
});

test.each([
  ["lines", `${'{"id":1}\n'.repeat(130)}r\t2\n{"id":1}`, /line 131.*malformed/],
  ["lines with commas", `${'{"id":1}\n'.repeat(130)}{"id":1},{"id":1}`, /line 131.*malformed/],
  ["an array", `[${'{"id":1},\n'.repeat(130)}{"id":1}{"id":1}]`, /line 131.*malformed/],
])("what does not belong between usual records is refused: %s", async (_, content, problem) => {
  await expect(read(folder.write("between.json", content))).rejects.toThrow(problem);
});

test("a fault after many usual records is reported at its line", async () => {
  const lines = [...Array(130).fill('{"id":1}'), '{"id":1,"id":2}'];
  await expect(read(folder.write("twice.jsonl", lines.join("\n")))).rejects.toThrow(/line 131.*twice/);
});
