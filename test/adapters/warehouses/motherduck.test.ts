import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { duckdb } from "../../../adapters/duckdb/dialect.js";
import { attachRemote, remoteOf } from "../../../adapters/duckdb/motherduck.js";
import { parseUri } from "../../../conf/uri.js";
import { diff } from "../../../src/index.js";

// Attaching downloads an extension and reaches MotherDuck, so these tests stop short of it.
beforeEach(() => void vi.stubEnv("MOTHERDUCK_TOKEN", undefined).stubEnv("motherduck_token", undefined));
afterEach(() => void vi.unstubAllEnvs());

function recording(refuse = /^$/, reason?: string) {
  const statements: string[] = [];
  async function read(statement) {
    statements.push(statement.render(duckdb));
    if (refuse.test(statements.at(-1))) throw new Error(reason ?? `Cannot run ${statements.at(-1)}`);
    return [["Shop"]];
  }
  return { statements, database: { channel: async () => ({ read, rows: read, close() {} }) } };
}

test.each(["duckdb:md:shop?motherduck_token=abc.def", "duckdb://md:shop?motherduck_token=abc.def"])(
  "%s is remote",
  (uri) => {
    expect(remoteOf(parseUri(uri).filepath, undefined)).toEqual({ name: "shop", token: "abc.def" });
  },
);

test("the token may come from the environment, and a file is not remote", () => {
  vi.stubEnv("MOTHERDUCK_TOKEN", "abc.def");
  expect([remoteOf("md:", undefined), remoteOf("md.duckdb", undefined)]).toEqual([
    { name: "my_db", token: "abc.def" },
    undefined,
  ]);
});

test.each(["motherduck://shop", "duckdb:md:shop"])(
  "%s with no token is refused before any download",
  async (database) => {
    const run = diff({ sources: ["a", "b"].map((table) => ({ database, table })) });
    await expect(run).rejects.toMatchObject({
      code: "LOGIN_REFUSED",
      remedy: expect.stringContaining("MOTHERDUCK_TOKEN"),
    });
  },
);

test("the statements that attach", async () => {
  const { statements, database } = recording();
  expect(await attachRemote(database, { name: "shop", token: "abc.def" })).toBe("Shop");
  expect(statements.slice(0, 2)).toEqual([
    "install motherduck; load motherduck",
    "set motherduck_token = 'abc.def'; attach 'md:shop'",
  ]);
});

test("a share is found under its own name", async () => {
  const { statements, database } = recording();
  await attachRemote(database, { name: "_share/shop/0a1b", token: "abc.def" });
  expect(statements[1]).toContain("attach 'md:_share/shop/0a1b'");
  expect(statements[2]).toContain("lower('shop')");
});

test("saas_mode is refused, not dropped", () => {
  expect(() => remoteOf("md:shop?saas_mode=true", "abc.def")).toThrow(/saas_mode/);
  expect(remoteOf("md:shop?saas_mode=false&attach_mode=single", "abc.def")).toEqual({ name: "shop", token: "abc.def" });
});

test.each([
  [/install/, "UNSUPPORTED", /DuckDB v\d.*Export the table.*\.parquet/s],
  [/attach/, "CONNECT_FAILED", /Check the database's name/],
])("a failure of %s is %s, and hides the token", async (step, code, message) => {
  const error = await attachRemote(recording(step).database, { name: "shop", token: "abc.def" }).catch(
    (thrown) => thrown,
  );
  expect([error.code, error.stack.includes("abc.def")]).toEqual([code, false]);
  expect(error.message).toMatch(message);
});

test("MotherDuck's own refusal of this DuckDB comes with the way round", async () => {
  const { database } = recording(/attach/, "Your DuckDB version (v2.0.0) is not yet supported by MotherDuck.");
  await expect(attachRemote(database, { name: "shop", token: "abc.def" })).rejects.toMatchObject({
    code: "UNSUPPORTED",
    remedy: expect.stringContaining("Export the table"),
  });
});
