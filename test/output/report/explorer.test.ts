import { mkdtempSync, readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { parseRunOptions } from "../../../conf/request.js";
import { savedReport } from "../../../src/frontends/ui/explore.js";
import { type DiffOptions, diff } from "../../../src/index.js";
import { csvHeader, csvLines } from "../../../src/output/report/explorer/entry.js";
import { finderOf, parseQuery, SORTS } from "../../../src/output/report/explorer/query.js";
import { buildStore, Store } from "../../../src/output/report/explorer/store.js";
import { withRuntime } from "../../../src/runtime/runtime.js";
import { redraw } from "../../../src/workflows/redraw.js";
import { useDatabase } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";
import { awkward, manyTables, orders } from "./samples.js";

const folder = useFolder();
const [page, events, csv] = ["report.html", "report.jsonl", "report.csv"].map((name) => folder.path(name));
const read = (path: string) => readFileSync(path, "utf8");
const embedded = (html = read(page)) =>
  [...html.matchAll(/<script type="application\/json">(.*?)<\/script>/g)].map(([, data]) => JSON.parse(data));
const compare = (options: Partial<DiffOptions>) => diff({ sources: orders(), key: ["id"], out: page, ...options });

/** The file that the web page gives for the last run. */
async function downloaded(result): Promise<string> {
  let html = "";
  const run = { result, events, folder: mkdtempSync(folder.path("run")) };
  async function write(chunks) {
    html = await text(Readable.from(chunks));
  }
  await savedReport(run, write, new AbortController().signal);
  return html;
}

describe("a saved page", () => {
  test("holds 10,000 differences of every kind, and says so, while the result lists 20", async () => {
    const range = (from: number, value: string) => ({
      database: "duckdb::memory:",
      query: `select range as id, '${value}' as v from range(${from}, ${from + 15_000})`,
    });
    const result = await compare({ sources: [range(0, "a"), range(100, "b")], out: [page, events] });
    expect((await downloaded(result)) === read(page)).toBe(true);
    const [{ entries }] = embedded();
    const count = (wanted: string) => entries.filter(({ kind }) => kind === wanted).length;
    expect([count("removed"), count("changed"), count("added"), result.differences.length]).toEqual([
      100, 9800, 100, 20,
    ]);
    expect(entries[9899].key).toEqual({ id: "9899" });
    expect(read(page)).toContain("This file holds 10,000 of 15,100 differing rows");
  });

  test.each([
    [{ samples: 20 }, [20]],
    [{ summary: true }, []],
  ])("is bounded by %o", async (options, counts) => {
    await compare(options);
    expect(embedded().map(({ entries }) => entries.length)).toEqual(counts);
    expect(read(page)).not.toContain("Tromsø");
  });

  test("is the same from a piped stream and from the web page, and holds no masked value", async () => {
    const result = await compare({ out: [page, events] });
    const live = embedded();
    expect(live[0].entries).toHaveLength(144);
    expect(await downloaded(result)).toBe(read(page));
    await redraw(Readable.from([read(events)]), parseRunOptions({ out: page }), {}, {});
    expect(embedded()).toEqual(live);
    for (const write of [
      () => redraw(events, parseRunOptions({ out: page, mask: "name,city" }), {}, {}),
      () => compare({ mask: ["name", "city"] }),
    ]) {
      await write();
      expect(embedded()[0].entries).toHaveLength(144);
      expect(read(page)).not.toMatch(/buyer|oslo|troms/i);
    }
  });
});

describe("a page of a server's table", () => {
  const database = useDatabase("postgresql");

  test("names the host and the date", async () => {
    const { settings } = await compare({ sources: [{ database: database.uri, query: "select 1 as id" }, [{ id: 1 }]] });
    const { host } = new URL(database.uri);
    expect(settings.hosts).toEqual({ left: host });
    expect(read(page)).toMatch(RegExp(`Compared ${settings.started_at.slice(0, 10)} [\\d:]+ UTC, on ${host}<`));
  });
});

test("each cause filters to exactly the rows that it counts", async () => {
  const changes: Record<string, (id: number) => [unknown, unknown]> = {
    spaces: (id) => ["a b", ["a b ", "a  b", "A B", null, "zzz"][id % 5]],
    codes: (id) => [["007", "é", "é", "", "né"][id % 5], ["7", "Ã©", "e", null, "n?"][id % 5]],
    cut: (id) => [`long text ${id}`, id % 5 ? "long t" : "x"],
    plus: (id) => [id, id % 5 ? id + 3 : -id - 1],
    floats: (id) => [id + 0.1, id % 5 ? id + 0.4 : -1],
    times: (id) => [1000 + 37 * id, id % 5 ? (1000 + 37 * id) * 100 : 1],
    rounded: (id) => [id + 0.123 + id / 1000, id % 5 ? Number((id + 0.123 + id / 1000).toFixed(1)) : -1.234],
    zone: (id) => [new Date(id * 1e8), new Date(id * 1e8 + (id % 5 ? 72e5 : 1e6 * (id + 1)))],
    swapped: (id) => ["2030-01-02", id % 5 ? "2030-02-01" : "never"],
  };
  const side = (index: number) =>
    Array.from({ length: 40 }, (_, id) => ({
      id,
      ...Object.fromEntries(Object.entries(changes).map(([column, change]) => [column, change(id)[index]])),
    }));
  const { causes } = await compare({ sources: [side(0), side(1)] });
  const [{ table, entries }] = embedded();
  const found = causes.map((_, cause) => finderOf(table, entries)(parseQuery(table, new URLSearchParams({ cause }))));
  expect(found.map(({ length }) => length)).toEqual(causes.map(({ rows }) => rows));
  expect(new Set(causes.map(({ rule }) => rule?.match.test)).size).toBeGreaterThanOrEqual(15);
});

const QUERIES = [
  ...["", "text=20", "text=BUYER+z+name", "text=201&match=key", "text=20&match=key", "text=%25", "text='", "text=%00"],
  ...[
    "text=%3Cscript%3Ealert(1)%3C/script%3E&match=key",
    "text=z&match=key",
    "kind=removed",
    "column=1",
    "column=set-1",
  ],
  ...["cause=0", "cause=1&sort=smallest", "column=1&sort=largest", "offset=100", "size=100", "size=7&offset=-1&sort=x"],
  ...Object.keys(SORTS).map((sort) => `sort=${sort}`),
];

test.each([
  ["one table", (out) => compare({ out })],
  ["awkward text", (out) => awkward({ out, samples: undefined })],
  ["many tables", (out) => manyTables({ out })],
])("the store on disk answers as the page does, for %s", async (_, run) => {
  const result = await run([page, events, csv]);
  expect(embedded(await downloaded(result))).toEqual(embedded());
  const path = folder.path("store.parquet");
  await withRuntime(parseRunOptions({}), {}, async ({ scratch }) => {
    await buildStore(scratch, result, events, path);
    for (const { table, entries } of embedded()) {
      const part = result.tables?.findIndex(({ name }) => name === table.name) ?? 0;
      const [store, find] = [new Store(scratch, path, part), finderOf(table, entries)];
      for (const asked of QUERIES) {
        const query = parseQuery(table, new URLSearchParams(asked));
        const all = find(query);
        const expected = { total: all.length, entries: all.slice(query.offset, query.offset + query.size) };
        expect(await store.page(query), asked).toEqual(expected);
      }
      const all = await Readable.from(store.all(parseQuery(table, new URLSearchParams()))).toArray();
      expect(all.flat()).toEqual(entries);
      if (!result.tables) expect(csvHeader(table) + csvLines(table, entries)).toBe(read(csv));
    }
  });
});
