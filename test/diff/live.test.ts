import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { type DiffOptions, diff, exitCode, toJunit } from "../../src/index.js";
import { runNow, useDatabases } from "../support/databases.js";
import { useFolder } from "../support/folder.js";
import { isThorough } from "../support/thorough.js";

const { postgresql, mysql } = useDatabases();
const folder = useFolder();

const ago = (seconds: number) => new Date(Date.now() - seconds * 1000).toISOString().slice(0, 23).replace("T", " ");
const LONG_AGO = "2020-01-01 00:00:00";

/** The same table on a primary and on a replica, with rows that were last changed long ago. */
async function replicated(name: string, rows: number) {
  const values = Array.from({ length: rows }, (_, id) => `(${id}, 0, '${LONG_AGO}')`).join();
  const create = (moment: string) =>
    `create table ${name} (id int primary key, v int, at ${moment}); insert into ${name} values ${values}`;
  await Promise.all([postgresql.run(create("timestamp")), mysql.run(create("datetime(6)"))]);
  return [postgresql.table(name), mysql.table(name)];
}

const found = async (options: DiffOptions) => {
  const { differences, rows } = await diff(options);
  return { keys: differences.map(({ kind, key }) => `${kind} ${key.id}`), ...rows };
};

const RUNS = isThorough ? 20 : 5;

test("with a writer and a lagging copy, no run raises an alarm, and each finds a stale row", async () => {
  const sources = await replicated("busy", 3000);
  await mysql.run("update busy set v = -1 where id = 2999");
  const lagging: string[] = [];
  let [isWriting, writes, pending] = [true, 0, 0];
  const writer = (async () => {
    for (; isWriting; writes++) {
      const statements = `update busy set v = v + 1, at = '${ago(0)}' where id in (${writes % 5}, ${(writes * 37) % 2000});
        insert into busy values (${10_000 + writes}, 0, '${ago(0)}')`;
      await postgresql.run(statements);
      if (lagging.push(statements) > 3) await mysql.run(lagging.shift() ?? "");
      await delay(40);
    }
  })();
  try {
    for (let run = 0; run < RUNS; run++) {
      const result = await found({ sources, updateColumn: "at", minAge: "10min" });
      expect(result.keys).toEqual(["changed 2999"]);
      pending += result.pending ?? 0;
    }
  } finally {
    isWriting = false;
    await writer;
  }
  expect(pending).toBeGreaterThan(RUNS);
});

describe("ages", () => {
  let sources: DiffOptions["sources"];

  test("a key that is recent on either side is pending, and NULL is compared", async () => {
    sources = await replicated("aged", 10);
    await postgresql.run(`update aged set v = 1, at = '${ago(1)}' where id = 1; insert into aged values (20, 0, '${ago(1)}');
      update aged set v = 1, at = null where id = 3; update aged set v = 1, at = '${ago(7200)}' where id = 4;
      update aged set v = 1 where id = 5`);
    await mysql.run(`update aged set v = 1, at = '${ago(1)}' where id = 2`);
    const keys = ["changed 3", "changed 4", "changed 5"];
    const options = { sources, updateColumn: "at", minAge: "1h" };
    expect(await found(options)).toMatchObject({ keys, pending: 3, unchanged: 5, complete: true });
    expect(await found({ ...options, ignoreColumns: "at" })).toMatchObject({ keys, pending: 3 });
    expect(await found({ ...options, where: "v = 0" })).toMatchObject({
      keys: keys.map((key) => key.replace("changed", "added")),
    });
  });

  test("pending keys do not use up a limit", async () => {
    const options = { sources, updateColumn: "at", minAge: "1h", limit: 1 };
    expect(await found(options)).toMatchObject({ keys: ["changed 3"], complete: false });
  });

  test("--max-age leaves old rows out, and shows a stale copy as changed", async () => {
    const options = { sources, updateColumn: "at", minAge: "1h", maxAge: "1d" };
    expect(await found(options)).toMatchObject({ keys: ["changed 3", "changed 4"], pending: 3, unchanged: 0 });
  });

  test("text files have ages too, and a cell that gives none is compared", async () => {
    const left = folder.write(
      "left.csv",
      `id,v,at\n1,a,${ago(1).replace(" ", "T")}Z\n2,a,yesterday\n3,a,${LONG_AGO}\n`,
    );
    const right = folder.write("right.csv", `id,v,at\n2,b,yesterday\n3,b,${LONG_AGO}\n`);
    const options = { sources: [left, right], key: "id", updateColumn: "at", minAge: "1h", maxAge: "1d" };
    expect(await found(options)).toMatchObject({ keys: ["changed 2"], pending: 1 });
  });

  test("a recent row whose copy is older than --max-age is pending as changed", async () => {
    const sources = [LONG_AGO, ago(1)].map((at, side) => folder.write(`stale${side}.csv`, `id,at\n1,${at}\n`));
    const { pending } = await diff({ sources, key: "id", updateColumn: "at", minAge: "1h", maxAge: "1d" });
    expect(pending).toMatchObject([{ kind: "changed", key: { id: "1" } }]);
  });

  test("an age needs a column that gives one", async () => {
    await expect(diff({ sources, minAge: "1h" })).rejects.toThrow("-t");
    await expect(diff({ sources, minAge: "1h", updateColumn: "v" })).rejects.toThrow("gives no age");
    await expect(diff({ sources, minAge: "2h", maxAge: "1h", updateColumn: "at" })).rejects.toThrow("not below");
  });
});

