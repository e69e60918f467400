import { beforeAll, describe, expect, test } from "vitest";
import { diff } from "../../../src/index.js";
import { describeConformance } from "../../conformance/index.js";
import { useDatabase, useServer } from "../../support/databases.js";
import { ENGINES, useFixture } from "./fixtures.js";
import { redshiftStandIns, startRedshift } from "./redshift-front.js";

// PostgreSQL stands in. This covers the protocol, the cursor and the catalog's logic, and not Redshift's own SQL.
const server = useDatabase("postgresql");
const front = useServer(() => startRedshift(server.uri));

beforeAll(() => server.run(redshiftStandIns(server.name)));

describe("on PostgreSQL", () => {
  const types = { ...ENGINES.redshift.types, binary: null, json: null };
  describeConformance({
    ...useFixture("The Redshift adapter", () => front().uri, { ...ENGINES.redshift, types }),
    slowQuery: "select pg_sleep(60)",
  });
});

describe("comparisons", () => {
  beforeAll(() =>
    server.run(`create table orders (id int primary key, price float8, ratio float8, note varchar(20));
      insert into orders select id, id / 100.0, 1 / id::float8, 'note' from generate_series(1, 2500) id;
      create table copied as table orders;
      update copied set ratio = 0.33333333333333337 where id = 3;
      update copied set note = 'note ' where id = 2400`),
  );

  test.each([
    ["across engines", () => server.uri, "hashdiff"],
    ["by checksums", () => front().uri, "hashdiff"],
    ["by a join", () => front().uri, "joindiff"],
  ] as const)("the last bit of a float and a trailing space are found %s", async (_, uri, algorithm) => {
    const left = { database: uri(), table: "orders" };
    const { rows, differences } = await diff({
      sources: [left, { database: front().uri, table: "copied" }],
      algorithm,
    });
    expect(rows).toMatchObject({ changed: 2, unchanged: 2498 });
    expect(differences[0].values).toEqual({
      left: { ratio: "0.3333333333333333" },
      right: { ratio: "0.33333333333333337" },
    });
  });

  test.each([
    ["hashdiff", 2],
    ["joindiff", 1],
  ] as const)("%s scans a side %i times", async (algorithm, scans) => {
    const queries: string[] = [];
    const sources = ["orders", "copied"].map((table) => ({ database: front().uri, table }));
    await diff({ sources, algorithm, onLog: (_, message) => queries.push(message) });
    expect(queries.filter((query) => query.includes('"copied"') && !/limit 0$|: explain /.test(query))).toHaveLength(
      scans,
    );
  });

  test("times kept as text get their zone's offset, though exact text is a digest here", async () => {
    await server.run(`create table local_times as values (1, '2024-01-15 12:00:00'), (2, '2024-07-15 12:00:00');
      create table instants as values (1, timestamp '2024-01-15 11:00:00'), (2, timestamp '2024-07-15 10:00:00')`);
    const sources = [
      { database: front().uri, table: "local_times", timezone: "Europe/Berlin" },
      server.table("instants"),
    ];
    expect((await diff({ sources, key: ["column1"] })).rows).toMatchObject({ changed: 0, unchanged: 2 });
  });

  test("floats of a few places need no fetch across engines", async () => {
    const result = await diff({
      sources: [server.table("orders"), { database: front().uri, table: "copied" }],
      columns: ["price"],
    });
    expect([result.result, result.cost.rows_fetched]).toEqual(["same", 0]);
  });
});

describe("sessions", () => {
  // Redshift makes these checks when it plans a query, as PostgreSQL runs an immutable function.
  beforeAll(() =>
    server.run(`create function guard(kind text) returns bool immutable language plpgsql as $$ begin
        if 'true' in (current_setting('redshift.enable_case_sensitive_identifier'),
          current_setting('redshift.enable_case_sensitive_super_attribute')) then
          raise '% protected relation does not support session level config on case sensitivity', kind;
        end if;
        return true; end $$;
      create function external() returns bool immutable language plpgsql as $$ begin
        if current_setting('transaction_read_only')::bool then raise 'transaction is read-only'; end if;
        return true; end $$;
      create function exact() returns bool immutable return current_setting('redshift.enable_case_sensitive_identifier')::bool;
      create table plain as select 1 as id, 'a'::varchar(9) as note;
      create view masked as select * from plain where guard('DDM');
      create view over_masked as table masked;
      create view filtered as select * from plain "RLS SecureScan" where guard('RLS');
      create view lake as select * from plain "LF SecureScan";
      create view alike as select *, note as "Note" from masked;
      create view shared as select * from plain where external();
      create view "Mixed" as select id, case when exact() then 'b' else note end as note from plain`),
  );
  const against = (source: object, other = "plain") =>
    diff({
      sources: [source, { table: other }].map((one) => ({ database: front().uri, ...one })),
      key: ["id"],
      algorithm: "hashdiff",
    });

  test.each([
    [{ table: "plain" }, []],
    [{ table: "shared" }, []],
    [{ table: "masked" }, ["masking"]],
    [{ table: "over_masked" }, ["masking"]],
    [{ query: "select * from over_masked" }, ["masking"]],
    [{ table: "filtered" }, ["masking", "row_security"]],
    [{ table: "lake" }, ["row_security"]],
  ])("%j is compared, with the gaps %j", async (source, kinds) => {
    const { result, gaps } = await against(source);
    expect([result, gaps.map(({ kind }) => kind)]).toEqual(["same", kinds]);
  });

  test("a name keeps its capitals beside a table with a policy", async () => {
    expect((await against({ table: "Mixed" }, "masked")).changed_columns).toEqual({ note: 1 });
  });

  test("under a policy, columns that differ only in letter case are refused", async () => {
    await expect(against({ table: "alike" })).rejects.toMatchObject({ code: "UNSUPPORTED" });
  });
});
