import { copyFileSync, utimesSync } from "node:fs";
import { describe, expect, test } from "vitest";
import type { Progress } from "../../adapters/contract.js";
import { copyTo, framed, vectorBytes } from "../adapters/files/writers.js";
import { runCommand } from "../support/command.js";
import { compare, marks, type Options } from "../support/compare.js";
import { useFolder } from "../support/folder.js";
import { isThorough } from "../support/thorough.js";

const folder = useFolder();
let files = 0;

/** Compares by `id`, demands what a plain join finds, and tells how many rows were cancelled before the join. */
async function cancelling(left, right, options: Options = {}) {
  let cancelled = 0;
  const onLog = (_: string, message: string) => {
    cancelled += Number(/^([\d,]+) rows? cancelled/.exec(message)?.[1].replaceAll(",", "") ?? 0);
  };
  const given = options.noKey ? options : { key: ["id"], ...options };
  const result = await compare(left, right, { ...given, onLog });
  const joined = await compare(left, right, { ...given, algorithm: "joindiff" });
  for (const part of ["result", "rows", "sources", "ledger", "changed_columns", "causes"])
    expect(result[part]).toEqual(joined[part]);
  const listed = (one) => one.differences.map((difference) => JSON.stringify(difference)).sort();
  expect(listed(result)).toEqual(listed(joined));
  return { cancelled, marks: marks(result), duplicates: result.sources.map((source) => source.duplicate_keys) };
}

describe("records of text files", () => {
  const csv = (text: string) => folder.write(`${files++}.csv`, text.replaceAll(" ", "\n"));
  const SAME = "id,v 7,a 8,b 9,c";

  test.each<[string, string, string, Options, number, string[], number[]?]>([
    ["identical files", SAME, SAME, {}, 3, []],
    ["another order", `${SAME} 1,x 2,y`, "id,v 9,c 3,z 1,X 7,a 8,b", {}, 3, ["+3", "-2", "~1"]],
    ["another line end", `${SAME} 1,x`, `${SAME} 1,y `.replaceAll(" ", "\r "), {}, 3, ["~1"]],
    ["a key that is also among the rest", `${SAME} 1,x`, `${SAME} 1,x 1,y`, {}, 3, ["+1"], [0, 1]],
    ["a duplicate on both sides, quoted once", `${SAME} 1,x "1",y`, `${SAME} 1,x "1",y`, {}, 3, [], [1, 1]],
    ["empty keys", `${SAME} ,x "",y`, `${SAME} ,x "",y`, {}, 3, [], [1, 1]],
    ["keys that are equal ignoring case", `${SAME} k,x K,y`, `${SAME} k,x K,z`, { ignoreCase: true }, 4, ["~K"]],
    ["keys that are equal once respelled", `${SAME} NA,x ,y`, `${SAME} NA,x ,y`, { nullValues: ["NA"] }, 0, [], [1, 1]],
    ["line breaks in cells", `${SAME} 1,"x 2,y" 3,z`, `${SAME} 1,"x 2,Y" 3,z`, {}, 4, ["~1"]],
    ["blank lines and empty rows", `${SAME}  , 1,x ,`, `${SAME} 1,y `, {}, 3, ["~1"]],
    ["copies of a row, with no key", `${SAME} 1,x 1,x`, `${SAME} 1,x`, { noKey: true }, 3, ["-"]],
    [
      "a mark at the start of a row",
      "7,a 8,b \ufeff1,x",
      "7,a 8,b 1,x",
      { noKey: true, noHeader: true },
      1,
      ["+", "-"],
    ],
    ["the same bytes under other headers", "id,v,w 1,a,b", "id,w,v 1,a,b", {}, 0, ["~1"]],
    ["the same bytes with columns mapped across", "id,v,w 1,a,b", "id,v,w 1,a,b", { map: ["v=w", "w=v"] }, 0, ["~1"]],
    ["a title line and a footer", `Report  ${SAME} 1,x end`, `${SAME} 1,y end`, { skipFooter: 1 }, 3, ["~1"]],
    ["another encoding", `${SAME} 1,x`, `${SAME} 1,y`, { encoding: "latin1" }, 3, ["~1"]],
    ["rows that have to be padded", `${SAME} 1 2`, `${SAME} 1, 2,y`, { padRows: true }, 4, ["~2"]],
    ["a filter", SAME, SAME, { where: "id > 7" }, 0, []],
  ])("%s", async (_, left, right, options, cancelled, marks, duplicates = [0, 0]) => {
    const found = await cancelling(csv(left), csv(right), options);
    expect(found).toEqual({ cancelled, marks, duplicates: options.noKey ? found.duplicates : duplicates });
  });

  test("the same bytes under other rules", async () => {
    const path = csv(`${SAME} 1,NA`);
    expect(await cancelling({ path, nullValues: ["NA"] }, path)).toMatchObject({ cancelled: 0, marks: ["~1"] });
  });

  test("a change to any one byte of a record is found", async () => {
    const lines = (cell: (id: number) => string) => Array.from({ length: 400 }, (_, id) => `${id},${cell(id)}`);
    const plain = (id: number) => "x".repeat(1 + (id % 20));
    const edited = (id: number) =>
      [...plain(id)].map((letter, at) => (at === Math.floor(id / 20) ? "y" : letter)).join("");
    const found = await cancelling(
      ...([plain, edited].map((cell) => csv(["id,v", ...lines(cell)].join(" "))) as [string, string]),
    );
    expect([found.cancelled, found.marks.length]).toEqual([190, 210]);
  });

  test("large files, which are read on threads of their own", async () => {
    const query = (edit: string) =>
      `select range as id, repeat(md5(range::text), 13) || ${edit} as v from range(42000)`;
    const left = await copyTo(folder.path("left.csv"), query("''"));
    const right = await copyTo(folder.path("right.csv"), query("if(range % 10000 = 9999, '!', '')"));
    const { stdout, stderr } = await runCommand([left, right, "-k", "id", "--json", "-v"]);
    expect(JSON.parse(stdout).rows).toMatchObject({ changed: 4, unchanged: 41_996 });
    expect(stderr).toContain("41,996 rows cancelled");
  });
});

