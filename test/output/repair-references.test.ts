import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { type DiffOptions, diff, diffMany } from "../../src/index.js";
import { changeUri } from "../servers/index.js";
import { type TestDatabase, uniqueName, useDatabase, useDatabases } from "../support/databases.js";
import { useFolder } from "../support/folder.js";

const databases = useDatabases();
const { postgresql, mysql, duckdb } = databases;
/** A MySQL view is taken to read every table of its database, so other tests' cascades would count. */
const bareMysql = useDatabase("mysql");
const folder = useFolder();
const STOPS = /Nothing was changed: ON (DELETE|UPDATE) .* could touch rows of/;
const ORPHANS = /Nothing was changed: rows of .* would have no parent in/;

/** Makes tables, whose names start with @ here, and gives ways to mend them from CSV text and to read them. */
async function given(database: TestDatabase, statements: string) {
  const prefix = uniqueName("t");
  const run = (code: string) => database.run(code.replaceAll("@", `${prefix}_`));
  await run(statements);
  async function script(wanted: Record<string, string>, options: Partial<DiffOptions> = {}) {
    const out = folder.path(`${prefix}.sql`);
    const runs = Object.entries(wanted).map(([table, rows]) => {
      const path = folder.write(`${prefix}_${table}.csv`, `${rows.replaceAll(" ", "\n")}\n`);
      return [table, { sources: [path, database.table(`${prefix}_${table}`)], ...options }];
    });
    await diffMany({ runs: Object.fromEntries(runs), out });
    return readFileSync(out, "utf8");
  }
  return {
    prefix,
    run,
    script,
    mend: async (...request: Parameters<typeof script>) => database.run(await script(...request)),
    rows: async (table: string) => (await run(`select * from @${table} order by 1`)).map((row) => row.join()).join(" "),
  };
}

const family = (action: string) => `create table @p (id int primary key, name varchar(9) unique);
  create table @c (id int primary key, p int, foreign key (p) references @p (id) ${action});
  insert into @p values (1, 'a'), (2, 'b'), (3, 'c'); insert into @c values (10, 1), (11, 1), (12, 2)`;

