import { describe, expect, test } from "vitest";
import { spoolBatches } from "../../../adapters/spool.js";
import { parseRunOptions } from "../../../conf/request.js";
import { Judge } from "../../../src/diff/judge/judge.js";
import { STRICT } from "../../../src/model/values/rule.js";
import { withRuntime } from "../../../src/runtime/runtime.js";

function column(name, kind, rule) {
  const type = { kind, native: kind };
  const own = { name, type, nullable: true };
  return { name, rule, types: [type, type], columns: [own, own], loosening: STRICT };
}

const key = [column("id", "integer", "number")];
const shape = {
  sides: [{ name: "left" }, { name: "right" }],
  columns: [...key, column("amount", "decimal", "number")],
  key,
  identity: key,
  countsDuplicates: true,
  masked: [],
};

/** Judges rows that no engine sent, each written as `id=amount`. */
const judged = (sides, evidence = {}) =>
  withRuntime(parseRunOptions({}), {}, async ({ scratch }) => {
    const spooled = sides.map(async (rows, side) => {
      const spool = await spoolBatches([rows.map((row) => row.split("="))], scratch.path("spool"));
      return { layout: "rows", side, padded: false, spool };
    });
    const judge = new Judge(scratch, shape, Infinity);
    await judge.accept({ unchanged: 0, fetched: await Promise.all(spooled), ...evidence });
    return (await judge.finish(true)).tally;
  });

test("pairs rows by key, and compares their values and not their spelling", async () => {
  const tally = await judged([
    ["1=1.50", "2=5", "3=7"],
    ["1=1.5", "2=6", "4=7"],
  ]);
  expect(tally).toMatchObject({ unchanged: 1, changed: 1, removed: 1, added: 1, changes: [0, 1] });
});

test("within a key, equal rows cancel one for one, and a lone pair is changed", async () => {
  const tally = await judged([
    ["1=1", "1=1", "1=2", "2=1", "2=2"],
    ["1=1.0", "1=2", "1=3", "2=3"],
  ]);
  expect(tally).toMatchObject({ unchanged: 2, changed: 1, removed: 2, added: 1, duplicateKeys: [2, 1] });
});

test("refuses evidence that does not add up to what an engine counted", async () => {
  const judging = judged([["1=1"], ["1=1"]], { unchanged: 5, held: [6, 7] });
  await expect(judging).rejects.toMatchObject({ code: "LEDGER_MISMATCH" });
});

test("refuses a row with a cell too many, which would hide the rest of its value", async () => {
  await expect(judged([["1=5"], ["1=5=6"]])).rejects.toThrow(/too many cells/);
});

describe.each([
  ["whole lines", "a"],
  ["lists, since a text has the character that keeps lines whole", "a\x01"],
])("rows held as %s", (_, first) => {
  const texts = [first, null, "\\N", "", "\t", "\\t", "\\", "\n", "\r", " ", "\0", "é\ufeff", '"'];
  const [id, note] = [column("id", "text", "text"), column("note", "text", "text")];
  const ofTexts = { ...shape, columns: [id, note], key: [id], identity: [id] };
  const listed = (sides) =>
    withRuntime(parseRunOptions({}), {}, async ({ scratch }) => {
      const fetched = sides.map(async (rows, side) => {
        const spool = await spoolBatches([rows.map((row) => ["1", ...row])], scratch.path("spool"));
        return { layout: "rows", side, padded: true, spool };
      });
      const judge = new Judge(scratch, ofTexts, Infinity);
      await judge.accept({ unchanged: 0, fetched: await Promise.all(fetched) });
      return (await (await judge.finish(true)).differences.sample("fetched")).map(({ rows }) => JSON.stringify(rows));
    });

  test("keep every text apart, in a key and beside it", async () => {
    const pairs = texts.flatMap((left, row) => texts.map((right, place) => [`${row} ${place}`, left, right]));
    const sides = [1, 2].map((side) => [
      ...pairs.map((pair) => [pair[0], pair[side]]),
      ...texts.map((key) => [key, `${side}`]),
    ]);
    const differing = sides[0]
      .map((row, place) => [row, sides[1][place]])
      .filter(([left, right]) => left[1] !== right[1]);
    expect((await listed(sides)).sort()).toEqual(differing.map((rows) => JSON.stringify(rows)).sort());
  });
});
