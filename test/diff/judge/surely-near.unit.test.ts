import { expect, test } from "vitest";
import { sql, text } from "../../../adapters/sql.js";
import { parseRunOptions } from "../../../conf/request.js";
import { surelyNear } from "../../../src/diff/judge/surely-near.js";
import { applySteps, canonicalSteps } from "../../../src/model/values/codec.js";
import { nearness } from "../../../src/model/values/near.js";
import { ruleFor, STRICT } from "../../../src/model/values/rule.js";
import { withRuntime } from "../../../src/runtime/runtime.js";

const type = (kind, more = {}) => ({ kind, native: kind, ...more });
const [cell, double, single] = [type("untyped"), type("float", { bits: 64 }), type("float", { bits: 32 })];
const decimal = (scale) => type("decimal", { scale });
const timestamp = (scale) => type("timestamp", { scale });
const absolute = (bound, isDuration = false) => ({ absolute: { bound, isDuration } });
const relative = (bound) => ({ relative: { bound } });
const lowest = { lowestPrecision: true };

const signed = (texts) => texts.flatMap((one) => [one, `-${one}`]);
const NUMBERS = signed([
  ..."0 0.005 0.0050001 0.009999 0.01 0.010001 0.0100000000000000001 0.02 0.1 0.3 0.30000000000000004".split(" "),
  ..."0.31 0.995 0.99 1 1.00 1.009 1.01 1.0100000000000002 1.011 1.5 2 99 100 101 101.0101 102".split(" "),
  ..."1048576.2 1048576.25 1048576.24 1048576.3 999999999.999999 999999999.989999 1000000000.009999".split(" "),
  ..."9007199254740992 9007199254740993 9007199254740994 1e22 10000000000000000000001 1e-45 1.4e-45".split(" "),
  ..."1.401298464324817e-45 1.41e-45 5e-324 1e308 1e999 007 007.001 NaN Infinity 1,5 0x10 1_0".split(" "),
]);
const MOMENTS = [
  ...["00:00:00", "00:00:00.499999", "00:00:00.5", "00:00:00.999999", "00:00:01", "00:00:01.000001"],
  ...["00:00:01.0000001", "00:00:02", "12:00:00", "23:59:59.5", "23:59:60", "24:00:00", "01:00:00.5+01"],
].flatMap((clock) => ["1969-12-31", "1970-01-01", "2030-02-29", "2030-03-01"].map((day) => `${day} ${clock}`));
const INSTANTS = [...MOMENTS, "1970-01-01", "1969-12-31", "1970-01-01T00:00:00.6Z", "infinity", "1970-01-01 BC"];

/** The pairs of values that SQL finds near, each with whether the judge's own rule agrees. */
async function passed(types, loosening, values, asFloats = false) {
  const comparison = { rule: ruleFor(types), types, loosening: { ...STRICT, ...loosening } };
  const operand = (name) => (asFloats ? { double: sql`try_cast(${name} as double)` } : { text: name });
  const all = sql`unnest(string_split(${text(values.join(";"))}, ';'))`;
  const pairs = await withRuntime(parseRunOptions({}), {}, ({ scratch }) =>
    scratch.run(sql`select a, b from (select ${all} as a), (select ${all} as b)
      where a <> b and ${surelyNear(comparison, [0, 1], [operand(sql`a`), operand(sql`b`)])}`),
  );
  const isNear = nearness(comparison, 0, 1);
  return pairs.map((pair) => {
    const [a, b] = pair.map((value, side) => applySteps(canonicalSteps(comparison, side), value));
    return { pair: pair.join(" and "), isRight: a === b || isNear(a, b) };
  });
}

test.each([
  [[cell, cell], absolute("0.01"), NUMBERS, ["1 and 1.01", "0.3 and 0.30000000000000004"]],
  [[cell, cell], absolute("1e999"), NUMBERS, ["1 and 1e22"]],
  [[decimal(), decimal()], absolute("1"), NUMBERS, ["99 and 100"]],
  [[double, decimal()], absolute("0.0099999999999999999"), NUMBERS, ["0 and 0.009999"]],
  [[double, double], relative("1e-2"), NUMBERS, ["101 and 100", "1e22 and 10000000000000000000001"]],
  [[decimal(), decimal()], relative("1e-14"), NUMBERS, ["1.01 and 1.0100000000000002"]],
  [[double, cell], relative("5"), NUMBERS, ["2 and 1"]],
  [[single, double], absolute("0.02"), NUMBERS, ["1 and 1.01"]],
  [[single, cell], relative("0.005"), NUMBERS, ["1.01 and 1.011"]],
  [[decimal(6), decimal(2)], lowest, NUMBERS, ["0.995 and 0.99", "0.995 and 1", "-1.009 and -1.00"]],
  [[type("integer"), double], lowest, NUMBERS, ["1 and 1.5", "2 and 1.5", "0 and -0.99"]],
  [[cell, cell], absolute("1", true), INSTANTS, ["1970-01-01 and 1970-01-01 00:00:01"]],
  [[timestamp(6), cell], absolute("0.4999995", true), INSTANTS, ["1970-01-01 and 1970-01-01 00:00:00.499999"]],
  [[timestamp(0), timestamp(6)], lowest, INSTANTS, ["1970-01-01 and 1969-12-31 23:59:59.5"]],
  [[timestamp(6), type("date")], lowest, INSTANTS, ["1969-12-31 23:59:59.5 and 1969-12-31"]],
])("passes only what the judge would, and the usual pairs: %j %j", async (types, loosening, values, usual) => {
  const found = await passed(types, loosening, values);
  expect(found.filter(({ isRight }) => !isRight)).toEqual([]);
  expect(found.map(({ pair }) => pair)).toEqual(expect.arrayContaining(usual));
});

test.each([absolute("0.01"), relative("0.01")])(
  "does the same for doubles that are held as such: %j",
  async (bound) => {
    const doubles = [...new Set(NUMBERS.map((value) => String(Number(value))))];
    const found = await passed([double, double], bound, doubles, true);
    expect(found.filter(({ isRight }) => !isRight)).toEqual([]);
    expect(found.map(({ pair }) => pair)).toContain("1.01 and 1");
  },
);