describe.each([postgresql, mysql])("on $engine", (database) => {
  test.each(["on delete cascade", "on delete set null", ""])(
    "children move or go before their parent: %s",
    async (action) => {
      const { mend, rows } = await given(database, family(action));
      await mend({ p: "id,name 2,b 4,c", c: "id,p 10,4 12,2 13,4" });
      expect([await rows("p"), await rows("c")]).toEqual(["2,b 4,c", "10,4 12,2 13,4"]);
    },
  );

  test.each(["cascade", "set null", ...(database === postgresql ? ["set default"] : [])])(
    "on delete %s stops at a child that was not compared",
    async (action) => {
      const { mend, rows } = await given(database, family(`on delete ${action}`));
      await expect(mend({ p: "id,name 2,z" })).rejects.toThrow(STOPS);
      expect([await rows("p"), await rows("c")]).toEqual(["1,a 2,b 3,c", "10,1 11,1 12,2"]);
      await mend({ p: "id,name 1,a 2,z" });
      expect(await rows("p")).toBe("1,a 2,z");
    },
  );

  test("it stops at a child that stays, and keeps those of a parent that is deleted and inserted again", async () => {
    const { mend, rows } = await given(database, family("on delete cascade"));
    await expect(mend({ p: "id,name 2,b", c: "id,p 11,1 12,2" })).rejects.toThrow(STOPS);
    await mend({ p: "id,name 1,z 2,b 3,c" }, { noKey: true });
    expect([await rows("p"), await rows("c")]).toEqual(["1,z 2,b 3,c", "10,1 11,1 12,2"]);
  });

  test("a tree is mended in its own order, and a ring is deleted only whole", async () => {
    const { mend, rows, run } = await given(
      database,
      `create table @t (id int primary key, up int, foreign key (up) references @t (id) on delete cascade);
      insert into @t values (1, 1), (2, 1), (3, 2), (4, 3), (5, null), (6, 5), (20, 6); update @t set up = 6 where id = 5`,
    );
    await expect(mend({ t: "id,up 1,1 2,1 3,2 4,3 20,6" })).rejects.toThrow(ORPHANS);
    await run("delete from @t where id = 20");
    await mend({ t: "id,up 3,7 4,3 7,8 8,8" });
    expect(await rows("t")).toBe("3,7 4,3 7,8 8,8");
  });

  test("on update cascade may touch only the children that are repaired", async () => {
    const { mend, rows } = await given(
      database,
      `create table @p (id int primary key, zone int, code varchar(9), unique (zone, code));
      create table @c (id int primary key, zone int, code varchar(9), foreign key (zone, code) references @p (zone, code) on update cascade);
      insert into @p values (1, 0, 'a'), (2, 0, 'x'); insert into @c values (10, 0, 'a'), (11, 0, 'a')`,
    );
    const p = "id,zone,code 1,0,b 2,0,x";
    await expect(mend({ p })).rejects.toThrow(STOPS);
    await expect(mend({ p, c: "id,zone,code 10,0,b 11,0,a" })).rejects.toThrow(ORPHANS);
    await mend({ p, c: "id,zone,code 10,0,b 11,0,x" });
    expect(await rows("c")).toBe("10,0,b 11,0,x");
  });

  test("a view that could cascade is refused", async () => {
    const { script } = await given(database, `${family("on delete cascade")}; create view @v as select * from @p`);
    await expect(script({ v: "id,name 2,b" }, { key: "id" })).rejects.toThrow(
      "is a view, and a change to it may cascade",
    );
  });

  test("a view is refused beside its table, or if it cannot be written to", async () => {
    const { script } = await given(
      database === mysql ? bareMysql : database,
      `create table @t (id int); create view @v as select * from @t; create view @w as select * from @t;
      create view @n as select count(*) as id from @t`,
    );
    await expect(script({ t: "id 1", v: "id 1" })).rejects.toThrow(/_v may share rows with .*_t.*--tables-only/s);
    await expect(script({ v: "id 1", w: "id 1" })).rejects.toThrow(/_w may share rows with .*_v/);
    await expect(script({ n: "id 1" })).rejects.toThrow("is a view that cannot be written to");
  });

  test("control characters in names are escaped", async () => {
    const column = database === mysql ? "`v\u001b[2J`" : '"v\u001b[2J"';
    const { script, rows } = await given(
      database,
      `create table @t (id int primary key, ${column} text); insert into @t values (1, 'a')`,
    );
    const code = await script({ t: "id,v\u001b[2J 1,$do$\u001b\\' 2,\u009b" });
    expect(code).not.toMatch(/(?!\n)\p{Cc}/u);
    await database.run(code);
    expect(await rows("t")).toBe("1,$do$\u001b\\' 2,\u009b");
  });
});

test("MySQL undoes the script even if its client goes on after an error", async () => {
  const { script, rows } = await given(mysql, family("on delete cascade"));
  const client = await (await import("mysql2/promise")).createConnection({ uri: mysql.uri });
  for (const statement of (await script({ p: "id,name 2,b" })).split(/;\s/))
    await client.query(statement).catch(() => {});
  await client.end();
  expect([await rows("p"), await rows("c")]).toEqual(["1,a 2,b 3,c", "10,1 11,1 12,2"]);
});

test("MySQL stops at a foreign key that the comparing login could not see", async () => {
  const { prefix, rows } = await given(mysql, family("on delete cascade"));
  await mysql.run(`create user ${prefix}; grant select on ${prefix}_p to ${prefix}`);
  const target = { database: changeUri(mysql.uri, { username: prefix, password: "" }), table: `${prefix}_p` };
  const out = folder.path("hidden.sql");
  await diff({ sources: [[{ id: 2, name: "b" }], target], out }).finally(() => mysql.run(`drop user ${prefix}`));
  await expect(mysql.run(readFileSync(out, "utf8"))).rejects.toThrow("Nothing was changed");
  expect(await rows("c")).toBe("10,1 11,1 12,2");
});

