import { beforeAll, expect, test } from "vitest";
import { useDatabase } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";
import { askAt, file, query, table, useUi } from "./support.js";

const folder = useFolder();
const ui = useUi(folder.root);
const [postgresql, mysql] = [useDatabase("postgresql"), useDatabase("mysql")];
const [left, right] = [table(postgresql.uri, "orders"), table(mysql.uri, "orders")];

beforeAll(async () => {
  await postgresql.run(`create table orders (id int primary key, "Unit Price" numeric(9, 2), "Full Name" text);
    insert into orders values (1, 1.00, 'Ann'), (2, 2.00, 'Bo');
    create schema sales; create table sales."a.b" (id int)`);
  await mysql.run(`create table orders (id int primary key, \`Unit Price\` decimal(9, 2), \`Who It Is\` text);
    insert into orders values (1, 1.01, 'Ann'), (2, 2.00, 'Bo')`);
});

test.each([
  ["limit", [left, right], { limit: "many" }, "Limit must be a whole number"],
  ["2.timezone", [left, { ...right, options: { timezone: "Mars" } }], {}, "Time zone must be"],
  ["minAge", [left, right], { minAge: "5min" }, "“Min age” and “Max age” need"],
  ["ignoreColumns", [left, right], { key: "id", ignoreColumns: "id, nope" }, '"nope"'],
  ["map", [left, right], { map: "Full Name=nope" }, '"nope"'],
  ["2.table", [left, table(mysql.uri, "order")], {}, "Did you mean"],
  ["2.table", [left, table(mysql.uri, "select 1")], {}, "Switch this source to Query"],
  ["2.address", [left, table(`${mysql.uri}_no`, "orders")], {}, "_no"],
  ["2.address", [left, file("nowhere.csv")], {}, "nowhere.csv"],
  ["1.table", [query(postgresql.uri, "select nope from orders"), right], { where: "id > 0" }, "nope"],
  ["2.where", [left, { ...right, options: { where: "nope > 0" } }], { where: "id > 0" }, "nope"],
  ["where", [{ ...left, options: { where: "id > 0" } }, right], { where: "nope > 0" }, "nope"],
  ["1.expr", [{ ...left, options: { expr: "id=nope + 1" } }, right], { where: "id > 0" }, "nope"],
])("a wrong %s is put down to its field, with no flag in the message", async (field, sources, options, words) => {
  const { place, problem, remedy } = (await askAt(ui.url, "run", { sources, options })).failure;
  expect(`${problem} ${remedy}`).toContain(words);
  expect(`${problem} ${remedy}`).not.toMatch(/(^|\s)--?[a-z\d]/);
  expect([place?.side, place?.name].filter(Boolean).join(".")).toBe(field);
});

test("names with spaces work in a suggested mapping and in a tolerance", async () => {
  const sources = [left, right];
  const { answer } = await askAt(ui.url, "mapping", { sources });
  expect(answer).toEqual([{ value: "Full Name=Who It Is", label: "Full Name → Who It Is", note: "100% equal values" }]);
  const options = { map: answer[0].value, toleranceAbs: " Unit Price = 0.01 " };
  expect((await askAt(ui.url, "run", { sources, options })).answer.verdict).toBe("same");
});

test("a connection's tables are listed as they have to be typed, and a dry run plans each", async () => {
  const listed = async (source) =>
    (await askAt(ui.url, "tables", { sources: [source] })).answer.map(({ value }) => value);
  expect(await listed(table(mysql.uri, ""))).toEqual(["orders"]);
  expect(await listed(table(postgresql.uri, "sales."))).toEqual(['sales."a.b"']);
  const sources = [table(postgresql.uri, "*"), table(mysql.uri, "*")];
  expect((await askAt(ui.url, "plan", { sources })).answer).toMatch(/^orders\nDry run: no rows were compared/);
});
