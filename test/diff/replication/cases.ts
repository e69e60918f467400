import { expect, test } from "vitest";
import { parseRequest } from "../../../conf/request.js";
import { type DiffOptions, diff, diffMany, exitCode } from "../../../src/index.js";
import { execute } from "../../../src/workflows/execute.js";
import { caughtUp, type Pair } from "../../servers/replication.js";
import { marks } from "../../support/compare.js";

export const valuesOf = (rows: number, row: (id: number) => string) =>
  Array.from({ length: rows }, (_, id) => `(${id}, ${row(id)})`).join();

export const sourcesOf = ({ source, replica }: Pair, table: string, copy = table) => [
  { database: source.reader, table },
  { database: replica.reader, table: copy },
];

/** `diff`, with the hook before each query that the library does not offer. */
export const diffWithHook = ({ beforeQuery, onProgress, ...options }: DiffOptions) =>
  execute(parseRequest(options), { beforeQuery, onProgress });

/** Does something once, when a comparison logs that it has come so far. */
export function whenLogged(start: string, act: () => unknown): Pick<DiffOptions, "onLog"> {
  let isDue = true;
  return {
    onLog(_, message) {
      if (!isDue || !message.startsWith(start)) return;
      isDue = false;
      act();
    },
  };
}

/** What every kind of replication has to do. Replay is paused and resumed, so nothing depends on how long it takes. */
export function pausedAndResumed(pair: () => Pair) {
  const columns = "(id int primary key, v int)";
  const rows = valuesOf(100, () => "0");

  test("lag is no difference, and damage behind it is found", async () => {
    const { source, create, pause, resume } = pair();
    await create(
      `create table orders ${columns}; create table damaged ${columns}`,
      `insert into orders values ${rows}; insert into damaged values ${rows}; update damaged set v = -1 where id = 9`,
    );
    await pause();
    const write = (table: string) =>
      `update ${table} set v = 1 where id = 1; delete from ${table} where id = 2; insert into ${table} values (200, 0)`;
    await source.run(`${write("orders")}; ${write("damaged")}`);
    const sources = sourcesOf(pair(), "orders", "damaged");
    expect(marks(await diff({ sources }))).toEqual(["+2", "-200", "~1", "~9"]);

    const behind = await diff({ sources, sync: "20ms" });
    expect([behind.result, exitCode(behind), behind.rows.pending]).toEqual(["inconclusive", 3, 4]);
    expect(behind.gaps.at(-1)).toMatchObject({
      kind: "replica_lag",
      source: "right",
      detail: expect.stringMatching(/at least [\d.]+ s behind, by \d+ (\w+ of WAL|transactions)/),
    });

    const result = await diff({ sources, sync: "5min", ...whenLogged("Waiting for", resume) });
    expect([marks(result), result.gaps]).toEqual([["~9"], []]);
    expect(result.rows).toMatchObject({ unchanged: 99, pending: 0 });
  });

  test("--max-lag reads nothing while the replica is behind", async () => {
    const { source, pause, resume } = pair();
    await pause();
    await source.run("update orders set v = 2 where id = 3");
    const options = { sources: sourcesOf(pair(), "orders"), maxLag: "0s" };
    const result = await diff({ ...options, ...whenLogged("Pausing for --max-lag: right is behind by", resume) });
    expect([result.result, result.rows.unchanged]).toEqual(["same", 100]);
  });

  test("a replica that stays behind leaves every table inconclusive, also one that matches", async () => {
    const { source, replica, pause, resume } = pair();
    await pause();
    await source.run("update orders set v = 3 where id = 3");
    const sources = [source, replica].map(({ reader }) => ({ database: reader, table: "*" }));
    const run = await diffMany({ sources, sync: "20ms" }).finally(resume);
    expect(run.tables.map(({ result }) => result)).toEqual(Array(3).fill("inconclusive"));
    await caughtUp(pair());
  });

  test("a pair that is not a source and its replica is refused", async () => {
    const [source, replica] = sourcesOf(pair(), "orders");
    for (const sources of [
      [replica, source],
      [source, source],
      [source, [{ id: 1, v: 0 }]],
    ]) {
      const refusal = { code: "USAGE", problem: expect.stringContaining("does not follow") };
      await expect(diff({ sources, sync: "1s" })).rejects.toMatchObject(refusal);
    }
  });
}
