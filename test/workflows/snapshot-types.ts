import { expect } from "vitest";
import { diff, snapshot } from "../../src/index.js";
import type { TestType } from "../diff/values/families.js";
import { ID, makeTable } from "../diff/values/tables.js";
import type { Options } from "../support/compare.js";
import type { TestDatabase } from "../support/databases.js";

/**
 * Saves a table with a column per type, whose row N holds each type's Nth value. It has to equal its snapshot, and to
 * differ in every cell once each value has moved to the next row.
 */
export async function checkTypes(database: TestDatabase, types: readonly TestType[], stem: string, ways: Options[]) {
  const columns = types.map((type, index) => ({ name: `c${index}`, type }));
  const length = Math.max(...types.map(({ values }) => values.length)) + 1;
  const make = (shift: number) => {
    const rows = Array.from({ length }, (_, id) => ({
      id: String(id),
      ...Object.fromEntries(columns.map(({ name, type }) => [name, type.values[id - shift] ?? null])),
    }));
    return makeTable(database, [ID, ...columns], rows, "primary key (id)");
  };
  const [table, changed] = [await make(0), await make(1)];
  const saved = await snapshot({ source: table, out: `${stem}.parquet` });
  const everyCell = Object.fromEntries(columns.map(({ name, type }) => [name, type.values.length + 1]));

  for (const way of ways) {
    const same = await diff({ sources: [table, saved.path], ...way });
    expect([same.result, same.key, same.differences, same.warnings]).toEqual(["same", ["id"], [], []]);
    expect([same.rows.unchanged, same.schema.type_changed, same.schema.nullability_changed]).toEqual([length, [], []]);
    const after = await diff({ sources: [saved.path, changed], summary: true, ...way });
    expect(after.changed_columns).toEqual(everyCell);
  }
  return { saved, changed, everyCell };
}
