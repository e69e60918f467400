import { createConnection } from "mysql2/promise";
import { Client } from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { parseRequest } from "../../conf/request.js";
import { diff, diffMany } from "../../src/index.js";
import type { Hooks } from "../../src/runtime/runtime.js";
import { execute } from "../../src/workflows/execute.js";
import { changeUri, waitUntil } from "../servers/index.js";
import { compare, marks, type Options } from "../support/compare.js";
import { newLogin, runNow, type TestDatabase, useDatabase } from "../support/databases.js";
import { startProxy } from "../support/proxy.js";

const postgresql = useDatabase("postgresql");
const mysql = useDatabase("mysql");

const ROWS = Array.from({ length: 100 }, (_, n) => `(${n * 10_000 + 5}, 1)`).join();
const MOVE = "update a set id = 1 where id = 999999";

/** Small tables whose statistics call for eight slices. `a` has one row more than `b`, in the last slice. */
async function makeTables({ engine, name, run }: TestDatabase) {
  const table = (one: string) =>
    `drop table if exists ${one} cascade; create table ${one} (id int primary key, v int)
    ${engine === "mysql" ? "stats_auto_recalc = 0" : "with (autovacuum_enabled = off)"}; insert into ${one} values ${ROWS}`;
  await run(`${table("a")}; ${table("b")}; insert into a values (999999, 1)`);
  await run(
    engine === "mysql"
      ? `update mysql.innodb_table_stats set n_rows = 1e6 where database_name = '${name}'; flush tables a, b`
      : "update pg_class set reltuples = 1e6 where relname in ('a', 'b')",
  );
}

function once<T>(action: () => T): () => T | undefined {
  let isDone = false;
  return () => {
    if (isDone) return undefined;
    isDone = true;
    return action();
  };
}

/** Acts once, when so many rows have been compared. */
function pastRows(rows: number, action: () => unknown): Options {
  const act = once(action);
  return { onProgress: ({ done }) => void (done > rows && act()) };
}

/** Holds the slices' queries until the action has run once. */
function beforeReading(action: () => Promise<unknown>): Hooks {
  let acting: Promise<unknown> | undefined;
  let isReading = false;
  return {
    onProgress: () => (isReading = true),
    async beforeQuery() {
      if (isReading) acting ??= action();
      await acting;
    },
  };
}

type OnSend = (chunk: Buffer, connection: number) => "cut" | "hang" | undefined;

async function proxied({ engine, uri }: TestDatabase, onSend: OnSend) {
  const plain = changeUri(uri, { search: engine === "mysql" ? "ssl-mode=disabled" : "sslmode=disable" });
  const proxy = await startProxy(plain, {
    intercept: (chunk, way, connection) => (way === "up" ? onSend(chunk, connection) : undefined),
  });
  onTestFinished(proxy.stop);
  return { database: proxy.uri, table: "a" };
}

