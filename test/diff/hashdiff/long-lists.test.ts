import { describe, expect, test } from "vitest";
import { connect } from "../../../adapters/postgresql/connection.js";
import { dialectFor } from "../../../adapters/postgresql/dialect.js";
import { registerAdapter } from "../../../adapters/registry.js";
import { diff } from "../../../src/index.js";
import { useDatabase } from "../../support/databases.js";

const postgresql = useDatabase("postgresql");

registerAdapter({
  engine: "postgresql13",
  title: "PostgreSQL, spoken to as version 13",
  tested: "stand-in",
  load: async () => async (settings, context) => ({
    ...(await connect({ ...settings, driver: "postgresql" }, context)),
    dialect: dialectFor({ encoding: "UTF8", version: 130000 }),
  }),
});

describe.each([
  ["DuckDB", () => "duckdb::memory:"],
  ["PostgreSQL before 14", () => postgresql.uri.replace("postgresql:", "postgresql13:")],
])("%s gets a long list of integers as one text", (_, database) => {
  async function listsIn(options: object): Promise<number> {
    const queries: string[] = [];
    const sources = ["0", "(id % 20 = 7)::int"].map((value) => ({
      database: database(),
      query: `select id, ${value} as v from generate_series(0, 19999) t(id)`,
    }));
    const { rows } = await diff({ sources, key: ["id"], ...options, onLog: (_, query) => queries.push(query) });
    expect(rows).toMatchObject({ changed: 1000, unchanged: 19_000 });
    return queries.filter((query) => /in \(select (cast\()?unnest/.test(query)).length;
  }

  test("of unequal buckets", async () => {
    expect(await listsIn({ algorithm: "hashdiff", bisectionFactor: 4, bisectionThreshold: 4 })).toBeGreaterThan(0);
  });

  test("of keys that are looked at again", async () => {
    expect(await listsIn({ algorithm: "joindiff", recheck: "1ms" })).toBeGreaterThan(0);
  });
});
