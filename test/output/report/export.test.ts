import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { SaxesParser } from "saxes";
import { describe, expect, test } from "vitest";
import { diff, show } from "../../../src/index.js";
import { useDatabase } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";
import { AFTER, AWKWARD, awkward, BEFORE, manyTables, people, TERMINAL_CODES } from "./samples.js";

const folder = useFolder();
const read = (...names: string[]) => readFileSync(folder.path(...names), "utf8");
const lines = (...names: string[]) =>
  read(...names)
    .trimEnd()
    .split("\n");
const csv = (name: string) => ({ export: folder.path(name), exportFormat: "csv" }) as const;

describe("the CSV report", () => {
  test("has a line for each key and changed column", async () => {
    await people({ out: folder.path("people.csv"), includeUnchanged: true, samples: 0 });
    expect(lines("people.csv")).toEqual([
      "kind,id,column,left,right",
      'changed,2,name,Grace,"Grace "',
      'changed,2,city,,""',
      "removed,3,,(present),(missing)",
      "changed,4,total,40,-41",
      "added,5,,(missing),(present)",
      "changed,6,name,Niklaus,Nik\u200blaus",
      "changed,6,city,Zürich,Zu\u0308rich",
      "unchanged,1,,(present),(present)",
    ]);
  });

  test("has a value for each of three sources, under names that differ", async () => {
    const row = (kind: number, left: string) => [{ kind, left }];
    await diff({ sources: [row(1, "a"), row(1, "b"), row(1, "a")], key: ["kind"], out: folder.path("three.csv") });
    expect(lines("three.csv")).toEqual(["kind,kind_,column,left,right,source3", "changed,1,left,a,b,a"]);
  });

  test("has one header for all the tables of a run", async () => {
    await manyTables({ out: folder.path("run.csv") });
    const records = parse(read("run.csv"), { columns: true });
    expect(records).toHaveLength(12);
    expect(records.slice(0, 3)).toMatchObject([
      { table: "broken", kind: "error", key: "", left: expect.stringContaining('no column "nope"') },
      { table: "lost", kind: "missing" },
      { table: "fresh", kind: "new" },
    ]);
    expect(records[3]).toEqual({
      table: "people",
      kind: "changed",
      key: '{"id":"2"}',
      column: "name",
      left: "Grace",
      right: "Grace ",
    });
    expect(records.at(-1)).toMatchObject({ table: "../<tags>", kind: "added", key: '{"value":"z"}' });
  });

  test("lets no formula or control code through, in any file", async () => {
    await awkward({ out: folder.path("awkward.csv"), ...csv("awkward") });
    const exported = readdirSync(folder.path("awkward")).filter((name) => name.endsWith(".csv"));
    for (const content of [read("awkward.csv"), ...exported.map((name) => read("awkward", name))]) {
      expect(content).not.toMatch(TERMINAL_CODES);
      expect(
        parse(content)
          .flat()
          .filter((cell) => /^\s*[-=+@]/.test(cell)),
      ).toEqual([]);
    }
    const cells = parse(read("awkward.csv")).flat();
    for (const text of ["'=SUM(A1:A9)", "' @lead", AWKWARD[1], 'line\n# two\\r\n"three", four;\tfive'])
      expect(cells).toContain(text);
  });
});

