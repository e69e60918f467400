import { expect, test } from "vitest";
import { connect } from "../../../adapters/duckdb/connection.js";
import { duckdb } from "../../../adapters/duckdb/dialect.js";
import { registerAdapter } from "../../../adapters/registry.js";
import { sql, text } from "../../../adapters/sql.js";
import { diff } from "../../../src/index.js";

// DuckDB, with lists of integers sent as one text, as long ones are to SQL Server.
const inManyIntegers = (value, integers) =>
  sql`${value} in (select unnest(string_split(${text(integers.join())}, ','))::bigint)`;
registerAdapter({
  engine: "listing",
  title: "Listing",
  tested: "not run",
  load: async () => async (_, context) => ({
    ...(await connect({ driver: "duckdb" }, context)),
    inProcess: false,
    dialect: { ...duckdb, inManyIntegers },
  }),
});

test("differences in many buckets are fetched by the dialect's own list", async () => {
  const queries: string[] = [];
  const sources = ["0", "(id % 500 = 7)::int"].map((value) => ({
    database: { driver: "listing" },
    query: `select id, ${value} as v from range(20000) t(id)`,
  }));
  const options = { algorithm: "hashdiff", bisectionFactor: 400, bisectionThreshold: 1000 } as const;
  const { rows } = await diff({ sources, key: ["id"], ...options, onLog: (_, query) => queries.push(query) });
  expect(rows).toMatchObject({ changed: 40, unchanged: 19_960 });
  expect(queries.join()).toContain("string_split");
});