test("--recheck clears what caught up, sets aside what moved on, and keeps what lasts", async () => {
  const sources = await replicated("twice", 2000);
  await postgresql.run(
    "update twice set v = 1 where id in (1, 2, 3, 4); delete from twice where id = 5; insert into twice values (5000, 0, null)",
  );
  const onLog = (_: string, message: string) => {
    if (!message.startsWith("Looking again")) return;
    runNow(postgresql, "update twice set v = 2 where id in (2, 9)");
    runNow(
      mysql,
      "update twice set v = 1 where id = 1; update twice set v = 7 where id = 4; delete from twice where id = 5; insert into twice values (5000, 0, null)",
    );
  };
  const result = await found({ sources, recheck: "100ms", onLog });
  expect(result).toMatchObject({ keys: ["changed 3", "changed 4"], pending: 1, unchanged: 1997 });
});

test("equal rows that change places between two looks have not moved", async () => {
  const rows = (first: string, second: string) => `values (1, '${first}'), (1, '${second}'), (1, '7')`;
  await postgresql.run(`create table spellings (id int, v text); insert into spellings ${rows("2e1", "20")}`);
  await mysql.run("create table spellings (id int, v int); insert into spellings values (1, 20)");
  const onLog = (_: string, message: string) => {
    if (message.startsWith("Looking again"))
      runNow(postgresql, `truncate spellings; insert into spellings ${rows("20", "2e1")}`);
  };
  const sources = [postgresql.table("spellings"), mysql.table("spellings")];
  expect(await found({ sources, key: "id", recheck: 0, onLog })).toMatchObject({ removed: 2, pending: 0 });
});

describe("--sample", () => {
  test.each([
    ["integer", "id", "id"],
    ["text", "'k' || id", "'k' || id"],
    ["uuid", "md5(id::text)::uuid", "upper(md5(id::text)::uuid::text)"],
    ["numeric", "id * 1000003::bigint", "'0' || id * 1000003::bigint || '.00'"],
  ])("takes the same %s keys on both sides, and bounds the share that differs", async (type, key, spelled) => {
    const rows = "from generate_series(1, 10000) id";
    await postgresql.run(`create table a_${type} as select ${key} as id, 0 as v ${rows}; alter table a_${type} add primary key (id);
      create table b_${type} as select ${spelled} as id, (id % 10 = 0)::int as v ${rows}; alter table b_${type} add primary key (id)`);
    const options = { sources: [postgresql.table(`a_${type}`), postgresql.table(`b_${type}`)], sample: 1000 };
    const { rows: counts, sample, differences } = await diff(options);
    expect(counts).toMatchObject({ removed: 0, added: 0, complete: false });
    expect(Math.abs((sample?.rows ?? 0) - 1000)).toBeLessThan(150);
    expect([sample?.lower_bound, 0.1, sample?.upper_bound].toSorted()[1]).toBe(0.1);
    expect((await diff(options)).differences).toEqual(differences);
    expect((await diff({ ...options, seed: 1 })).differences).not.toEqual(differences);
  });

  test("across engines and files", async () => {
    const [, table = ""] = await replicated("drawn", 3000);
    const lines = Array.from({ length: 3000 }, (_, id) => `${id},0,${LONG_AGO}`);
    const { rows, sample } = await diff({
      sources: [folder.write("drawn.csv", `id,v,at\n${lines.join("\n")}`), table],
      sample: 300,
    });
    expect(rows).toMatchObject({ removed: 0, added: 0, changed: 0 });
    expect(sample?.upper_bound).toBeCloseTo(3.8415 / (rows.unchanged + 3.8415), 5);
  });
});

test.each<[Partial<DiffOptions>, number]>([
  [{}, 2],
  [{ failOn: "none" }, 0],
  [{ failOn: "added,duplicates,empty,schema" }, 0],
  [{ failOn: ["removed"] }, 2],
  [{ failOn: "changed", maxDifferences: 2 }, 0],
  [{ maxDifferences: 2 }, 2],
  [{ maxDifferences: "30%" }, 0],
  [{ maxDifferences: "29%" }, 2],
  [{ maxDifferences: 5, limit: 1 }, 2],
  [{ failOn: "empty", where: "id = 0" }, 2],
  [{ failOn: "duplicates", key: "v" }, 2],
])("with two changed rows and one removed in ten, %o exits with %i", async (terms, code) => {
  const left = Array.from({ length: 10 }, (_, id) => ({ id, v: 0 }));
  const right = left.slice(1).map(({ id }) => ({ id, v: Number(id < 3) }));
  const result = await diff({ sources: [left, right], key: "id", ...terms });
  expect([exitCode(result), toJunit(result).includes("<failure")]).toEqual([code, code === 2]);
});
