import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { Ajv } from "ajv";
import { beforeAll, describe, expect, test } from "vitest";
import { parseRunOptions } from "../../../conf/request.js";
import { schemas } from "../../../scripts/schemas.mjs";
import { diff, readEvents, readResult } from "../../../src/index.js";
import { redraw } from "../../../src/workflows/redraw.js";
import { runCommand } from "../../support/command.js";
import { useFolder } from "../../support/folder.js";
import { AFTER, awkward, BEFORE, manyTables, people, TERMINAL_CODES } from "./samples.js";

const folder = useFolder();
const read = (path: string) => readFileSync(path, "utf8");
const published = (name: string) =>
  JSON.parse(read(new URL(`../../../docs/schemas/${name}`, import.meta.url) as never));
const eventsIn = (path: string) =>
  read(path)
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

/** The published schemas allow fields that they do not name. Our own output must have none. */
function strictCheck(name: string) {
  const closed = JSON.stringify(published(name), (_, node) =>
    node?.type === "object" && node.properties ? { additionalProperties: false, ...node } : node,
  );
  const validate = new Ajv({ strict: false }).compile(JSON.parse(closed));
  return (value: unknown) => (validate(value) ? [] : validate.errors);
}

const EXTENSIONS = ["json", "jsonl", "csv", "md", "html", "xml", "txt"];
const THIRD = [...BEFORE.slice(0, 2), { id: 5, name: "Babs", city: "Boston", total: 50 }, BEFORE[3]];

const RUNS = {
  "two tables": (out: string[]) => people({ out, samples: 20 }),
  "awkward text": (out: string[]) => awkward({ out, samples: undefined }),
  "no key": (out: string[]) => people({ out, key: [] }),
  "duplicate keys": (out: string[]) => diff({ sources: [[...BEFORE, ...BEFORE], AFTER], key: ["id"], out }),
  "three sources": (out: string[]) =>
    diff({ sources: [BEFORE, AFTER, { name: "lake", rows: THIRD }], key: ["id"], out }),
  "every check": (out: string[]) => people({ out, mode: "full", sanityCheck: true, maxDifferences: 1, mask: ["city"] }),
  "no difference": (out: string[]) => diff({ sources: [[1], [1]], out }),
  "many tables": (out: string[]) => manyTables({ out }),
};

const [checkResult, checkEvent] = [strictCheck("result.json"), strictCheck("events.json")];

test("the published schemas are those of the types (npm run schemas)", () => {
  for (const [name, schema] of Object.entries(schemas())) expect(published(name)).toEqual(schema);
});

describe.each(Object.entries(RUNS))("a saved run of %s", (name, run) => {
  const path = (extension: string, stem = "live") => folder.path(`${name} ${stem}.${extension}`);
  beforeAll(async () => void (await run(EXTENSIONS.map((extension) => path(extension)))));

  test("keeps to the schemas, and holds no terminal code", () => {
    expect(checkResult(JSON.parse(read(path("json"))))).toEqual([]);
    const events = eventsIn(path("jsonl"));
    expect(events.flatMap(checkEvent)).toEqual([]);
    expect([events[0].type, events.at(-1).type]).toEqual(["metadata", "summary"]);
    for (const extension of EXTENSIONS) expect(read(path(extension))).not.toMatch(TERMINAL_CODES);
  });

  test("gives the same reports again", async () => {
    const again = (from: string, extensions: string[]) =>
      redraw(path(from), parseRunOptions({ out: extensions.map((extension) => path(extension, from)) }), {}, {});
    const briefs = ["json", "md", "html", "xml", "txt"];
    await Promise.all([again("jsonl", EXTENSIONS), again("json", briefs)]);
    for (const extension of [...briefs, "csv"]) expect(read(path(extension, "jsonl"))).toBe(read(path(extension)));
    // A page holds more differences than a JSON result lists.
    const fromJson = briefs.filter((extension) => extension !== "html" || name !== "awkward text");
    for (const extension of fromJson) expect(read(path(extension, "json"))).toBe(read(path(extension)));
    expect(eventsIn(path("jsonl", "jsonl"))).toEqual(eventsIn(path("jsonl")));
  });
});

