import { beforeAll, expect, test } from "vitest";
import { diff, suggestMapping } from "../../src/index.js";
import { useDatabase } from "../support/databases.js";
import { useFolder } from "../support/folder.js";

const [postgresql, mysql, folder] = [useDatabase("postgresql"), useDatabase("mysql"), useFolder()];
const ids = Array.from({ length: 1500 }, (_, id) => id);
const pairsOf = async (options) => (await suggestMapping(options)).map(({ left, right }) => `${left}=${right}`).sort();

beforeAll(async () => {
  // The two flags have the same values over all, and differ only in which rows have them.
  await postgresql.run(`create table t (id int primary key, price numeric(9, 2), odd boolean, even boolean, one int, lost int);
    insert into t select n, n / 2.0, n % 2 = 1, n % 2 = 0, 1, n from generate_series(1499, 0, -1) n`);
  await mysql.run(`create table t (id int primary key, cost decimal(9, 3), a boolean, b boolean, c int, fresh int);
    insert into t values ${ids.map((id) => `(${id}, ${id % 50 ? id / 2 : -1}, ${1 - (id % 2)}, ${id % 2}, 1, ${id + 1})`)}`);
});

test("columns with unlike names are paired by their values in rows of the same key", async () => {
  const sources = [postgresql.table("t"), mysql.table("t")];
  expect(await pairsOf({ sources })).toEqual(["even=a", "odd=b", "price=cost"]);
  expect(await pairsOf({ sources, mode: "schema" })).toEqual(["lost=cost"]);
  expect((await diff({ sources, fuzzyMap: true, yes: true })).changed_columns).toEqual({ price: 30 });
});

test("a file is paired with a table, also where its key is what was renamed", async () => {
  const file = folder.write("t.csv", `id,Unit Cost\n${ids.map((id) => `${id},${id / 2}`).join("\n")}\n`);
  expect(await pairsOf({ sources: [file, postgresql.table("t")], key: "id" })).toEqual(["Unit Cost=price"]);
  const renamed = folder.write("u.csv", `number,sum\n${ids.map((id) => `${id},${id / 2}`).join("\n")}\n`);
  expect(await pairsOf({ sources: [file, renamed], key: "id" })).toEqual(["Unit Cost=sum", "id=number"]);
});
