import { expect, onTestFinished, test } from "vitest";
import { onPostgres, startPostgres } from "../../servers/index.js";
import { compare, marks } from "../../support/compare.js";

test("a NOT NULL that is NOT VALID hides no row from the slices", async () => {
  const { uri: database, stop } = await startPostgres({ major: 18 });
  onTestFinished(stop);
  for (const [value, table] of ["a", "b"].entries()) {
    await onPostgres(
      database,
      `create table ${table} as select generate_series(1, 200000) id, 0 v; insert into ${table} values (null, ${value});
      create index on ${table} (id); analyze ${table}; alter table ${table} add not null id not valid`,
    );
  }
  const result = await compare(
    { database, table: "a" },
    { database, table: "b" },
    { key: "id", algorithm: "hashdiff" },
  );
  expect(marks(result)).toEqual(["~null"]);
});