describe("records of JSON files", () => {
  const SAME = ['{"id": "x", "v": 1}', '{"id": "y"}', '{"id": "w", "v": null}', '{"v": 2, "id": "z"}'];
  const jsonl = (...records: string[]) => folder.write(`${files++}.jsonl`, records.join("\n"));

  test.each<[string, string[], string[], number, string[], number[]?]>([
    ["a changed value", ['{"id": "a", "v": 1}'], ['{"id": "a", "v": 2}'], 3, ["~a"]],
    ["other spaces and another order of members", ['{"id": "a", "v": 1}'], ['{"v":1,"id":"a"}'], 4, []],
    ["a value that moved to another column", ['{"id": "a", "v": 1, "w": null}'], ['{"id": "a", "w": 1}'], 0, ["~a"]],
    ["a key in two spellings", ['{"id": "\\u0079"}'], ['{"id": "\\u0079"}'], 0, [], [1, 1]],
    ["a key that only one side escapes", [], ['{"id": "\\u0079", "v": 3}'], 0, ["+y"], [0, 1]],
    [
      "keys that are missing, null or empty",
      ["{}", '{"id": null}', '{"id": ""}'],
      ['{"v": 1}', '{"id": ""}'],
      4,
      ["+null", "-null", "-null"],
      [1, 0],
    ],
    ["a key that is also among the rest", [], ['{"id": "y", "v": 3}'], 2, ["+y"], [0, 1]],
  ])("%s", async (_, left, right, cancelled, marks, duplicates = [0, 0]) => {
    const found = await cancelling(jsonl(...SAME, ...left), jsonl(...SAME, ...right));
    expect(found).toEqual({ cancelled, marks, duplicates });
  });

  const usual = (spell: (id: number) => string) =>
    Array.from({ length: 300 }, (_, id) => `{"v": 1, "id": ${spell(id)}}`);

  test.each([
    ["a signed zero", String, "-0"],
    ["a fraction of zero", String, "7.0"],
    ["an escape", (id: number) => `"k${id}"`, '"\\u006b7"'],
    ["an escaped slash", (id: number) => `"/${id}"`, '"\\/7"'],
  ])("a key that comes again after many usual records, with %s", async (_, spell, again) => {
    const records = usual(spell).toSpliced(200, 0, `{"v": 1, "id": ${again}}`);
    expect(await cancelling(jsonl(...records), jsonl(...records))).toMatchObject({ marks: [], duplicates: [1, 1] });
  });

  test("a key whose last part is missing, in records that end before it and after it", async () => {
    const records = [...SAME.slice(0, 1), '{"id": "k"}', '{"id": "k", "w": 1}', '{"id": "a"}', '{"id": "b"}'];
    const found = await cancelling(jsonl(...records), jsonl(...records), { key: ["id", "v"] });
    expect(found).toEqual({ cancelled: 2, marks: [], duplicates: [1, 1] });
  });

  test("keys with one spelling are not read again", async () => {
    const [left, right] = [usual(String), usual(String).with(200, '{"v": 2, "id": 200}')];
    const { stdout, stderr } = await runCommand([jsonl(...left), jsonl(...right), "-k", "id", "--json", "-d"]);
    expect(JSON.parse(stdout).rows).toMatchObject({ changed: 1, unchanged: 299 });
    expect(stderr).toContain("rest.csv");
    expect(stderr).not.toContain("json.tsv");
  });

  test("large files, which are read on threads of their own", async () => {
    const records = (edit: (id: number) => number) =>
      Array.from({ length: 9000 }, (_, id) => `{"id": ${id}, "n": ${edit(id)}, "v": "${"x".repeat(2000)}"}`);
    const [left, right] = [records(() => 0.5), records((id) => (id % 3000 === 2999 ? 0.7 : 0.5))];
    const { stdout, stderr } = await runCommand([jsonl(...left), jsonl(...right), "-k", "id", "--json", "-v"]);
    expect(JSON.parse(stdout).rows).toMatchObject({ changed: 3, unchanged: 8997 });
    expect(stderr).toContain("8,996 rows cancelled");

    const damaged = await runCommand([jsonl(...left, '{"id": }'), jsonl(SAME[0]), "-k", "id"]);
    expect(damaged.stderr).toMatch(/line 9001: the JSON is malformed.*\nMend or remove that record/);
  });
});

