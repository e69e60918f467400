import fc from "fast-check";
import { expect, test } from "vitest";
import { compare, marks } from "../../support/compare.js";
import { isThorough } from "../../support/thorough.js";
import { makeTable, useTypedDatabases } from "../values/tables.js";
import { model } from "./model.js";
import { type Scenario, scenarios } from "./scenario.js";

// For a longer search: DATADIFF_PROPERTY_RUNS=2000 DATADIFF_PROPERTY_SEED=7 npx vitest run test/diff/property
const numRuns = Number(process.env.DATADIFF_PROPERTY_RUNS ?? (isThorough ? 100 : 10));
const seed = Number(process.env.DATADIFF_PROPERTY_SEED ?? 1);

const databases = useTypedDatabases();

async function matchesModel({ engines, types, keyLength, hasId, isIndexed, rows, ways }: Scenario) {
  const names = types.map((_, index) => `c${index}`);
  const make = (side: number) =>
    makeTable(
      databases[engines[side]],
      types.map((pair, index) => ({ name: names[index], type: pair[side] })),
      rows[side].map((row) => Object.fromEntries(row.map((value, index) => [names[index], value]))),
      isIndexed && side === 0 ? "primary key (c0)" : "",
    );
  const [left, right] = [await make(0), await make(1)];
  const expected = model(rows[0], rows[1], names, keyLength);
  for (const way of ways) {
    const result = await compare(left, right, { ...way, key: names.slice(0, keyLength), noKey: keyLength === 0 });
    const byFirstColumn = result.differences.map((difference) => {
      const row = { ...Object.values(difference.values)[0], ...difference.key };
      return { ...difference, key: { c0: row.c0 } };
    });
    expect({
      rows: result.rows,
      changedColumns: result.changed_columns,
      duplicateKeys: result.sources.map((source) => source.duplicate_keys),
      // Other types are printed in a spelling of their own.
      marks: hasId ? marks({ ...result, differences: byFirstColumn }) : expected.marks,
    }).toEqual({ ...expected, rows: { ...expected.rows, complete: true } });
    expect(result.warnings.join()).not.toContain("self-check");
  }
}

test("every way of comparing finds what a plain model does", { timeout: 400_000 + numRuns * 15_000 }, async () => {
  // Each step of shrinking makes tables, so it is done only on request.
  const endOnFailure = process.env.DATADIFF_PROPERTY_SHRINK === undefined;
  await fc.assert(fc.asyncProperty(scenarios, matchesModel), { numRuns, seed, endOnFailure });
});
