import { mkdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { copyTo, framed, vectorBytes } from "../adapters/files/writers.js";
import { runCommand } from "../support/command.js";
import { compare, marks, type Options } from "../support/compare.js";
import { useFolder } from "../support/folder.js";

const folder = useFolder();
const ROWS = 900_000;
const written = new Map<string, Promise<string>>();

/** A Parquet file in an order of its own, or a folder of so many. Under the limit below, it takes three passes. */
function shuffled({ id = "range", value = "range", where = "true", files = 1 } = {}): Promise<string> {
  const rows = `select ${id} as id, ${value} as position, ${[..."abcdefgh"].map((column) => `range % 7 as ${column}`)}
    from range(${ROWS}) where ${where}`;
  async function write(number: number) {
    const order = `order by hash(range + ${number})`;
    if (files === 1) return copyTo(folder.path(`${number}.parquet`), `${rows} ${order}`);
    mkdirSync(folder.path(`${number}`));
    for (let file = 0; file < files; file++)
      await copyTo(folder.path(`${number}/${file}.parquet`), `${rows} and range % ${files} = ${file} ${order}`);
    return folder.path(`${number}`);
  }
  const path = written.get(rows + files) ?? write(written.size);
  written.set(rows + files, path);
  return path;
}

async function joined(left: Promise<string>, right: Promise<string>, options: Options = {}) {
  const log: string[] = [];
  const onLog = (_: string, message: string) => log.push(message);
  const result = await compare(await left, await right, { key: ["id"], memoryLimit: "120MB", onLog, ...options });
  return { result, marks: marks(result), parts: /\d+ (slices|blocks)/.exec(log.join("\n"))?.[0] };
}

const edited = () => shuffled({ value: "if(range % 300000 = 0, -1, range)", where: "range <> 899999" });
const CHANGED = ["~0", "~300000", "~600000"];

test("files in no order are joined in as many passes as the memory limit asks for", async () => {
  const sides = [shuffled({ where: "range <> 5" }), edited()] as const;
  const marks = ["+5", "-899999", ...CHANGED];
  // One slice is for NULL keys.
  expect(await joined(...sides)).toMatchObject({ marks, parts: "4 slices" });
  expect(await joined(...sides, { memoryLimit: "1GB" })).toMatchObject({ marks, parts: undefined });
});

describe("a side that has every key is joined in blocks", () => {
  test("on the left or on the right", async () => {
    expect(await joined(shuffled(), edited())).toMatchObject({ marks: ["-899999", ...CHANGED], parts: "3 blocks" });
    expect(await joined(edited(), shuffled())).toMatchObject({ marks: ["+899999", ...CHANGED], parts: "3 blocks" });
  });

  test("of whole files, in a folder", async () => {
    const found = await joined(edited(), shuffled({ files: 6 }));
    expect(found).toMatchObject({ marks: ["+899999", ...CHANGED], parts: "3 blocks" });
  });

  test("of a lake's files, without their deleted rows", async () => {
    const files = await shuffled({ files: 6 });
    const names = ["id", "position", ..."abcdefgh"];
    const late = await copyTo(
      folder.path("late.parquet"),
      `select ${names.map((name) => `unnest([7, ${ROWS}])::bigint as ${name}`)}`,
    );
    const vector = vectorBytes([0]);
    const pathOrInlineDv = folder.write("deleted.bin", Buffer.concat([Buffer.of(1), framed(vector)]));
    const deletionVector = { storageType: "p", pathOrInlineDv, offset: 1, sizeInBytes: vector.length, cardinality: 1 };
    const fields = names.map((name) => ({ name, type: "long" }));
    const actions = [
      { protocol: { minReaderVersion: 3, readerFeatures: ["deletionVectors"] } },
      { metaData: { schemaString: JSON.stringify({ type: "struct", fields }) } },
      ...[0, 1, 2, 3, 4, 5].map((file) => ({ add: { path: `${files}/${file}.parquet` } })),
      { add: { path: late, deletionVector } },
    ];
    folder.write(`lake/_delta_log/${"0".repeat(20)}.json`, actions.map((action) => JSON.stringify(action)).join("\n"));
    const found = await joined(edited(), Promise.resolve(folder.path("lake")));
    expect(found).toMatchObject({ marks: ["+899999", "+900000", ...CHANGED], parts: "3 blocks" });
  });

  test("and counted by the engine, where very many rows differ", async () => {
    const dense = shuffled({ value: "range + range % 2", where: "range % 10 <> 0" });
    const rows = { unchanged: 360_000, changed: 450_000 };
    const options = { samples: 5, memoryLimit: "140MB" };
    expect(await joined(dense, shuffled(), options)).toMatchObject({
      result: { rows: { ...rows, added: 90_000, removed: 0 } },
      parts: expect.stringContaining("blocks"),
    });
    const { result } = await joined(shuffled(), dense, options);
    expect(result.rows).toMatchObject({ ...rows, added: 0, removed: 90_000 });
  });

  test.each([
    ["repeats", "if(range = 5, 6, range)", ["+6", "-5"]],
    ["is NULL", "nullif(range, 5)", ["+null", "-5"]],
  ])("unless a key %s", async (_, id, marks) => {
    expect(await joined(shuffled(), shuffled({ id }))).toMatchObject({ marks, parts: "4 slices" });
  });

  test("unless its slices are kept for a later run", async () => {
    const options = ["-k", "id", "--memory-limit", "120MB", "--resume", folder.path("state"), "--json", "-v"];
    const { stdout, stderr } = await runCommand([await shuffled(), await edited(), ...options]);
    expect(JSON.parse(stdout).rows).toMatchObject({ removed: 1, changed: 3, added: 0 });
    expect(stderr).toContain("4 slices");
  });
});