describe.each([postgresql, mysql])("$engine", (database) => {
  const [a, b] = [database.table("a"), database.table("b")];

  test.each([
    ["hashdiff", 2],
    ["joindiff", 1],
  ] as const)("a key that moves to a finished slice is not lost: %s, %i sessions", async (algorithm, threads) => {
    await makeTables(database);
    const result = await compare(a, b, { algorithm, threads, ...pastRows(400_000, () => runNow(database, MOVE)) });
    expect([marks(result), result.gaps]).toEqual([["-999999"], []]);
  });

  test("nor is it when the snapshot is lost with the connection", async () => {
    await makeTables(database);
    let isDue = false;
    const cut = once(() => "cut" as const);
    const source = await proxied(database, () => (isDue ? cut() : undefined));
    const move = () => {
      runNow(database, MOVE);
      isDue = true;
    };
    const result = await compare(source, b, { threads: 1, ...pastRows(400_000, move) });
    expect([marks(result), result.gaps]).toEqual([["-1"], []]);
  });

  test.each([1, 2])("logins that are made ahead stay within --threads %i", async (threads) => {
    await makeTables(database);
    const proxy = await startProxy(
      changeUri(database.uri, { search: database === mysql ? "ssl-mode=disabled" : "sslmode=disable" }),
      { record: true },
    );
    onTestFinished(proxy.stop);
    expect(marks(await compare({ database: proxy.uri, table: "a" }, b, { threads }))).toEqual(["-999999"]);
    expect(proxy.sent()).toHaveLength(threads);
  });

  test("a second look sees a new moment", async () => {
    await makeTables(database);
    const catchUp = pastRows(0, () => runNow(database, "insert into b values (999999, 1)"));
    expect((await diff({ sources: [a, b], recheck: "1ms", ...catchUp })).rows).toMatchObject({
      removed: 0,
      unchanged: 101,
    });
  });

  test("a column whose type changes after it was described stops the run", async () => {
    await makeTables(database);
    const alter = once(() =>
      runNow(database, `alter table a ${database === mysql ? "modify v" : "alter v type"} real`),
    );
    await expect(diff({ sources: [a, b], onProgress: alter })).rejects.toMatchObject({
      problem: expect.stringContaining("v of a was altered"),
    });
  });

  test("TRUNCATE waits for the run, which does not wait for it", async () => {
    await makeTables(database);
    let truncating: Promise<unknown> | undefined;
    const waiting =
      database === mysql
        ? `select 1 from information_schema.processlist where db = '${database.name}' and state like '%metadata lock'`
        : `select 1 from pg_stat_activity where datname = '${database.name}' and wait_event_type = 'Lock'`;
    const queue = () => {
      truncating = database.run("truncate a");
      return waitUntil("it is queued", async () => (await database.run(waiting)).length > 0);
    };
    expect(marks(await execute(parseRequest({ sources: [a, b] }), beforeReading(queue)))).toEqual(["-999999"]);
    await truncating;
  });

  /** Hangs a later session as it joins the snapshot. */
  function hangingJoins(onFirstSlice: () => "cut" | undefined = () => undefined) {
    let [hasSnapshots, locks] = [false, 0];
    return proxied(database, (chunk) => {
      if (chunk.includes("hashed")) return onFirstSlice();
      hasSnapshots ||= chunk.includes("consistent snapshot");
      const isLaterLock = hasSnapshots && chunk.includes("limit 0") && ++locks === 2;
      return isLaterLock || chunk.includes("transaction snapshot") ? "hang" : undefined;
    });
  }

  test("a session that never gets into the snapshot, as behind a full pooler, holds nothing up", async () => {
    await makeTables(database);
    expect(marks(await compare(await hangingJoins(), b))).toEqual(["-999999"]);
  });

  test("nor does it under a time limit, if the first session is lost", async () => {
    await makeTables(database);
    const source = await hangingJoins(once(() => "cut"));
    expect(marks(await compare(source, b, { threads: 2, timeout: "3s" }))).toEqual(["-999999"]);
  });

  test("many sliced tables share the sessions that they are allowed", async () => {
    await makeTables(database);
    const { tables } = await diffMany({ sources: [database.table("*"), database.table("*")], threads: 2 });
    expect(tables.map(({ result }) => result)).toEqual(["same", "same"]);
  });

  test("a cell of 10 MB passes through, to its last byte", async () => {
    const cell = (last: string) => database.table(`(select 1 as id, concat(repeat('é\t', 3500000), '${last}') as v)`);
    const { differences } = await diff({ sources: [cell("x"), cell("y")], key: ["id"], algorithm: "hashdiff" });
    expect(differences[0].values?.right.v === `${"é\t".repeat(3_500_000)}y`).toBe(true);
  });
});