describe("the event stream", () => {
  test("names each table of a run, and sums them", async () => {
    await manyTables({ out: folder.path("run.jsonl") });
    const events = eventsIn(folder.path("run.jsonl"));
    expect(events.filter(({ type }) => type === "table_end").map(({ result }) => result.result)).toEqual([
      ...["same", "different", "different", "error", "missing", "new"],
    ]);
    expect(events).toContainEqual({ type: "only_right", table: "../<tags>", key: {}, row: { value: "z" } });
    expect(events.filter(({ type }) => type === "summary")).toMatchObject([
      { left_rows: 8, only_left: 2, only_right: 2, changed_rows: 3, changed_fields: 5, result: { result: "error" } },
    ]);
  });

  test("tells of a schema, with no rows", async () => {
    await awkward({ mode: "schema", out: folder.path("schema.jsonl") });
    const events = eventsIn(folder.path("schema.jsonl"));
    expect(events.flatMap(checkEvent)).toEqual([]);
    expect(events).toMatchObject([
      {},
      { type: "schema_change", change: "added", right: "<u>extra" },
      { schema_changes: 1 },
    ]);
  });

  test("has every source's value", async () => {
    await RUNS["three sources"]([folder.path("three.jsonl")]);
    const events = eventsIn(folder.path("three.jsonl"));
    expect(events.find(({ column, key }) => column === "total" && key?.id === "4")).toMatchObject({
      values: { left: "40", right: "-41", lake: "40" },
      odd_ones_out: ["right"],
    });
    expect(events.find(({ type }) => type === "only_right").values).toMatchObject({
      right: { name: "Barbara" },
      lake: { name: "Babs" },
    });
  });
});

describe("reading what was saved", () => {
  const [stream, json] = [folder.path("people.jsonl"), folder.path("people.json")];
  beforeAll(async () => void (await people({ out: [stream, json], samples: 1 })));

  test("is lazy", async () => {
    let given = 0;
    async function* endless() {
      yield `${read(stream).split("\n")[0]}\n`;
      for (;;) yield `{"type":"only_left","key":{"id":"${given++}"},"row":{}}\n`;
    }
    for await (const event of readEvents(endless())) if (event.type === "only_left" && event.key.id === "9") break;
    expect(given).toBe(10);
  });

  test("takes a byte-order mark, CRLF, empty lines and any chunks", async () => {
    const resaved = `\ufeff\r\n${read(stream).replaceAll("\n", "\r\n\r\n")}`;
    const bytes = Readable.from([...Buffer.from(resaved)].map((byte) => Buffer.of(byte)));
    expect(await readResult(bytes)).toEqual(await readResult(stream));
    const csvOf = async (from: string) => {
      await redraw(from, parseRunOptions({ out: folder.path("again.csv") }), {}, {});
      return read(folder.path("again.csv"));
    };
    expect(await csvOf(folder.write("resaved.jsonl", resaved))).toBe(await csvOf(stream));
    expect((await readResult(folder.write("bom.json", `\ufeff${read(json)}`))).result).toBe("different");
  });

  test.each([
    ["a stream with no end", () => read(stream).replace(/.*\n$/, ""), /cut off: it has no summary/],
    ["a stream cut in a line", () => read(stream).slice(0, -30), /cut off or damaged at line 12/],
    ["two streams", () => read(stream).repeat(2), /goes on after its last event/],
    ["a later stream", () => read(stream).replace('"format_version":1', '"format_version":2'), /version 2/],
    ["a later result", () => read(json).replace('"version": 1', '"version": 2'), /version 2/],
    ["a result that lacks a field", () => read(json).replace('"sources"', '"x"'), /lacks a field/],
    ["data", () => '{"id":1}\n{"id":2}\n', /not a saved result/],
    ["a table", () => "id,name\n", /not a saved result/],
    ["nothing", () => "", /not a saved result/],
  ])("refuses %s", async (_, content, message) => {
    await expect(readResult(folder.write("bad", content()))).rejects.toMatchObject({
      code: "BAD_FILE",
      message: expect.stringMatching(message),
    });
  });

  test("passes on the failure of the saved run", async () => {
    const out = folder.path("failed.jsonl");
    await expect(people({ key: ["nope"], out })).rejects.toThrow();
    expect(eventsIn(out).flatMap(checkEvent)).toEqual([]);
    await expect(readResult(out)).rejects.toMatchObject({ code: "UNKNOWN_COLUMN" });
  });

  test("datadiff report reads standard input, warns of what is not saved, and keeps its input", async () => {
    const [piped, partial, overwriting] = await Promise.all([
      runCommand(["report", "-", "-o", "plain", "--mask", "na%"], { input: read(stream) }),
      runCommand(["report", json, "-o", "csv"]),
      runCommand(["report", stream, "--out", stream]),
    ]);
    expect(piped).toMatchObject({ status: 0, stderr: "" });
    expect(piped.stdout).toContain("- 3, ***, Austin, 30\n- 4, …, …, 40\n+ 4, …, …, -41\n");
    expect(partial.stderr).toContain("counts 4 differences that it does not list");
    expect(overwriting).toMatchObject({ status: 1, stderr: expect.stringContaining("would be overwritten") });
    expect(eventsIn(stream).at(-1).type).toBe("summary");
  });
});
