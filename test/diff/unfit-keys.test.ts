import { describe, expect, test } from "vitest";
import { copyTo } from "../adapters/files/writers.js";
import { compare, marks, type Options } from "../support/compare.js";
import { uniqueName, useDatabase } from "../support/databases.js";
import { useFolder } from "../support/folder.js";

const folder = useFolder();

async function joined(...[left, right, options]: Parameters<typeof compare>) {
  const log: string[] = [];
  const onLog = (_: string, message: string) => log.push(message);
  const result = await compare(left, right, { key: ["id"], algorithm: "joindiff", onLog, ...options });
  return { result, log: log.join("\n"), apart: /([\d,]+) rows? set apart/.exec(log.join("\n"))?.[1] };
}

/** Row 5 is on the left twice, rows 6 and 7 share a key on both sides, where 7 has changed, and 9 has changed too. */
const rowsOf = (side: number, key: string) => `select ${key}, case when n in (7, 9) then ${side} else -v end as v from (
  select case when n = 7 then 6 else n end as k, n, n as v from generate_series(1, 2000) as numbers(n)
  union all select 5, 5, 5 where ${side} = 0) as given`;
const PLANTED = { removed: 1, added: 0, changed: 2, unchanged: 1998 };

describe.each(["postgresql", "duckdb"] as const)("a join in %s", (engine) => {
  const database = useDatabase(engine);
  async function tables(key: string, options: Options = {}) {
    const names = [uniqueName("left"), uniqueName("right")];
    await database.run(names.map((name, side) => `create table ${name} as ${rowsOf(side, key)}`).join(";"));
    return joined(database.table(names[0]), database.table(names[1]), options);
  }

  test.each([
    ["an integer", "k - 6 as id", ["id"]],
    ["a text", "case when k = 5 then '' else 'it''s \\ é ? $1 ' || k end as id", ["id"]],
    ["NULL", "nullif(k, 6) as id", ["id"]],
    ["of two columns", "1 as id, timestamp '2024-01-01' + nullif(k, 5) * interval '1.5 seconds' as at", ["id", "at"]],
  ])("sets apart the few rows whose key is unfit, and is %s", async (_, select, key) => {
    const { result, apart } = await tables(select, { key });
    expect(result.rows).toMatchObject(PLANTED);
    expect(result.sources.map((source) => source.duplicate_keys)).toEqual([2, 1]);
    expect(apart).toBe("7");
  });

  test.each([
    ["a decimal, whose equal values may be spelled apart", "k * 1.0 as id"],
    ["a text with a control character", "chr(7) || k as id"],
  ])("does so only where no key has to be listed, if the key is %s", async (_, select) => {
    const apart = engine === "duckdb" ? "7" : undefined;
    expect(await tables(select)).toMatchObject({ result: { rows: PLANTED }, apart });
  });

  test("lists no masked key in a query", async () => {
    const { result, log } = await tables("'secret' || k as id", { mask: ["id"] });
    expect(result.rows).toMatchObject(PLANTED);
    expect(log).not.toContain("secret");
  });
});

test("a repeated key does not send a CSV file's other spellings to the judge", async () => {
  const columns = "k as id, n % 2 = 0 as paid";
  const left = await copyTo(folder.path("left.parquet"), rowsOf(0, columns));
  const { result } = await joined(left, await copyTo(folder.path("right.csv"), rowsOf(1, columns)));
  expect(marks(result)).toEqual(["-5", "~6", "~9"]);
  expect(result.cost.rows_fetched).toBe(9);
});

test.each([
  ["a tenth of the keys of two Parquet files", "parquet", 10, "600"],
  ["every key of a CSV file that spells values its own way", "csv", 1, "6,000"],
  ["no key of two Parquet files in which all repeat", "parquet", 1, undefined],
])("sets apart %s", async (_, format, step, apart) => {
  const rows = (flag: string) => `select range as id, 'k' as part, ${flag} as paid from range(2000)`;
  const doubled = `${rows("range = 7")} union all ${rows("range = 7")} where range % ${step} = 0`;
  const found = await joined(
    await copyTo(folder.path(`once-${step}.${format}`), rows("range in (3, 7)")),
    await copyTo(folder.path(`doubled-${step}.parquet`), doubled),
    { key: ["id", "part"] },
  );
  // Where the changed row has a copy too, nothing pairs it.
  const [changed, removed] = step === 1 ? [0, 1] : [1, 0];
  expect(found.result.rows).toMatchObject({ changed, removed, added: 2000 / step + removed, unchanged: 1999 });
  expect([found.apart, found.result.sources[1].duplicate_keys]).toEqual([apart, 2000 / step]);
});

test("the rows set apart are added to what the engine counts", async () => {
  const [left, right] = await Promise.all(
    ["range", "if(range = 9, 3, range)"].map((id, side) =>
      copyTo(folder.path(`${side}.parquet`), `select ${id} as id, range + ${side} as v from range(110000)`),
    ),
  );
  const { result, apart } = await joined(left, right, { samples: 6 });
  expect(result).toMatchObject({ rows: { changed: 109_998, removed: 2, added: 2 }, changed_columns: { v: 109_998 } });
  expect(marks(result)).toEqual(expect.arrayContaining(["+3", "+3", "-3", "-9"]));
  expect([apart, result.sources[1].duplicate_keys]).toEqual(["3", 1]);
});
