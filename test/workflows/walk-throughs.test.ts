import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { PAIRS } from "../servers/replication.js";
import { runCommand } from "../support/command.js";
import { type TestDatabase, useDatabase, useServer } from "../support/databases.js";
import { useFolder } from "../support/folder.js";

const squeezed = (text: string) => text.replace(/ +/g, " ").trim();

/** Runs a page's commands in order. Each must exit as its comment says, and print what the page shows after it. */
async function follow(
  page: string,
  folder: ReturnType<typeof useFolder>,
  databases: Record<string, Pick<TestDatabase, "uri" | "run">>,
) {
  const env = Object.fromEntries(Object.entries(databases).map(([name, { uri }]) => [name, uri]));
  const text = readFileSync(new URL(`../../docs/${page}`, import.meta.url), "utf8");
  let [printed, commands] = ["", 0];
  for (const [, language, block = ""] of text.matchAll(/^```(\w+)\n(.*?)^```/gms)) {
    if (language === "toml") folder.write("datadiff.toml", block);
    if (language === "sql") await databases.NEW?.run(block);
    if (language === "text") expect(squeezed(printed)).toContain(squeezed(block));
    for (const line of language === "sh" ? block.trim().split("\n") : []) {
      const [command = "", status] = line.split(/ +# exits with /);
      const [program, ...args] = command.split(" ").map((word) => word.replace(/^["']|["']$/g, ""));
      if (program === "psql") {
        await databases[args[0]?.slice(1) ?? ""]?.run(readFileSync(folder.path(args.at(-1) ?? ""), "utf8"));
        continue;
      }
      const words = args.map((word) => (word.startsWith("$") ? String(env[word.slice(1)]) : word));
      const finished = await runCommand(words, { cwd: folder.root, env });
      expect(finished.status, `${line}\n${finished.stdout}${finished.stderr}`).toBe(Number(status));
      printed = finished.stdout;
      commands += 1;
    }
  }
  expect(commands).toBeGreaterThan(4);
}

describe("docs/migration.md", () => {
  const [OLD, NEW, folder] = [useDatabase("mysql"), useDatabase("postgresql"), useFolder()];

  test("does what it says", async () => {
    const orders = (row: (id: number) => string) =>
      Array.from({ length: 12 }, (_, id) => `(${id + 1}, 'paid', ${row(id)})`).join();
    const alike = ["countries", "currencies"].map(
      (name) => `create table ${name} (code varchar(3) primary key); insert into ${name} values ('EU');`,
    );
    await OLD.run(`${alike.join("")} create table tmp_import (id int);
      create table customers (id int primary key, name text, post_code text);
      insert into customers values (1, 'Ada Lovelace', 'W1'), (2, 'Grace Hopper', '10001'), (3, 'Zoë', null);
      create table products (id int primary key, search_text text); insert into products values (1, 'pen');
      create table orders (id int auto_increment primary key, status text, total int, placed_at datetime, key (placed_at));
      create table OrderLines (LineId int primary key); insert into OrderLines values (1);
      insert into orders values ${orders((id) => `${id + 1}50, '2030-${id + 1}-10 12:00'`)}, (99, 'draft', 0, null)`);
    await NEW.run(`${alike.join("")}
      create table clients (id int primary key, name text, postal_code text);
      insert into clients values (1, 'Ada Lovela', 'W1'), (2, 'Grace Hopp', '10001');
      create table products (id int primary key); insert into products values (1);
      create table order_lines (line_id int primary key); insert into order_lines values (1);
      create table orders (id serial primary key, status text, total numeric(9, 2), placed_at timestamptz);
      insert into orders values ${orders((id) => `${id + 1}.5, '2030-${id + 1}-10 12:00 Europe/Berlin'`)}`);
    folder.write("export/countries.csv", "code\nEU\n");
    await follow("migration.md", folder, { OLD, NEW });
  });
});

describe("docs/replication.md", () => {
  const [pair, folder] = [useServer(PAIRS["PostgreSQL, logical"]), useFolder()];

  test("does what it says", async () => {
    const { source: PRIMARY, replica: REPLICA, create, pause } = pair();
    await create(
      "create table orders (id int primary key, status text, updated_at timestamptz)",
      `insert into orders select id, 'paid', '2020-01-01' from generate_series(1, 5000) id;
      update orders set status = 'sent', updated_at = now() - interval '1 hour' where id = 1234`,
    );
    await REPLICA.run("update orders set status = 'paid', updated_at = '2020-01-01' where id = 1234");
    await pause();
    await PRIMARY.run(`insert into orders values (5001, 'new', now());
      update orders set status = 'sent', updated_at = now() where id = 7`);
    folder.write("enable-subscription.sql", "alter subscription feed enable");
    await follow("replication.md", folder, { PRIMARY, REPLICA });
  });
});
