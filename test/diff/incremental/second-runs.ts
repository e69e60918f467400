import { expect } from "vitest";
import { compare, marks, type Options } from "../../support/compare.js";
import { uniqueName } from "../../support/databases.js";

export const ROWS = 3000;

/** Statements that make a table of `id`, `v` and more. */
export const filled = (table: string, more = "", rows = ROWS) =>
  `create table ${table} as select id, 'v' || id as v ${more} from generate_series(1, ${rows}) id;
  alter table ${table} add primary key (id)`;

/** Compares two sources again and again, with one folder of stored checksums. */
export function secondRuns(parent: string, left, right, shared: Options = {}) {
  const incremental = `${parent}/${uniqueName("store")}`;
  async function run(options: Options = {}) {
    const result = await compare(left, right, { incremental, ...shared, ...options });
    return { ...result, marks: marks(result), reused: result.cost.rows_reused };
  }
  /** Fills the store, and shows that it then serves. */
  async function warm(options: Options = {}) {
    expect(await run(options)).toMatchObject({ result: "same", reused: 0 });
    const second = await run(options);
    expect(second.result).toBe("same");
    expect(second.reused).toBeGreaterThan(second.rows.unchanged / 2);
  }
  return { run, warm, incremental };
}
