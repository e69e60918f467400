import { describe, expect, test } from "vitest";
import { useFolder } from "../support/folder.js";
import { isThorough } from "../support/thorough.js";
import { type Client, tablesOn } from "./repair-clients.js";
import { randomSchema } from "./repair-schemas.js";

const SCHEMAS = Number(process.env.DATADIFF_REPAIR_SCHEMAS ?? (isThorough ? 60 : 1));

/** What a repair promises, tried through one engine's own client. */
export function describeRepair(client: Client): void {
  const { engine } = client;
  const folder = useFolder();
  const isMysql = engine === "mysql" || engine === "mariadb";
  const thorough = test.runIf(isThorough);

  async function given(statements: string) {
    const tables = tablesOn(client, folder);
    await tables.run(statements);
    const mend = async (...request: Parameters<typeof tables.script>) => {
      const code = await tables.script(...request);
      expect(await tables.apply(code), code).toBe("");
      return code;
    };
    return { ...tables, mend };
  }

  describe(`a repair that ${engine}'s client runs`, () => {
    test.each(Array.from({ length: SCHEMAS }, (_, seed) => seed))("random schema %i", async (seed) => {
      const { setUp, old, wanted } = randomSchema(seed, engine);
      const { script, apply, run, compare } = await given(setUp);
      const queries = Object.entries(old).map(
        ([table, lines]) => `select ${lines.split(" ")[0]} from @${table} order by id`,
      );
      const held = async () => (await run(queries.join(";\n"))).map((row) => row.join());
      const bodies = (state: Record<string, string>) =>
        Object.values(state).flatMap((lines) => lines.split(" ").slice(1));
      const options = seed % 5 === 4 ? { noKey: true } : { key: seed % 5 === 3 ? "code" : "id" };
      const code = await script(wanted, options).catch((error) => {
        if (engine !== "duckdb" || !/No exact repair.*the foreign key/.test(error.message)) throw error;
      });
      const errors = code === undefined ? "refused" : await apply(code);
      // DuckDB takes an update of a referenced row's indexed column for a delete.
      if (engine === "duckdb" && /^refused|still referenced by a foreign key/.test(errors))
        return expect(await held()).toEqual(bodies(old));
      expect(errors, `${setUp}\n${code}`).toBe("");
      expect(await held()).toEqual(bodies(wanted));
      expect((await compare(wanted, options)).result).toBe("same");
    });

    const ROWS = `create table @t (id integer primary key, name varchar(9), n integer);
      insert into @t values (1, 'a', 1), (2, 'b', 2), (3, 'c', 3), (4, 'd', 4)`;
    const WANTED = { t: "id,name,n 1,z,1 2,y,2 5,e,5" };

    test.each([
      "update @t set name = 'B' where id = 2",
      ...(isThorough
        ? [
            "update @t set n = null where id = 2",
            "update @t set name = 'd ' where id = 4",
            "delete from @t where id = 4",
            "insert into @t values (5, 'x', 0)",
            "alter table @t drop column n",
          ]
        : []),
    ])("changes nothing after %s", async (meanwhile) => {
      const { script, apply, run, rows } = await given(ROWS);
      const code = await script(WANTED);
      await run(meanwhile);
      const before = await rows("t");
      expect(await apply(code)).toMatch(
        /^(update|delete)/.test(meanwhile) ? /Nothing was changed: a row of .*\(id \d\) has changed/ : /./,
      );
      expect(await rows("t")).toBe(before);
    });

    thorough("changes nothing the second time, in a table with no key", async () => {
      const { mend, apply, rows } = await given("create table @t (n integer); insert into @t values (1)");
      const code = await mend({ t: "n 1 1 2" }, { noKey: true });
      expect(await apply(code)).toContain("the number of rows");
      expect(await rows("t")).toBe("1 1 2");
    });

    thorough("changes nothing if an insert names a column that has gone", async () => {
      const { script, apply, run, rows } = await given(`${ROWS}; create table @u (id integer primary key, n integer)`);
      const code = await script({ ...WANTED, u: "id,n 1,1" }, { key: "id" });
      await run("alter table @u drop column n");
      expect(await apply(code)).not.toBe("");
      expect(await rows("t", "name")).toBe("a b c d");
    });

    thorough("rotates unique values of several types, and keeps the columns that were not compared", async () => {
      const { mend, rows } = await given(`create table @t (id integer primary key, own integer,
          mail varchar(30) not null unique check (mail like '%_.org'), place smallint not null unique check (place > 0), day date not null unique);
        insert into @t values (1, 7, 'anna.org', 1, '2030-01-01'), (2, 8, 'bert.org', 2, '2030-01-02'), (3, 9, 'cleo.org', 32767, '2030-01-03')`);
      await mend(
        { t: "id,mail,place,day 1,bert.org,32767,2030-01-02 2,cleo.org,1,2030-01-01 3,anna.org,2,2030-01-03" },
        { ignoreColumns: "own" },
      );
      expect(await rows("t")).toBe("1,7,bert.org,32767,2030-01-02 2,8,cleo.org,1,2030-01-01 3,9,anna.org,2,2030-01-03");
    });

    test.runIf(isThorough && !["mariadb", "duckdb"].includes(engine))(
      "swaps values under an index on an expression",
      async () => {
        const { mend, rows } = await given(`${ROWS}; create unique index @i on @t ((lower(name)))`);
        await mend({ t: "id,name,n 1,B,1 2,A,2" });
        expect(await rows("t")).toBe("1,B,1 2,A,2");
      },
    );

    test.runIf(isThorough && ["postgresql", "sqlite"].includes(engine))(
      "moves a flag under a partial index",
      async () => {
        const { mend, rows } = await given(
          `${ROWS}; update @t set name = 'a'; create unique index @i on @t (name) where n = 2`,
        );
        await mend({ t: "id,name,n 1,a,2 2,a,1" });
        expect(await rows("t")).toBe("1,a,2 2,a,1");
      },
    );

    thorough("stops or refuses where a column is generated in another way", async () => {
      const { script, apply, rows } = await given(`create table @t (id integer primary key, n integer,
        twice integer generated always as (n * 2) ${engine === "postgresql" ? "stored" : "virtual"}); insert into @t (id, n) values (1, 1)`);
      await expect(script({ t: "id,n,twice 1,1,3" })).rejects.toThrow("differs only in the generated twice");
      expect(await apply(await script({ t: "id,n,twice 1,2,4 2,2,6" }))).toContain("generates another twice (id 2)");
      expect(await rows("t")).toBe("1,1,2");
    });

    const NUMBERED = {
      postgresql: [
        "create table @t (id serial primary key, n int)",
        "create table @t (id int generated always as identity, n int)",
      ],
      mysql: ["create table @t (id int auto_increment primary key, n int)"],
      mariadb: ["create sequence @s; create table @t (id int default (next value for @s) primary key, n int)"],
      sqlite: ["create table @t (id integer primary key autoincrement, n int)"],
      duckdb: ["create sequence @s; create table @t (id int default nextval('@s') primary key, n int)"],
    };

    thorough.each(NUMBERED[engine])("numbers the next row past the others: %s", async (table) => {
      const { mend, run, rows } = await given(table);
      await mend({ t: "id,n 1,1 2000,2" }, { key: "id" });
      await run("insert into @t (n) values (3)");
      expect(await rows("t")).toBe("1,1 2000,2 2001,3");
      // The sequence does not go back with the rows.
      await mend({ t: "id,n 1,1 5,2" }, { key: "id" });
      await run("insert into @t (n) values (3)");
      expect(Number((await rows("t", "max(id)")).trim())).toBeGreaterThan(2001);
    });

    thorough("moves on the sequence of a table whose rows are equal", async () => {
      const { mend, run, rows } = await given(`${NUMBERED[engine][0]}; insert into @t values (1, 1), (9, 2)`);
      await mend({ t: "id,n 1,1 9,2" }, { key: "id" });
      await run("insert into @t (n) values (3)");
      expect(await rows("t")).toBe("1,1 9,2 10,3");
    });

    thorough("lists every column that cannot hold its values", async () => {
      const { script } =
        await given(`create table @t (id integer primary key, a integer not null, own integer not null);
        create table @u (id integer primary key, own integer, b ${engine === "sqlite" ? "numeric" : "decimal(5, 1)"})`);
      await expect(
        script({ t: "id,a 1, 2, 3,1", u: "id,b 1,0.12345678901234567890123" }, { key: "id", ignoreColumns: "own" }),
      ).rejects.toThrow(
        /"a" .* cannot hold NULL \(id 1\) or 1 other value; "own" .* has no default.*; "b" .* cannot hold "0.123/,
      );
    });

    test.runIf(isMysql || engine === "sqlite")("is refused if it would fire a trigger", async () => {
      const body = "insert into @log values (1)";
      const { script, mend } = await given(`${ROWS}; create table @log (n integer);
        create trigger @noted after delete on @t for each row ${isMysql ? body : `begin ${body}; end`}`);
      await expect(script(WANTED)).rejects.toThrow(/each DELETE would fire the trigger \w+noted on/);
      if (isThorough) await mend({ t: "id,name,n 1,z,1 2,b,2 3,c,3 4,d,4" });
    });

    if (isMysql) {
      thorough("is refused for a table with no transactions", async () => {
        const { script } = await given(`${ROWS}; alter table @t engine = MyISAM`);
        await expect(script(WANTED)).rejects.toThrow("uses MyISAM and so cannot roll back");
      });

      thorough("stops at a trigger that the comparison did not see", async () => {
        const { script, apply, run, rows } = await given(ROWS);
        const code = await script(WANTED);
        await run("create trigger @late before update on @t for each row set new.n = 0");
        expect(await apply(code)).toContain("has a trigger or foreign key");
        expect(await rows("t", "name")).toBe("a b c d");
      });

      thorough("leaves a timestamp that sets itself, and follows a key into another letter case", async () => {
        const { mend, rows } = await given(`create table @p (code varchar(3) primary key);
          create table @c (id int primary key, code varchar(3), seen datetime on update current_timestamp, foreign key (code) references @p (code) on delete cascade);
          insert into @p values ('a'); insert into @c values (1, 'a', '2020-01-01')`);
        await mend({ p: "code A", c: "id,code 1,A" }, { autoIntersect: true });
        expect([await rows("p"), await rows("c")]).toEqual(["A", "1,A,2020-01-01 00:00:00"]);
      });
    }

    if (engine === "mariadb") {
      thorough("stores its own types, and finds rows by them", async () => {
        const columns =
          "(id int primary key, u uuid, a inet6, j json, f float, d double, b bit(3), t time(3), y year, e set('x', 'y'))";
        const values = [
          `'123e4567-e89b-12d3-a456-426655440000', '::1', '{"b": 1.50,  "a": []}', 0.1, 1e300, 5, '-838:00:00.5', 2155, 'x,y'`,
          `'00000000-0000-0000-0000-000000000000', '::ffff:1.2.3.4', '"é"', -3e38, 1 / 3e0, 0, '00:00:00', 0, ''`,
        ];
        const filled = (table: string, shift: number) =>
          `create table @${table} ${columns}; insert into @${table} values ${values.map((row, id) => `(${id + shift}, ${row})`)}`;
        const { between } = await given(`${filled("from", 0)}; ${filled("keyed", 1)}; ${filled("bare", 1)}`);
        expect(await between("from", "keyed", {})).toEqual(["", "same"]);
        expect(await between("from", "bare", { noKey: true })).toEqual(["", "same"]);
      });
    }

    if (engine === "postgresql") {
      test("suspends triggers and rules, names them and puts them back", async () => {
        const { mend, run, rows } = await given(`${ROWS}; create table @log (n integer);
          create function @f() returns trigger language plpgsql as 'begin new.n = 0; return new; end';
          create trigger @zero before insert or update on @t for each row execute function @f(); alter table @t enable always trigger @zero;
          create rule @noted as on delete to @t do also insert into @log values (1)`);
        expect(await mend(WANTED)).toMatch(/-- Suspended .* the rule \w+noted.*\n-- Suspended .* the trigger \w+zero/);
        expect([await rows("t"), await rows("log")]).toEqual(["1,z,1 2,y,2 5,e,5", ""]);
        await run(
          "delete from @t where id = 1; delete from @t where id = 2; set session_replication_role = replica; update @t set name = 'f'",
        );
        expect([await rows("t"), await rows("log")]).toEqual(["5,f,0", "1 1"]);
      });

      thorough("suspends the triggers of partitions, and puts a foreign key back as it was", async () => {
        const { mend, run, rows } =
          await given(`create table @t (id int primary key, "u(p" int not null) partition by range (id);
          create table @all partition of @t default; alter table @t add constraint @k foreign key ("u(p") references @t on delete cascade;
          comment on constraint @k on @t is 'it''s kept';
          create function @f() returns trigger language plpgsql as 'begin return null; end';
          create trigger @none before insert on @t for each row execute function @f()`);
        const catalog = `select conname, pg_get_constraintdef(oid), obj_description(oid, 'pg_constraint') from pg_constraint where conrelid = '@t'::regclass order by 1`;
        const before = await run(catalog);
        await mend({ t: "id,u(p 1,2 2,1" });
        await run("insert into @t values (3, 3)");
        expect([await rows("t"), await run(catalog)]).toEqual(["1,2 2,1", before]);
      });

      thorough("names a label that an enum lacks", async () => {
        const { script } = await given("create type @e as enum ('a'); create table @t (id int primary key, v @e)");
        await expect(script({ t: "id,v 1,a 2,b 3,a" })).rejects.toThrow('cannot hold "b" (id 2)');
      });
    }

    if (engine === "sqlite") {
      thorough("does not let a table's own ON CONFLICT replace a row, nor go on once the disk is full", async () => {
        const { script, apply, run, rows } = await given(
          "create table @t (id integer primary key, name text unique on conflict replace); insert into @t values (1, 'a')",
        );
        const code = await script({ t: `id,name 2,${"x".repeat(500_000)} 3,c` });
        expect(await apply(`pragma max_page_count = 1;\n${code}`)).toContain("full");
        await run("insert into @t values (9, 'c')");
        expect(await apply(code)).toContain("UNIQUE");
        expect(await rows("t")).toBe("1,a 9,c");
      });

      thorough("stops at a child that was not compared, though a session has foreign keys on", async () => {
        const { script, apply, rows } = await given(
          `${ROWS}; create table @c (t references @T on delete cascade); insert into @c values (3), (99)`,
        );
        expect(await apply(`pragma foreign_keys = on;\n${await script(WANTED)}`)).toContain("would have no parent");
        expect(await apply(await script({ t: "id,name,n 3,c,3" }))).toBe("");
        expect([await rows("t"), await rows("c")]).toEqual(["3,c,3", "3 99"]);
      });

      thorough.each(["", "strict", "without rowid"])(
        "stores every kind of value, and finds it again: %s",
        async (kind) => {
          const columns = `(id integer primary key, i integer, r real, t text, b blob, a ${kind === "strict" ? "any" : ""}) ${kind}`;
          const values = [
            "9223372036854775807, 0.1, '007', x'00ff', 1",
            "-9223372036854775808, 1.0 / 3, 'a' || char(10, 0, 27) || '''', x'', 'x'",
            "0, 5e-324, '', null, 1.5",
            "null, -9e999, 'é😀', x'41', x'01'",
            "1, 1.7976931348623157e308, '1.0', x'5c', '007'",
            "2, 1234567890123456789012.0, ' ', x'00', 123456789012345678.0",
          ];
          const filled = (table: string, shift: number) =>
            `create table @${table} ${columns}; insert into @${table} values ${values.map((row, id) => `(${id + shift}, ${row})`)}`;
          const { between, rows } = await given(`${filled("from", 0)}; ${filled("keyed", 1)}; ${filled("bare", 1)}`);
          const exact = "id, quote(i), quote(r), hex(t), quote(b), iif(id = 5, '', quote(a))";
          for (const [table, options] of [
            ["keyed", {}],
            ["bare", { noKey: true }],
          ] as const) {
            expect(await between("from", table, options)).toEqual(["", "same"]);
            expect(await rows(table, exact)).toBe(await rows("from", exact));
          }
        },
      );
    }
  });
}