describe("Parquet files", () => {
  const parquet = (columns = "range as id, range * 2 as v", from = "range(10000)", options = "") =>
    copyTo(
      folder.path(`${files++}.parquet`),
      `select ${columns}, {'a': [range % 7], 'b': 'x'} as nested from ${from}`,
      `row_group_size 2048${options}`,
    );
  const EDITED = "range as id, range * 2 + (range in (0, 5000))::int as v";

  test.each<[string, Parameters<typeof parquet>, number, string[], number[]?]>([
    ["identical files", [], 10_000, []],
    ["changed cells", [EDITED], 9998, ["~0", "~5000"]],
    ["another compression", [EDITED, undefined, ", compression zstd"], 9998, ["~0", "~5000"]],
    ["rows added at the end", [EDITED, "range(10002)"], 9998, ["+10000", "+10001", "~0", "~5000"]],
    ["a row lost near the end", [undefined, "range(10000) where range <> 9000"], 9000, ["-9000"]],
    ["a row lost at the start", [undefined, "range(1, 10000)"], 0, ["-0"]],
    ["a key that is also among the rest", ["if(range = 9, 3, range) as id, range * 2 as v"], 0, ["+3", "-9"], [0, 1]],
  ])("%s", async (_, right, cancelled, marks, duplicates = [0, 0]) => {
    expect(await cancelling(await parquet(), await parquet(...right))).toEqual({ cancelled, marks, duplicates });
  });

  test("cancelled rows are done from the start of the progress", async () => {
    const seen: Progress[] = [];
    await compare(await parquet(), await parquet(EDITED), { key: ["id"], onProgress: (one) => seen.push(one) });
    const ofRows = seen.filter(({ unit }) => unit === "rows");
    expect([ofRows[0], ofRows.at(-1)]).toMatchObject([9998, 10_000].map((done) => ({ done, total: 10_000 })));
  });

  test("a duplicate key in identical chunks is counted", async () => {
    const path = await parquet("if(range = 9, 3, range) as id");
    expect(await cancelling(path, path)).toEqual({ cancelled: 0, marks: [], duplicates: [1, 1] });
    expect((await cancelling(path, path, { assumeUniqueKey: true })).cancelled).toBe(10_000);
  });

  test.each<[string, string, number]>([
    ["one rising run", "range", 0],
    ["runs in any order", "(range + 3000) % 10000", 0],
    ["runs that interleave", "range % 5000 * 2 + range // 5000", 0],
    ["a repeat within a run", "if(range = 2048, 2047, range)", 1],
    ["a run that starts where another ends", "if(range < 5000, range + 4999, range - 5000)", 1],
    ["a run of one key inside another", "if(range = 9999, 7, range)", 1],
    ["a run inside another", "if(range >= 9990, range - 9000, range)", 10],
    ["a first key that comes again", "if(range = 9999, 0, range)", 1],
    ["two NULLs", "if(range in (0, 9999), null, range)", 1],
  ])("text, integer and compound keys in %s", async (title, number, duplicates) => {
    const path = await parquet(
      `lpad((${number})::text, 5, '0') as id, ${number} as n, (${number}) // 10 as a, (${number}) % 10 as b`,
    );
    const expected = { cancelled: duplicates ? 0 : 10_000, marks: [], duplicates: [duplicates, duplicates] };
    const keys = [["id"], ["n"], ["a", "b"]];
    // A usual run spreads the kinds of key over the cases.
    for (const key of isThorough ? keys : [keys[title.length % keys.length]])
      expect(await cancelling(path, path, { key })).toEqual(expected);
  });

  describe("of many rows", () => {
    const ROWS = 200_000;
    const large = (columns: string, groupRows = 51_200) =>
      copyTo(folder.path(`${files++}.parquet`), `select ${columns} from range(${ROWS})`, `row_group_size ${groupRows}`);
    const changing = (where: string, groupRows?: number) => large(`range as id, (${where})::int as v`, groupRows);

    test("are joined in parts, along the longer row groups of either side", async () => {
      const ends = [0, 51_199, 51_200, 102_399, 102_400, ROWS - 1];
      const [long, short] = [await changing("false"), await changing(`range in (${ends})`, 6144)];
      const expected = { cancelled: ROWS - ends.length, marks: ends.map((id) => `~${id}`).sort() };
      expect(await cancelling(long, short)).toMatchObject(expected);
      expect(await cancelling(short, long)).toMatchObject(expected);
    });

    test("are joined whole, if the parts have too many unequal rows between them", async () => {
      const log: string[] = [];
      const options = { key: ["id"], samples: 1, onLog: (_: string, message: string) => log.push(message) };
      const { rows } = await compare(await changing("false"), await changing("range % 10 < 7"), options);
      expect(rows).toMatchObject({ changed: 140_000, unchanged: 60_000 });
      expect(log.join()).not.toContain("cancelled");
    });

    // In no order, so that they do not rise in runs.
    const SCATTERED = `range * 7919 % ${ROWS}`;
    test.each<[string, string, string[], number]>([
      ["a text", `md5(range::text) as id`, ["id"], 0],
      ["a text that repeats", `md5((range % ${ROWS - 1})::text) as id`, ["id"], 1],
      ["two NULLs", `if(range < 2, null, md5(range::text)) as id`, ["id"], 1],
      [
        "codes whose hashes repeat",
        `printf('ORD-%04d-LINE-%02d', ${SCATTERED} // 100, ${SCATTERED} % 100) as id`,
        ["id"],
        0,
      ],
      ["two NaNs", `if(range < 2, 'nan'::double * (1 - 2 * range), ${SCATTERED}) as id`, ["id"], 1],
      ["two parts that repeat", `md5((range // 2)::text) as id, range % 2 = 1 and range > 1 as odd`, ["id", "odd"], 1],
    ])("with a key of %s", async (_, columns, key, duplicates) => {
      const path = await large(columns);
      const expected = { cancelled: duplicates ? 0 : ROWS, marks: [], duplicates: [duplicates, duplicates] };
      expect(await cancelling(path, path, { key })).toEqual(expected);
    });
  });

  test("the same chunks under another scale, and intervals that DuckDB calls equal", async () => {
    const scaled = (value: string) => parquet(`range as id, ${value} as v`, "range(1, 3)");
    const [tenths, hundredths] = [
      await scaled("(range / 10)::decimal(9, 1)"),
      await scaled("(range / 100)::decimal(9, 2)"),
    ];
    expect(await cancelling(tenths, hundredths)).toMatchObject({ cancelled: 0, marks: ["~1", "~2"] });
    const [month, days] = [
      await scaled("[interval 1 month]"),
      await scaled("[if(range = 1, interval 30 day, interval 1 month)]"),
    ];
    expect(await cancelling(month, days)).toMatchObject({ cancelled: 1, marks: ["~1"] });
  });
});

