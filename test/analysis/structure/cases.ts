import { expect } from "vitest";
import { diffMany, type Result, type StructureFinding } from "../../../src/index.js";

export interface Database {
  readonly uri: string;
  run(statements: string): unknown;
}

/** Two definitions of the table `T`, and the findings between them. What starts with a bracket is its columns. */
export type Case = [left: string, right: string, ...findings: string[]];

export const brief = (findings: readonly StructureFinding[] = []): string[] =>
  findings.map(({ kind, change, columns }) => `${kind} ${change} ${columns}`.trim()).sort();

const PARENTS = `create table if not exists parent (id integer primary key, a int not null, b int not null, unique (a, b));
  create table if not exists other (id integer primary key)`;

let batches = 0;

/** Makes every case's tables, compares them in one run, and demands exactly the findings that were planted. */
export async function expectFindings(left: Database, right: Database, cases: Record<string, Case>): Promise<void> {
  const prefix = `batch${batches++}_`;
  for (const [side, database] of [left, right].entries()) {
    const statements = Object.values(cases).map((one, index) =>
      one[side].replace(/^\(/, "create table T (").replace(/\bT(?=\b|_)/g, `${prefix}${index}`),
    );
    await database.run([PARENTS, ...statements].join(";\n"));
  }
  const sources = [left, right].map(({ uri }) => ({ database: uri, table: `${prefix}*` }));
  const { tables } = await diffMany({ sources, structure: true, mode: "schema" });
  const found = Object.keys(cases).map((name, index) => {
    const table = tables.find((one) => one.name === `${prefix}${index}`);
    const unseen = (table as Result).gaps?.filter(({ source }) => source !== null).map(({ detail }) => detail);
    return [name, unseen ? [...brief(table?.structure), ...unseen].sort() : table];
  });
  const planted = Object.entries(cases).map(([name, [, , ...findings]]) => [name, findings.sort()]);
  expect(Object.fromEntries(found)).toEqual(Object.fromEntries(planted));
}

const AB = "(a int, b int)";
const KEYED = (rest: string) => `(a int, foreign key (a) references ${rest})`;

/** What every engine can declare in these words. */
export const COMMON: Record<string, Case> = {
  "other names": [
    "(id int not null, a int, b int, constraint T_pk primary key (id), constraint T_u unique (a)); create index T_i on T (b, a)",
    "(id int not null primary key, a int, b int); create unique index T_x on T (a); create index T_y on T (b, a)",
  ],
  "no primary key": ["(id int not null primary key)", "(id int not null)", "primary_key removed id"],
  "a wider primary key": [
    "(a int not null, b int not null, primary key (a))",
    "(a int not null, b int not null, primary key (a, b))",
    "primary_key changed a,b",
  ],
  "no longer unique": [
    "(a int, unique (a))",
    "(a int); create index T_i on T (a)",
    "unique removed a",
    "index added a",
  ],
  "the order of an index": [
    `${AB}; create index T_i on T (a, b)`,
    `${AB}; create index T_i on T (b, a)`,
    "index changed a,b",
  ],
  "an index twice": [`${AB}; create index T_i on T (a); create index T_j on T (a)`, `${AB}; create index T_i on T (a)`],
  "a foreign key": [KEYED("parent (id)"), KEYED("parent (id)")],
  "no foreign key": [KEYED("parent (id)"), "(a int)", "foreign_key removed a"],
  "another target": [KEYED("parent (id)"), KEYED("other (id)"), "foreign_key changed a"],
  "crossed columns": [
    "(a int, b int, foreign key (a, b) references parent (a, b))",
    "(a int, b int, foreign key (b, a) references parent (a, b))",
    "foreign_key changed a,b",
  ],
  "not null": ["(a int not null, b int)", "(a int, b int not null)", "not_null removed a", "not_null added b"],
  "equal defaults": [
    `(a int default -1, b decimal(5, 2) default 4.9, c varchar(9) default 'it''s (', d boolean default true,
      e timestamp null default current_timestamp, f int default null, g date default '2030-01-02')`,
    `(a int default -1, b decimal(5, 2) default 4.90, c varchar(9) default 'it''s (', d boolean default true,
      e timestamp null default current_timestamp, f int, g date default '2030-01-02')`,
  ],
  "other defaults": [
    "(a int default 1, b varchar(9) default 'a', c varchar(9) default '01', d int default 0, e varchar(9) default 'null')",
    "(a int default 2, b varchar(9) default 'A', c varchar(9) default '1', d int, e varchar(9))",
    ...["default changed a", "default changed b", "default changed c", "default removed d", "default removed e"],
  ],
  "no check": ["(a int, check (a > 0))", "(a int)", "check removed a"],
  "a view for a table": ["(id int)", "create view T as select id from other", "view changed"],
  "two views": ["create view T as select id from other", "create view T as select id from parent"],
};

const generated = (expression: string, storage: string) =>
  `(a int, g int generated always as (${expression}) ${storage})`;

/** Between two databases of one engine, expressions are compared. */
export const withinEngine = (storage: string): Record<string, Case> => ({
  "a check in other words": [
    "(a int, b int, check (a between 1 and 9 and b in (1, 2)))",
    "(a int, b int, check (1 <= a), check (b in (2, 1)), check (A <= 9))",
  ],
  "another check": ["(a int, check (a > 0))", "(a int, check (a >= 0))", "check changed a"],
  "other brackets": [
    "(a int, b int, check (a * (b + 1) > 0))",
    "(a int, b int, check (a * b + 1 > 0))",
    "check changed a,b",
  ],
  "or and and": [
    "(a int, b int, check (a = 1 or (a = 2 and b = 3)))",
    "(a int, b int, check (a = 1 or a = 2 or b = 3))",
    "check changed a,b",
  ],
  "a generated column": [generated("a * 2", storage), generated("(a*2)", storage)],
  "another generated column": [generated("a * 2", storage), generated("a * 3", storage), "generated changed g"],
  "no longer generated": [generated("a * 2", storage), "(a int, g int)", "generated removed g"],
});

/** Between two engines, they are only known to be there. */
export const betweenEngines = (left: string, right: string): Record<string, Case> => ({
  "a check": ["(a int, check (a > 0))", "(a int, check (a > 0))", "check not_compared a"],
  "one check of two": [
    "(a int, check (a > 0), check (a < 9))",
    "(a int, check (a < 9))",
    ...["check not_compared a", "check removed a"],
  ],
  "a generated column": [generated("a * 2", left), generated("a * 2", right), "generated not_compared g"],
});

/** For engines that have referential actions and descending indexes. */
export const ACTIONS: Record<string, Case> = {
  "another action": [KEYED("parent (id) on delete cascade"), KEYED("parent (id)"), "foreign_key changed a"],
  "another action on update": [
    KEYED("parent (id) on update cascade on delete set null"),
    KEYED("parent (id) on delete set null"),
    "foreign_key changed a",
  ],
  descending: [`${AB}; create index T_i on T (a, b desc)`, `${AB}; create index T_i on T (a, b)`, "index changed a,b"],
};

export const RESTRICT = [KEYED("parent (id) on delete restrict"), KEYED("parent (id) on delete no action")] as const;
