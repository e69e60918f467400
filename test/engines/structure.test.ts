import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { loadDriver } from "../../adapters/optional.js";
import { diff } from "../../src/index.js";
import {
  ACTIONS,
  betweenEngines,
  brief,
  COMMON,
  type Database,
  expectFindings,
  RESTRICT,
  withinEngine,
} from "../analysis/structure/cases.js";
import { changeUri, onMysql } from "../servers/index.js";
import { newLogin, type TestDatabase, uniqueName, useDatabase, useServer } from "../support/databases.js";
import { useFolder } from "../support/folder.js";
import { provideMariadb } from "./servers/mariadb.js";

const pg = useDatabase("postgresql");

describe("SQLite", () => {
  const Driver = loadDriver<new (path: string) => { exec(code: string): { close(): void } }>(
    "SQLite",
    "better-sqlite3",
  );
  const folder = useFolder();
  const [one, two] = ["one.db", "two.db"].map(
    (file): Database => ({
      uri: `sqlite:${folder.path(file)}`,
      run: (statements) => new Driver(folder.path(file)).exec(statements).close(),
    }),
  );
  const trigger = (head: string, value = 1) => `(a int); create trigger T_t ${head} on T begin select ${value}; end`;

  test("against itself", async () => {
    await expectFindings(one, two, {
      ...COMMON,
      ...ACTIONS,
      ...withinEngine("virtual"),
      restrict: [...RESTRICT, "foreign_key changed a"],
      "quotes and comments": [
        `([a b] int default 1 /* check (x) */ check ([a b] > 0), s text default "x", -- references other\n p int references PARENT)`,
        `("a b" int default (1), s text default 'x', p int references parent (ID), check (0 < \`a b\`))`,
      ],
      deferred: [
        "(a int references parent, b int references other deferrable initially deferred)",
        "(b int references other, a int references parent)",
        "foreign_key changed b",
      ],
      "partial and computed indexes": [
        "(a int, s text); create index T_i on T (a) where a > 0; create index T_j on T (lower(s) desc)",
        "(a int, s text); create index T_i on T (a) where a > 1; create index T_j on T (LOWER( s ) DESC)",
        "index changed a",
      ],
      collation: ["(s text collate nocase unique)", "(s text unique)", "unique changed s"],
      autoincrement: ["(id integer primary key autoincrement)", "(id integer primary key)", "sequence changed id"],
      "a trigger": [trigger("update"), trigger("before update")],
      "another body": [trigger("after insert"), trigger("after insert", 2), "trigger not_compared"],
      "another event": [trigger("after insert"), trigger("after delete"), "trigger removed", "trigger added"],
    });
  });

  test("against PostgreSQL", async () => {
    await expectFindings(one, pg, {
      ...COMMON,
      ...ACTIONS,
      ...betweenEngines("stored", "stored"),
      "the row id": ["(id integer primary key)", "(id int primary key)"],
      "the row id and serial": ["(id integer primary key)", "(id serial primary key)"],
      autoincrement: ["(id integer primary key autoincrement)", "(id int primary key)", "sequence removed id"],
      "a key of text": ["(id text primary key)", "(id text primary key)"],
      "the time": ["(t datetime default (datetime('now')))", "(t timestamp default now())"],
    });
  });
});

describe("MariaDB", () => {
  const server = useServer(provideMariadb);
  const [one, two] = [0, 1].map(() => {
    const name = uniqueName("datadiff");
    const uri = () => changeUri(server().uri, { pathname: name });
    beforeAll(async () => void (await onMysql(server().uri, `create database ${name} character set utf8mb4`)));
    afterAll(async () => void (await onMysql(server().uri, `drop database ${name}`)));
    return {
      engine: "mysql",
      get uri() {
        return uri();
      },
      run: (statements: string) => onMysql(uri(), statements),
    } as TestDatabase;
  });

  test("against itself", async () => {
    await expectFindings(one, two, {
      ...COMMON,
      ...ACTIONS,
      ...withinEngine("virtual"),
      restrict: [...RESTRICT],
      "a check of a column": ["(a int check (a > 0))", "(a int, check (a > 0))"],
      ignored: ["(a int, key (a))", "(a int, key (a) ignored)", "index changed a"],
      "computed defaults": [
        "(a int, b int default (a + 1), s text default concat('a', ' b'))",
        "(a int, b int default (a + 2), s text default concat('a', ' c'))",
        ...["default changed b", "default changed s"],
      ],
    });
  });

  test("against PostgreSQL", async () => {
    await expectFindings(one, pg, {
      ...COMMON,
      ...ACTIONS,
      ...betweenEngines("virtual", "stored"),
      json: ["(j json)", "(j jsonb)"],
      "auto-increment": ["(id int auto_increment primary key); insert into T values (9)", "(id serial primary key)"],
    });
  });

  test("a login that may only read sees constraints, and says that it sees no triggers", async () => {
    await one.run("create table seen (a int check (a > 0), foreign key (a) references parent (id))");
    await two.run("create table seen (a int)");
    const databases = [await newLogin(one, "grant select on seen to LOGIN"), two.uri];
    const sources = databases.map((database) => ({ database, table: "seen" }));
    const { structure, gaps, record } = await diff({ sources, structure: true });
    expect(brief(structure)).toEqual(["check removed a", "foreign_key removed a"]);
    expect(gaps).toMatchObject([{ kind: "structure", source: "left" }]);
    expect(record?.sources[0].server_version).toMatch(/MariaDB/);
  });
});