describe("--export", () => {
  const [postgresql, mysql] = [useDatabase("postgresql"), useDatabase("mysql")];

  test.each(["hashdiff", "joindiff"] as const)(
    "writes whole rows, duplicates and left-out columns by %s",
    async (algorithm) => {
      const right = algorithm === "joindiff" ? postgresql : mysql;
      await postgresql.run(`create table old_${algorithm} (note text, id int, amount numeric(6, 2), legacy text);
      insert into old_${algorithm} select 'n' || i, i, i, 'l' || i from generate_series(1, 3000) i;
      insert into old_${algorithm} values ('n7', 7, 7, 'l7'), (null, null, 0, 'no key')`);
      const rows = Array.from({ length: 3000 }, (_, index) => index + 2).map(
        (id) => `(${id}, ${id === 5 ? 0 : id}, 'other', 'f${id}')`,
      );
      await right.run(
        `create table fresh (id int, amount numeric(8, 3), note text, extra text); insert into fresh values ${rows}`,
      );
      const result = await diff({
        sources: [postgresql.table(`old_${algorithm}`), { ...right.table("fresh"), name: "new copy" }],
        ...{ key: ["id"], ignoreColumns: ["note"], algorithm, bisectionThreshold: 50, includeUnchanged: true },
        ...csv(algorithm),
      });
      expect(result.rows).toMatchObject({ removed: 3, added: 1, changed: 1, unchanged: 2998 });
      expect(lines(algorithm, "only_in_left.csv")).toEqual([
        "note,id,amount,legacy",
        "n1,1,1,l1",
        "n7,7,7,l7",
        ",,0,no key",
      ]);
      expect(lines(algorithm, "only_in_new_copy.csv")).toEqual(["id,amount,note,extra", "3001,3001,other,f3001"]);
      const unchanged = parse(read(algorithm, "unchanged.csv"), { columns: true }).map(({ id }) => Number(id));
      expect(unchanged).toEqual(Array.from({ length: 2999 }, (_, index) => index + 2).filter((id) => id !== 5));
      expect(lines(algorithm, "columns.csv")).toEqual(["position,column,changed,unchanged", "1,amount,1,2998"]);
    },
  );

  test("keeps exact values in Parquet, and adds a record for each run", async () => {
    const options = { export: folder.path("parquet", "nested") };
    await awkward(options);
    await awkward(options);
    const files = readdirSync(options.export).sort();
    expect(files.map((name) => name.replace(/^log_\d{4}-\d\d-\d\dT\d{6}Z_?/, "log"))).toEqual([
      ...["bitmap", "changes", "columns", "log", "log", "only_in__i_old__i____", "only_in__new"].map(
        (stem) => `${stem}.parquet`,
      ),
      "upset.svg",
    ]);
    const rowsOf = async (name: string) => (await show({ source: join(options.export, name), rows: 100 })).preview;
    const changes = await rowsOf("changes.parquet");
    expect(new Set(changes.filter(({ kind }) => kind === "changed").map(({ id }) => id))).toEqual(new Set(AWKWARD));
    expect(await rowsOf(files[3])).toMatchObject([{ result: "different", changed: String(AWKWARD.length) }]);
    const image = read("parquet", "nested", "upset.svg");
    new SaxesParser({ xmlns: true }).write(image).close();
    expect(image).toContain(`>${AWKWARD.length}</text>`);
  });

  test("has a bit for each of 130 columns, and counts the sets that change together", async () => {
    const row = (id: number, changed: number[] = []) => ({
      id,
      ...Object.fromEntries(Array.from({ length: 130 }, (_, index) => [`c${index}`, Number(changed.includes(index))])),
    });
    const changes = [[0, 64, 129], [65], [0, 64, 129], [1]];
    const { change_patterns } = await diff({
      sources: [changes.map((_, id) => row(id)), changes.map((changed, id) => row(id, changed))],
      ...{ key: ["id"], topN: 2, ...csv("wide") },
    });
    const bitmaps = parse(read("wide", "bitmap.csv"), { columns: true }).map(({ bitmap }) => [...bitmap]);
    expect(bitmaps.map((bits) => bits.flatMap((bit, index) => (bit === "1" ? index : [])))).toEqual(changes);
    expect(change_patterns).toEqual({
      rows: 4,
      top: [
        { columns: ["c0", "c64", "c129"], rows: 2 },
        { columns: ["c1"], rows: 1 },
      ],
    });
  });

  test("gives each table of a run a folder inside its own", async () => {
    await manyTables({ ...csv("run"), includeUnchanged: true });
    expect(readdirSync(folder.path("run")).sort()).toEqual(["_.__tags_", "people", "same", "verdict.json"]);
    expect(JSON.parse(read("run", "verdict.json"))).toMatchObject({ result: "error", gaps: [{ table: "fresh" }] });
    expect(lines("run", "same", "changes.csv")).toEqual(["kind,code,column,left,right"]);
    expect(lines("run", "same", "unchanged.csv")).toEqual(["code", "a"]);
    expect(lines("run", "_.__tags_", "only_in_right.csv")).toEqual(["value", "z"]);
  });

  test("names the rows that one of three sources lacks", async () => {
    await diff({ sources: [BEFORE, AFTER, BEFORE], key: ["id"], ...csv("n") });
    expect(lines("n", "unmatched_in_source3.csv")).toEqual(["id,name,city,total", "3,Edsger,Austin,30"]);
  });

  test("never replaces a source, and refuses what it cannot do", async () => {
    const source = folder.write("own/changes.csv", "id\n1\n");
    await expect(diff({ sources: [source, [{ id: 2 }]], ...csv("own") })).rejects.toThrow("would be overwritten");
    expect([read("own", "changes.csv"), existsSync(folder.path("own", "bitmap.csv"))]).toEqual(["id\n1\n", false]);
    await expect(people({ export: source })).rejects.toMatchObject({ code: "WRITE_FAILED" });
    await expect(people({ includeUnchanged: true })).rejects.toThrow("--export and -o csv only");
    await expect(people({ includeUnchanged: true, limit: 1, ...csv("cut") })).rejects.toMatchObject({ code: "USAGE" });
  });
});