describe("PostgreSQL", () => {
  const RELOAD = "truncate p1; insert into p1 values (1), (2)";
  const until = (lock: string) => `do $$ begin while not exists (select from pg_locks where ${lock}
    and database = (select oid from pg_database where datname = current_database())) loop end loop; end $$`;

  test.each([
    ["p1", RELOAD],
    ["shown", RELOAD],
    ["(select * from hidden())", RELOAD],
    ["kept", "refresh materialized view kept"],
  ])("%s is not read as empty if, between the snapshot and the lock, there is: %s", async (table, statements) => {
    await postgresql.run(`drop table if exists p cascade; create table p (id int) partition by range (id);
      create table p1 partition of p default; insert into p values (1), (2);
      create view shown as table p; create materialized view kept as table p;
      create function hidden() returns setof p language plpgsql stable as 'begin return query table p; end'`);
    const other = new Client(postgresql.uri);
    await other.connect();
    onTestFinished(() => other.end());
    // It commits once the run, which has its snapshot by then, waits for the table.
    let reloading: Promise<unknown> | undefined;
    const reload = once(() => {
      reloading = other.query(`${statements}; ${until("not granted")}`);
      runNow(postgresql, until("mode = 'AccessExclusiveLock' and relation in ('p1'::regclass, 'kept'::regclass)"));
    });
    let isReading = false;
    const source = await proxied(postgresql, (chunk) => void (isReading && chunk.includes("limit 0") && reload()));
    const result = await diff({
      sources: [{ ...source, table }, [{ id: 1 }, { id: 2 }]],
      onProgress: ({ unit }) => (isReading ||= unit === "rows"),
    });
    expect([Boolean(await reloading), result.rows.unchanged]).toEqual([true, 2]);
  });

  test("nor is a table that a lone query counts", async () => {
    await postgresql.run("drop table if exists lone; create table lone as select generate_series(1, 2) as id");
    const other = new Client(postgresql.uri);
    await other.connect();
    onTestFinished(() => other.end());
    let reloading: Promise<unknown> | undefined;
    const reload = once(() => {
      reloading = other.query(`truncate lone; insert into lone values (1), (2); ${until("not granted")}`);
      runNow(postgresql, until("mode = 'AccessExclusiveLock' and relation = 'lone'::regclass"));
    });
    const source = await proxied(postgresql, (chunk) => void (/count\(\*\).*"lone"/s.test(String(chunk)) && reload()));
    const result = await diff({ sources: [{ ...source, table: "lone" }, [{ id: 1 }, { id: 2 }]], mode: "stats" });
    expect([Boolean(await reloading), Object.values(result.stats.rows)]).toEqual([true, [2, 2]]);
  });

  test("nor is a table that only a filter reads", async () => {
    await postgresql.run(`drop table if exists wanted, plain; create table wanted as select generate_series(1, 2) as id;
      create table plain as table wanted`);
    let isReading = false;
    const reload = once(() => runNow(postgresql, "truncate wanted; insert into wanted values (1), (2)"));
    const source = await proxied(postgresql, (chunk) => void (isReading && chunk.includes("from wanted") && reload()));
    const result = await diff({
      sources: [{ ...source, table: "plain", where: "id in (select id from wanted)" }, [{ id: 1 }, { id: 2 }]],
      onProgress: ({ unit }) => (isReading ||= unit === "rows"),
    });
    expect([isReading, result.rows.unchanged]).toEqual([true, 2]);
  });

  test("the locks on plain tables are checked once for each session, not for each slice", async () => {
    await makeTables(postgresql);
    let [isReading, checks] = [false, 0];
    const source = await proxied(postgresql, (chunk) => {
      if (isReading && chunk.includes("pg_locks")) checks += 1;
    });
    const onProgress = ({ done, total }) => (isReading = done < total);
    const result = await compare(source, postgresql.table("b"), { threads: 1, onProgress });
    expect([marks(result), checks]).toEqual([["-999999"], 1]);
  });

  test("a session joins the snapshot in one round trip", async () => {
    await makeTables(postgresql);
    const joins: string[] = [];
    const source = await proxied(postgresql, (chunk) => {
      if (chunk.includes("transaction snapshot")) joins.push(String(chunk));
    });
    const request = parseRequest({ sources: [source, postgresql.table("b")], threads: 2 });
    const untilJoined = beforeReading(() => waitUntil("it joins", async () => joins.length > 0));
    expect(marks(await execute(request, untilJoined))).toEqual(["-999999"]);
    expect(joins).toEqual([expect.stringMatching(/begin.*limit 0.*pg_locks.*savepoint/s)]);
  });

  test("a table that changes while each reading loses its snapshot is a gap", async () => {
    await makeTables(postgresql);
    let [isArmed, isDue, key] = [false, false, 0];
    const source = await proxied(postgresql, () => {
      if (!isDue) return undefined;
      isDue = false;
      return "cut";
    });
    function onProgress({ done }: { done: number }) {
      isArmed ||= done === 0;
      if (!isArmed || done < 400_000) return;
      runNow(postgresql, `insert into a values (${++key}, 1)`);
      [isArmed, isDue] = [false, true];
    }
    const { gaps } = await compare(source, postgresql.table("b"), { threads: 1, onProgress });
    expect(gaps).toMatchObject([{ kind: "moving_rows", source: "left" }]);
  });

  test("slices go on with the sessions that the server allows", async () => {
    await makeTables(postgresql);
    const database = await newLogin(postgresql, "grant select on a, b to LOGIN");
    const limit = once(() => runNow(postgresql, `alter user ${new URL(database).username} connection limit 1`));
    const result = await compare(
      { database, table: "a" },
      { database, table: "b" },
      { threads: 8, algorithm: "hashdiff", onProgress: limit },
    );
    expect(marks(result)).toEqual(["-999999"]);
  });

  test("a statement that holds one side's table and waits for the other's is let through", async () => {
    await makeTables(postgresql);
    // It takes b before the slices begin, and asks for a once the run has that and waits for b.
    const isWaited = "select from pg_locks where relation = 'b'::regclass and not granted";
    const hasA = "select from pg_locks where relation = 'a'::regclass and pid <> pg_backend_pid()";
    const statements = `lock b; do $$ begin while not (exists (${isWaited}) and exists (${hasA})) loop
      perform pg_sleep(0.01); end loop; end $$; lock a`;
    const hasB = "select from pg_locks where relation = 'b'::regclass and mode = 'AccessExclusiveLock'";
    const other = new Client(postgresql.uri);
    await other.connect();
    onTestFinished(() => other.end());
    let locking: Promise<unknown> | undefined;
    const lock = once(() => {
      locking = other.query(statements);
      runNow(postgresql, `do $$ begin while not exists (${hasB}) loop end loop; end $$`);
    });
    const right = { database: changeUri(postgresql.uri, { search: "application_name=other" }), table: "b" };
    expect(marks(await compare(postgresql.table("a"), right, { onProgress: lock }))).toEqual(["-999999"]);
    await locking;
  });
});