test("PostgreSQL stops at children that row security hides", async () => {
  const { prefix, script, rows, run } = await given(postgresql, family("on delete cascade"));
  await run("create role @r; grant all on @p, @c to @r; alter table @c enable row level security");
  const applied = postgresql.run(`set role ${prefix}_r;\n${await script({ p: "id,name 2,b" })}`);
  await expect(applied.finally(() => run("drop owned by @r; drop role @r"))).rejects.toThrow(STOPS);
  expect(await rows("c")).toBe("10,1 11,1 12,2");
});

test("PostgreSQL guards partitions once, and leaves deferrable keys to the commit", async () => {
  const parted = await given(
    postgresql,
    `create table @p (id int primary key, found int) partition by list (id); create table @rest partition of @p default;
    create table @c (p int references @p on delete cascade); insert into @p values (1, 1); insert into @c values (1)`,
  );
  expect((await parted.script({ p: "id,found" })).match(/could touch/g)).toHaveLength(1);
  await expect(parted.mend({ p: "id,found" }, { noKey: true })).rejects.toThrow(STOPS);
  await expect(parted.mend({ rest: "id,found" })).rejects.toThrow(STOPS);
  const { mend, rows } = await given(postgresql, family("deferrable"));
  await mend({ p: "id,name 2,b 4,a", c: "id,p 10,4" });
  expect(await rows("c")).toBe("10,4");
});

test("DuckDB, whose keys have no actions, gets parents first and refuses to orphan a child", async () => {
  const { mend, rows } = await given(duckdb, family(""));
  await mend({ c: "id,p 10,1 11,1 12,2 13,4", p: "id,name 1,a 2,b 4,d" });
  await expect(mend({ p: "id,name 2,b 4,d" })).rejects.toThrow(/foreign key/);
  expect([await rows("p"), await rows("c")]).toEqual(["1,a 2,b 4,d", "10,1 11,1 12,2 13,4"]);
});

test("a row is not mended twice, through a table and its heir or through two runs", async () => {
  const { script, mend, rows, prefix } = await given(
    postgresql,
    "create table @p (id int); create table @c () inherits (@p)",
  );
  await expect(script({ p: "id 1", c: "id 1" })).rejects.toThrow(/_p may share rows with .*_c/);
  const one = { sources: [folder.write("once.csv", "id\n1\n"), postgresql.table(`${prefix}_c`)] };
  await expect(diffMany({ runs: { one, two: one }, out: folder.path("twice.sql") })).rejects.toThrow(
    "more than one comparison",
  );
  await mend({ c: "id 1" });
  expect(await rows("p")).toBe("1");
});

test("DuckDB gets a label with a control character, and cannot be given such a name", async () => {
  const { script, rows } = await given(
    duckdb,
    `create table @e (id int, v enum('\u001b')); create table @n ("\u001b" int)`,
  );
  const code = await script({ e: "id,v 1,\u001b" }, { key: "id" });
  await duckdb.run(code);
  expect([code.includes("\u001b"), await rows("e")]).toEqual([false, "1,\u001b"]);
  await expect(script({ n: "\u001b 1" }, { noKey: true })).rejects.toThrow("holds a control character");
});

test("DuckDB is refused a parent that goes with its children, a circle and a trigger", async () => {
  const { script, run } = await given(
    duckdb,
    `${family("")}; create table @t (id int primary key, up int references @t (id)); create table @log (id int)`,
  );
  await expect(script({ p: "id,name 1,a 3,c", c: "id,p 10,1 11,1" })).rejects.toThrow("in the same transaction");
  await expect(script({ t: "id,up 1,2 2,1" })).rejects.toThrow("no order of the rows satisfies the foreign key");
  await run("create trigger @noted after insert on @t for each statement insert into @log values (1)");
  await expect(script({ t: "id,up 1," })).rejects.toThrow(/each INSERT would fire the trigger \w+noted/);
});
