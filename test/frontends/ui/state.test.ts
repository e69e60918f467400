import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../../conf/toml.js";
import { Forms } from "../../../src/frontends/ui/forms.js";
import { NOT_KEPT } from "../../../src/frontends/ui/protocol.js";
import { redacted } from "../../../src/frontends/ui/redact.js";
import { useFolder } from "../../support/folder.js";
import { askAt, file, ownUi, query, startUi, table } from "./support.js";

const folder = useFolder();
const filesIn = (root) =>
  readdirSync(root, { recursive: true, encoding: "utf8" })
    .map((name) => join(root, name))
    .filter((path) => statSync(path).isFile());

test.each([
  [
    table("postgresql://me:hunter2@db/shop?sslmode=require&sslpassword=hunter3", "t"),
    "postgresql://me:_@db/shop?sslmode=require&sslpassword=_",
  ],
  [table("databricks://sql/1.0/abc:hunter3@host/main/default", "t"), "databricks://sql/1.0/abc:_@host/main/default"],
  [table(`mysql://me:${NOT_KEPT}@db:3306/shop`, "t"), "mysql://me:_@db:3306/shop"],
  [table("mysql://me@db:3306/shop", "t"), "mysql://me@db:3306/shop"],
  [table("snowflake://me@acme/db/s?key=-----BEGIN%20PRIVATE%20KEY-----abc", "t"), "snowflake://me@acme/db/s?key=_"],
  [table("bigquery://project/set?keyfile=%7B%22a%22%7D", "t"), "bigquery://project/set?keyfile=_"],
  [table("bigquery://project/set?keyfile=keys/a.json", "t"), "bigquery://project/set?keyfile=keys/a.json"],
  [table("mysql://me:hunt", "t"), ""],
  [table("mysql://me:1234", "t"), ""],
  [table("mysql://me:hunter2/x@db/shop", "t"), ""],
  [table("host=db password=hunter2", "t"), ""],
  [file("mysql://me:hunter2@db/shop"), "mysql://me:_@db/shop"],
  [file("https://me:hunter2@host/a.csv?k=hunter3"), "https://me:_@host/a.csv?k=_"],
  [file("data/a b.csv"), "data/a b.csv"],
])("no password is stored: %j", (source, stored) => {
  const { sources } = redacted({ sources: [source], options: {} }, loadConfig(folder.write("empty.toml", "")));
  expect(sources[0].address.replaceAll(NOT_KEPT, "_")).toBe(stored);
});

test("saved runs are bounded, and a damaged or later file is passed over", async () => {
  const forms = await Forms.open(folder.path("bounded"));
  const draft = { sources: [], options: {} };
  await Promise.all(Array.from({ length: 100 }, (_, index) => forms.save(`../${index}`, draft)));
  await expect(forms.save("one more", draft)).rejects.toThrow("Delete one first");
  await forms.save("../7", { ...draft, options: { key: "id" } });
  const [first, second] = filesIn(folder.path("bounded"));
  writeFileSync(first, "{");
  writeFileSync(second, readFileSync(second, "utf8").replace('"version":1', '"version":2'));
  expect(await forms.saved()).toHaveLength(98);
});

test("the form, saved runs and results outlive a restart, with no masked value, and old results go", async () => {
  const state = folder.path("state");
  const rows = (tail, amount) =>
    `select range as id, 'private' || (${tail}) as email, ${amount} as amount from range(50)`;
  const draft = {
    sources: [
      query("duckdb::memory:", rows("range", 1), { expr: "email=nullif(email, 'private')" }),
      query("duckdb::memory:", rows("-range", 2)),
    ],
    options: { key: "id", mask: "email", where: "email <> 'private7'", structure: true },
  };
  for (let old = 10; old < 22; old++)
    mkdirSync(join(state, "results", `00000000000${old}-00000000`), { recursive: true });
  const before = await startUi(folder.root, "--state", state);
  const { answer: run } = await askAt(before.url, "run", draft);
  await askAt(before.url, "remember", draft);
  await askAt(before.url, "save", { ...draft, subject: "nightly" });
  await before.stop();
  expect(readdirSync(join(state, "results"))).toHaveLength(10);
  expect(statSync(join(state, "forms")).mode & 0o777).toBe(0o700);
  expect(filesIn(state).filter((path) => readFileSync(path, "utf8").includes("private"))).toEqual([]);

  const { url } = await ownUi(folder.root, "--state", state);
  const { answer } = await askAt(url, "setup");
  expect(answer.draft.options).toEqual({ ...draft.options, where: `email <> ${NOT_KEPT}` });
  expect(answer.shelf).toEqual({ results: [run], saved: [{ name: "nightly", draft: answer.draft }] });
  const csv = run.downloads.find(({ format }) => format === "csv").address;
  expect((await (await fetch(new URL(csv, url))).text()).match(/,amount,1,2/g)).toHaveLength(49);
  expect((await askAt(url, "run", answer.draft)).failure).toMatchObject({ place: { side: 1, name: "table" } });
  expect((await askAt(url, "discard", { subject: run.id })).answer.results).toEqual([]);
  expect((await fetch(new URL(csv, url))).status).toBe(404);
});