describe("whole files", () => {
  test("in folders, a file cancels one file, and only in the same partition", async () => {
    for (const side of ["old", "new"]) folder.write(`${side}/day=1/a.csv`, "id,v\n1,a\n2,b\n3,c\n");
    for (const path of ["old/day=2/b.csv", "new/day=3/b.csv"]) folder.write(path, "id,v\n4,d\n");
    const [old, fresh] = [folder.path("old"), folder.path("new")];
    expect(await cancelling(old, fresh)).toMatchObject({ cancelled: 3, marks: ["~4"] });
    copyFileSync(folder.path("new/day=1/a.csv"), folder.path("new/day=1/copy.csv"));
    expect(await cancelling(old, fresh)).toEqual({ cancelled: 0, marks: ["+1", "+2", "+3", "~4"], duplicates: [0, 3] });
    expect((await cancelling(old, fresh, { noKey: true })).cancelled).toBe(3);
  });

  test("among many files of one size and date, only equal bytes cancel, under any names", async () => {
    for (let id = 10; id < 30; id++) {
      const paths = [
        folder.write(`before/${id}.csv`, `id,v\n${id},a\n`),
        folder.write(`after/${99 - id}.csv`, `id,v\n${id},${id < 12 ? "b" : "a"}\n`),
      ];
      for (const path of paths) utimesSync(path, 0, 0);
    }
    const found = await cancelling(folder.path("before"), folder.path("after"));
    expect(found).toMatchObject({ cancelled: 18, marks: ["~10", "~11"] });
  });

  test("in two versions of a Delta table, unless their deletes differ", async () => {
    const commit = (version: number, ...actions: object[]) =>
      folder.write(
        `lake/_delta_log/${String(version).padStart(20, "0")}.json`,
        actions.map((action) => JSON.stringify(action)).join("\n"),
      );
    const add = async (path: string, first: number, value = "0") => {
      await copyTo(
        folder.path("lake", path),
        `select range as id, ${value}::bigint as v from range(${first}, ${first + 10})`,
      );
      return { add: { path } };
    };
    const fields = ["id", "v"].map((name) => ({ name, type: "long" }));
    commit(
      0,
      { protocol: { minReaderVersion: 3, readerFeatures: ["deletionVectors"] } },
      { metaData: { schemaString: JSON.stringify({ type: "struct", fields }) } },
      ...[await add("a.parquet", 0), await add("b.parquet", 10), await add("c.parquet", 20)],
    );
    commit(1, { remove: { path: "c.parquet" } }, await add("d.parquet", 20, "(range = 25)"));
    const vector = vectorBytes([2]);
    const pathOrInlineDv = folder.write("lake/deleted.bin", Buffer.concat([Buffer.of(1), framed(vector)]));
    const deletionVector = { storageType: "p", pathOrInlineDv, offset: 1, sizeInBytes: vector.length, cardinality: 1 };
    commit(2, { remove: { path: "a.parquet" } }, { add: { path: "a.parquet", deletionVector } });
    commit(3, await add("e.parquet", 30));
    const between = (left: number, right: number) =>
      cancelling(folder.path(`lake@${left}`), folder.path(`lake@${right}`));
    expect(await between(0, 1)).toMatchObject({ cancelled: 20, marks: ["~25"] });
    expect(await between(1, 2)).toMatchObject({ cancelled: 20, marks: ["-2"] });
    expect((await between(2, 3)).cancelled).toBe(29);
  });
});