describe("MySQL", () => {
  test.each([1, 3])("slices go on where a user may have %i logins", async (most) => {
    await makeTables(mysql);
    const database = await newLogin(mysql, "grant select on a to LOGIN");
    await mysql.run(`alter user ${new URL(database).username} with max_user_connections ${most}`);
    expect(marks(await compare({ database, table: "a" }, mysql.table("b")))).toEqual(["-999999"]);
  });

  test("a TRUNCATE that queues between the sessions' locks takes no row from the run", async () => {
    await makeTables(mysql);
    const other = await createConnection(mysql.uri);
    onTestFinished(() => other.end());
    await mysql.run(`create procedure until_queued() while not exists (select 1 from information_schema.processlist
      where db = '${mysql.name}' and state like '%metadata lock') do do sleep(0.01); end while`);
    let [hasSnapshots, locks] = [false, 0];
    let truncating: Promise<unknown> | undefined;
    const source = await proxied(mysql, (chunk) => {
      hasSnapshots ||= chunk.includes("consistent snapshot");
      if (!hasSnapshots || !chunk.includes("`a` limit 0") || ++locks !== 2) return;
      truncating = other.query("truncate a");
      runNow(mysql, "call until_queued()");
    });
    // On one link, since a second that waited long for the first would have both give up their locks.
    expect(marks(await compare(source, { ...source, table: "b" }))).toEqual(["-999999"]);
    expect(await truncating).toBeDefined();
  });

  test("no session reads with the short wait for locks that it joined with", async () => {
    await makeTables(mysql);
    const impatient = new Set<number>();
    let [joined, hastyReads] = [0, 0];
    const source = await proxied(mysql, (chunk, connection) => {
      if (chunk.includes("lock_wait_timeout = 1")) impatient.add(connection);
      if (chunk.includes("lock_wait_timeout = default")) joined += Number(impatient.delete(connection));
      if (chunk.includes("dd_0") && impatient.has(connection)) hastyReads += 1;
    });
    const request = parseRequest({ sources: [source, mysql.table("b")], threads: 2 });
    const untilJoined = beforeReading(() => waitUntil("it joins", async () => joined > 0));
    expect([marks(await execute(request, untilJoined)), hastyReads, impatient.size]).toEqual([["-999999"], 0, 0]);
  });

  test("a key that moves between the sessions' snapshots is not lost", async () => {
    await makeTables(mysql);
    let snapshots = 0;
    const source = await proxied(
      mysql,
      (chunk) => void (chunk.includes("consistent snapshot") && ++snapshots === 2 && runNow(mysql, MOVE)),
    );
    const result = await compare(source, mysql.table("b"));
    expect([snapshots > 1, result.rows.removed, result.gaps]).toEqual([true, 1, []]);
  });

  test("a table with no snapshots is counted, and read again in one statement if a key has moved", async () => {
    const digits = `(${Array.from({ length: 60 }, (_, n) => `select ${n} as n`).join(" union all ")})`;
    await mysql.run(`drop table if exists a, b; create table a (id int primary key) engine = MyISAM; create table b like a;
      insert into b select 5 + x.n * 3600 + y.n * 60 + z.n from ${digits} x, ${digits} y, ${digits} z order by 1;
      insert into a select * from b; insert into a values (300000)`);
    const result = await compare(mysql.table("a"), mysql.table("b"), {
      threads: 1,
      ...pastRows(0, () => runNow(mysql, "update a set id = 1 where id = 300000")),
    });
    expect([marks(result), result.gaps]).toEqual([["-1"], []]);
  });
});
