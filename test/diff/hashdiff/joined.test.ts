import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DiffError } from "../../../adapters/errors.js";
import { Judge } from "../../../src/diff/judge/judge.js";
import { copyTo } from "../../adapters/files/writers.js";
import { BISECT, compare, marks } from "../../support/compare.js";
import { useDatabases } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";
import { describeWholeRows } from "./whole-rows.js";

const { postgresql, mysql } = useDatabases();
const folder = useFolder();

describe("MySQL joins a row's text as bytes", () => {
  const SETS = ["utf8mb4", "utf8mb4 collate utf8mb4_bin", "utf8mb3", "latin1", "utf16", "cp1250"];
  const VALUES = ["'é'", "''", "null", "'ä,1,'", "'é '"];
  const rows = (values: string[]) => values.map((value, id) => `(${id}, ${SETS.map(() => value)})`);
  const columns = (type: (set: string) => string) => SETS.map((set, place) => `v${place} ${type(set)}`);
  const inMysql = async (table: string, values: string[]) => {
    await mysql.run(`create table ${table} (id int primary key, ${columns((set) => `varchar(9) character set ${set}`)});
      insert into ${table} values ${rows(values)}`);
    return mysql.table(table);
  };

  test("which are UTF-8 whatever the columns' character sets", async () => {
    await postgresql.run(`create table sets (id int primary key, ${columns(() => "text")});
      insert into sets values ${rows(VALUES)}`);
    const copy = await inMysql("sets", VALUES);
    expect((await compare(postgresql.table("sets"), copy, BISECT)).cost.rows_fetched).toBe(0);

    // In latin1 these are the bytes that é has in UTF-8.
    await mysql.run("update sets set v3 = 'Ã©' where id = 0; update sets set v0 = null where id = 1");
    expect(marks(await compare(postgresql.table("sets"), copy, BISECT))).toEqual(["~0", "~1"]);
  });
});

describeWholeRows(
  "MySQL",
  (statement) => mysql.run(statement),
  (table) => mysql.table(table),
);

describe("a sorted Parquet file's rows are joined as they are stored", () => {
  const ROWS = 60_000;
  async function against(table: string, value: string, order: string, options = {}) {
    await postgresql.run(`create table ${table} as select id, ${value} as v from generate_series(1, ${ROWS}) id;
      alter table ${table} add primary key (id); analyze ${table}`);
    const copy = `select id::int as id, case when id % 20000 = 7 then 'changed' else ${value} end as v
      from generate_series(1, ${ROWS}) ids(id) order by ${order}`;
    const path = await copyTo(folder.path(`${table}.parquet`), copy, "row_group_size 4096");
    const log: string[] = [];
    const result = await compare(postgresql.table(table), path, {
      ...options,
      onLog: (_, message) => log.push(message),
    });
    expect([marks(result), result.warnings]).toEqual([["~20007", "~40007", "~7"], []]);
    const isJoined = log.findLast((line) => /^duckdb.* >= .*hashed/s.test(line))?.includes("string_agg");
    // Threads may join a bucket that lies across two row groups in either order, and it is then fetched too.
    expect(result.cost.rows_fetched).toBeLessThanOrEqual(isJoined ? (3 + Math.floor(ROWS / 4096)) * 2 * 128 : 2000);
    return isJoined;
  }

  test("for one hash of each bucket", async () => {
    expect(await against("sorted", "id::text", "id")).toBe(true);
  });

  test("unless they lie in another order within their row groups", async () => {
    expect(await against("stirred", "id::text", "id // 4096, hash(id)")).toBe(false);
  });

  test("or memory is limited", async () => {
    expect(await against("limited", "id::text", "id", { memoryLimit: "100MB" })).toBe(false);
  });

  test("or they are too long", async () => {
    expect(await against("lengthy", "repeat('x', case when id = 30000 then 500 else 1 end)", "id")).toBe(false);
  });

  test("a judge that runs out of memory ends the run, and no slice is read twice", async () => {
    const { accept } = Judge.prototype;
    const spy = vi.spyOn(Judge.prototype, "accept").mockImplementationOnce(async function (evidence) {
      await accept.call(this, evidence);
      throw new DiffError("OUT_OF_MEMORY", { problem: "No room.", remedy: "Make some." });
    });
    onTestFinished(() => spy.mockRestore());
    await expect(against("judged", "id::text", "id")).rejects.toMatchObject({ code: "OUT_OF_MEMORY" });
  });
});
