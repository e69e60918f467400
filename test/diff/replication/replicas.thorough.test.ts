import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { diff } from "../../../src/index.js";
import { caughtUp, PAIRS, type Pair } from "../../servers/replication.js";
import { marks } from "../../support/compare.js";
import { useServer } from "../../support/databases.js";
import { diffWithHook, pausedAndResumed, sourcesOf, valuesOf } from "./cases.js";

const [ROWS, RUNS] = [2000, 50];
/** Every transaction updates these. The replica gets the note of one wrong, and the counter of another. */
const [HOT, WRONG_NOTE, WRONG_COUNTER] = [0, 1, 2];

/** Transactions one after another on one connection, until `stop` is called. */
async function writeSteadily({ source }: Pair, statements: (turn: number) => string) {
  const client = source.uri.startsWith("postgresql")
    ? await import("pg").then(async ({ Client }) => {
        const own = new Client(source.uri);
        return own.connect().then(() => own);
      })
    : await (await import("mysql2/promise")).createConnection({ uri: source.uri, multipleStatements: true });
  // A logged row would mend the counter that a test has spoiled.
  if (!source.uri.startsWith("postgresql")) await client.query("set binlog_format = 'STATEMENT'");
  let [isWriting, turns] = [true, 0];
  const writing = (async () => {
    for (; isWriting; await delay(20)) await client.query(`begin; ${statements(turns++)}; commit`);
  })();
  return async function stop() {
    isWriting = false;
    await writing.finally(() => client.end());
    return turns;
  };
}

/** A subscription sends whole rows, so its copy of the two busy ones has to be spoiled at each update. */
const SPOILER = `create function spoil() returns trigger language plpgsql as $$ begin
      if new.id = ${WRONG_NOTE} then new.note = 'wrong'; elsif new.id = ${WRONG_COUNTER} then new.n = new.n + 1000000; end if;
      return new; end $$;
    create trigger spoil before update on busy for each row execute function spoil(); alter table busy enable always trigger spoil`;

describe.each(Object.entries(PAIRS))("%s", (kind, start) => {
  const pair = useServer(start);

  pausedAndResumed(pair);

  test("a cell that changes at every look, and that the copy always mangles, is found", async () => {
    const { source, create } = pair();
    const tables = ["tokens", "mangled"];
    await create(
      tables.map((table) => `create table ${table} (id int primary key, token varchar(36))`).join(";"),
      tables.map((table) => `insert into ${table} values (1, '${table}'), (2, '')`).join(";"),
    );
    // On a slow machine, too few looks would fit into the time for following.
    const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now());
    onTestFinished(() => clock.mockRestore());
    let hasScanned = false;
    const result = await diffWithHook({
      sources: sourcesOf(pair(), "tokens", "mangled"),
      sync: "5min",
      async beforeQuery(query: string) {
        hasScanned ||= query.includes("dd_1");
        if (!hasScanned || !/insert_lsn|select @@global.gtid_(executed|binlog_pos)/.test(query)) return;
        const token = randomUUID();
        await source.run(`update tokens set token = '${token}' where id = 1;
          update mangled set token = '${token.slice(0, 20)}' where id = 1`);
      },
    });
    expect([marks(result), result.rows.pending]).toEqual([["~1"], 0]);
  });

  test(`under a steady load, ${RUNS} runs raise no false alarm, and each finds the damage`, async () => {
    const { source, create, pause, resume, onReplicaAlone } = pair();
    // A standby cannot be written to, so its damage is in a twin of the table, which every transaction also writes.
    const copy = onReplicaAlone ? "busy" : "twin";
    const tables = [...new Set(["busy", copy])];
    const forEach = (statement: (table: string) => string) => tables.map(statement).join(";");
    await create(
      forEach((table) => `create table ${table} (id int primary key, n int, flag int, note varchar(20))`),
      forEach((table) => `insert into ${table} values ${valuesOf(ROWS, () => "0, 0, 'fine'")}`),
    );
    const damage = onReplicaAlone ?? source.run;
    await damage(`update ${copy} set note = 'wrong' where id = ${WRONG_NOTE}`);
    await damage(`update ${copy} set n = 1000000 where id = ${WRONG_COUNTER}`);
    if (kind === "PostgreSQL, logical") await damage(SPOILER);

    const started = Date.now();
    const stop = await writeSteadily(pair(), (turn) =>
      forEach(
        (
          table,
        ) => `update ${table} set n = n + 1 where id in (${HOT}, ${WRONG_NOTE}, ${WRONG_COUNTER}, ${10 + ((turn * 37) % 1000)});
          update ${table} set flag = 1 - flag where id = 3; update ${table} set note = '${(turn * 7919) % 10_007}' where id = 4;
          insert into ${table} values (${ROWS + turn}, 0, 0, 'new');
          delete from ${table} where id = ${ROWS + turn - 20} and note = 'new'`,
      ),
    );
    const counts = { lagging: 0, falseAlarms: 0, missed: 0, pending: 0 };
    try {
      for (let run = 0; run < RUNS; run++) {
        const id = 1500 + run;
        const [spoil, mend, mark] = [
          [`update ${copy} set n = -1 where id = ${id}`, `update ${copy} set n = 0 where id = ${id}`, `~${id}`],
          [`delete from ${copy} where id = ${id}`, `insert into ${copy} values (${id}, 0, 0, 'fine')`, `-${id}`],
          [`insert into ${copy} values (${-id}, 0, 0, 'fine')`, `delete from ${copy} where id = ${-id}`, `+${-id}`],
        ][run % 3];
        await damage(spoil);
        await caughtUp(pair());
        // On loopback a replica is hardly behind, so every other run starts with one that is held up.
        const isHeld = run % 2 === 0;
        if (isHeld) await pause().then(() => delay(100));
        const expected = [mark, `~${WRONG_NOTE}`, `~${WRONG_COUNTER}`];
        const result = await diff({
          sources: sourcesOf(pair(), "busy", copy),
          sync: "2min",
          samples: 1000,
          ...(run % 5 === 4 && { rowsPerSecond: 10_000 }),
          onLog(_, message) {
            const [, differing] = /^Waiting for .* with (\d+) /.exec(message) ?? [];
            if (differing) counts.lagging += Math.max(0, Number(differing) - expected.length);
            if (differing && isHeld) void resume();
          },
        });
        counts.falseAlarms += marks(result).filter((found) => !expected.includes(found)).length;
        counts.missed += expected.filter((planted) => !marks(result).includes(planted)).length;
        counts.pending += result.rows.pending ?? 0;
        await damage(mend);
      }
    } finally {
      const perSecond = Math.round((await stop()) / ((Date.now() - started) / 1000));
      console.log(`${kind}: ${JSON.stringify(counts)} at ${perSecond} transactions a second`);
    }
    expect(counts).toMatchObject({ falseAlarms: 0, missed: 0 });
    expect(counts.lagging).toBeGreaterThan(RUNS);
  }, 900_000);
});
