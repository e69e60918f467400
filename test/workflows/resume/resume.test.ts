import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { fileURLToPath, pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { toggle } from "../../../conf/option.js";
import { OPTIONS, SIDE_OPTIONS } from "../../../conf/options.js";
import { parseRequest } from "../../../conf/request.js";
import { type DiffOptions, diff, diffMany, exitCode, type Result, type RunResult, toText } from "../../../src/index.js";
import { changedSettings, digestsOf } from "../../../src/workflows/resume/settings.js";
import { onDuckdb } from "../../servers/index.js";
import { uniqueName, useDatabases } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";

const databases = useDatabases();
const folder = useFolder();
const filesIn = (state: string) => readdirSync(state, { recursive: true, encoding: "utf8" });
const tableOf = (run: RunResult, name: string) => run.tables.find((table) => table.name === name) as Result;
const wasResumed = ({ gaps = [] }: Pick<Result, "gaps">) => gaps.some(({ kind }) => kind === "resumed");

/** Attempts at a run that a missing file keeps from finishing. */
function attempts(source: DiffOptions["sources"][number]) {
  const [resume, late] = [folder.path(uniqueName("state")), folder.path(`${uniqueName("late")}.csv`)];
  const runs = {
    first: { sources: [folder.write(`${uniqueName("a")}.csv`, "id\n1\n"), source], key: "id" },
    late: { sources: [late, late], key: "id" },
  };
  return { resume, late, run: (options = {}) => diffMany({ runs, resume, ...options }) };
}

async function expectSeen(source: DiffOptions["sources"][number], change: () => unknown, options = {}): Promise<void> {
  const { run: attempt } = attempts(source);
  const run = () => attempt(options);
  await run();
  const again = tableOf(await run(), "first");
  expect([again.result, wasResumed(again)]).toEqual(["same", true]);
  await change();
  const changed = tableOf(await run(), "first");
  expect([changed.result, wasResumed(changed)]).toEqual(["different", false]);
}

test("reused work is a gap with its age, and a finished state starts afresh", async () => {
  const { resume, late, run } = attempts(folder.write("b.csv", "id\n1\n"));
  await run();
  await expect(run({ ignoreCase: true })).rejects.toThrow("other settings (--ignore-case)");
  writeFileSync(late, "id\n1\n");
  const finished = await run({ failOn: "gaps" });
  expect(finished.gaps).toMatchObject([
    { kind: "resumed", table: "first", detail: expect.stringMatching(/\d+ minutes? old/) },
  ]);
  expect([finished.result, exitCode(finished), filesIn(resume)]).toEqual(["same", 2, []]);
  expect((await run({ ignoreCase: true })).gaps).toEqual([]);
});

describe("a source that has changed is compared again", () => {
  test("a folder inside that of the state", async () => {
    const write = (id: number) => folder.write("around/inner/p.csv", `id\n${id}\n`);
    write(1);
    await expectSeen(folder.path("around/inner"), () => write(22), { resume: folder.path("around") });
  });

  test("a file of the same size and time", async () => {
    const write = (id: number) => utimesSync(folder.write("same.csv", `id\n${id}\n`), 1e9, 1e9);
    write(1);
    await expectSeen(pathToFileURL(folder.path("same.csv")).href, () => write(2));
  });

  test.each(["*.csv", "[ab].csv", "{a,b}.csv", ""])("the files of parts/%s", async (pattern) => {
    const parts = uniqueName("parts");
    folder.write(`${parts}/a.csv`, "id\n1\n");
    await expectSeen(folder.path(parts, pattern), () => folder.write(`${parts}/b.csv`, "id\n2\n"));
  });

  test.each(["postgresql", "mysql", "duckdb"] as const)("a table of %s", async (engine) => {
    const database = databases[engine];
    // The servers' signs lag, so these wait for them.
    const [before, after] = {
      postgresql: ["", "; select pg_stat_force_next_flush()"],
      mysql: ["do sleep(1.1); ", ""],
      duckdb: ["", ""],
    }[engine];
    await database.run(`create table t (id int); insert into t values (1)${after}`);
    await expectSeen(database.table("t"), () => database.run(`${before}update t set id = 2${after}`));
  });

  test("a DuckDB file whose change is only in its log", async () => {
    const uri = `duckdb://${folder.path("logged.duckdb")}`;
    await onDuckdb(uri, "create table t as select 1 as id");
    await expectSeen({ database: uri, table: "t" }, () =>
      onDuckdb(uri, "pragma disable_checkpoint_on_shutdown; update t set id = 2"),
    );
  });

  test("a remote file", async () => {
    let id = 1;
    const server = createServer((_, response) => response.end(`id\n${id}\n`));
    await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
    const { run } = attempts(`http://127.0.0.1:${(server.address() as AddressInfo).port}/a.csv`);
    expect(tableOf(await run(), "first").result).toBe("same");
    id = 2;
    expect(tableOf(await run(), "first").result).toBe("different");
    server.close();
  });
});

test("a new option changes no digest until it is given", () => {
  const request = parseRequest({ sources: ["a.csv", "b.csv"] });
  const earlier = digestsOf([request]);
  const having = (novel: boolean) => ({
    options: { ...request.options, novel },
    sources: request.sources.map((source) => ({ ...source, options: { ...source.options, novel } })),
  });
  for (const options of [OPTIONS, SIDE_OPTIONS]) Object.assign(options, { novel: toggle({ group: "rows", help: "" }) });
  const changes = [false, true].map((novel) => changedSettings(earlier, [having(novel)]));
  for (const options of [OPTIONS, SIDE_OPTIONS]) Reflect.deleteProperty(options, "novel");
  expect(changes).toEqual([[], ["the sources", "--novel"]]);
});

describe("slices", () => {
  const [home, files] = [process.cwd(), ["old.duckdb", "new.duckdb"]];
  const settings = { algorithm: "hashdiff", key: "id", ignoreCase: true, threads: 1 } as const;
  const db = { sources: files.map((file) => ({ database: `duckdb:${file}`, table: "*" })), ...settings };
  const runs = { db, files: { sources: ["a.csv", "a.csv"], key: "id" } };
  const ROWS = { changed: 3, unchanged: 299_997, added: 0, removed: 0 };

  /** 0.1.0 wrote this for `runs`, and was stopped after the small tables and one slice of the big one. */
  function released(): string {
    const state = uniqueName("state");
    cpSync(fileURLToPath(new URL("state-0.1.0", import.meta.url)), state, { recursive: true });
    return state;
  }

  async function interrupted(options: Partial<DiffOptions>) {
    const [controller, resume] = [new AbortController(), uniqueName("state")];
    const request = { ...db, sources: db.sources.map((source) => ({ ...source, table: "big" })), resume, ...options };
    const stopped = diff({
      ...request,
      signal: controller.signal,
      onProgress: ({ done }) => done > 0 && controller.abort(),
    });
    await expect(stopped).rejects.toThrow("Cancelled");
    return request;
  }

  beforeAll(async () => {
    mkdirSync(folder.path("work"));
    process.chdir(folder.path("work"));
    writeFileSync("a.csv", "id\n1\n");
    for (const [index, file] of files.entries()) {
      const v = index === 0 ? "0" : "(id % 100000 = 7)::int";
      await onDuckdb(
        `duckdb://${folder.path("work", file)}`,
        `create table small as select 1 as id, ${v} as v; create table big (id int primary key, v int);
        insert into big select id, ${v} from range(300000) t(id)`,
      );
      utimesSync(file, 1e9, 1e9);
    }
  });
  afterAll(() => process.chdir(home));

  test("state that 0.1.0 wrote is taken up", async () => {
    const run = await diffMany({ runs, resume: released() });
    expect(tableOf(run, "db/big").rows).toMatchObject(ROWS);
    expect(run.gaps?.map(({ table, detail }) => `${table}: ${detail.split(" came")[0]}`)).toEqual([
      "db/big: 1 slice of the rows",
      "db/small: The result",
    ]);
    expect(toText(run)).toContain("db/small");
  });

  test("but not once it was finished, or a file has been written since", async () => {
    const finished = released();
    writeFileSync(`${finished}/table-${"0".repeat(24)}.json`, "");
    expect((await diffMany({ runs, resume: finished })).gaps).toEqual([]);
    utimesSync("new.duckdb", 4e9, 4e9);
    expect((await diffMany({ runs, resume: released() })).gaps).toEqual([]);
  });

  test("a report of every difference lists those of kept slices", async () => {
    const request = await interrupted({ out: "rows.diff" });
    const result = await diff(request);
    expect([result.rows, wasResumed(result)]).toMatchObject([ROWS, true]);
    expect(readFileSync("rows.diff", "utf8").match(/^\+ \(?\d+/gm)).toHaveLength(3);
    rmSync("rows.diff");
  });

  test("none is kept of a masked key", async () => {
    const { resume } = await interrupted({ mask: "id" });
    expect(
      filesIn(resume)
        .map((name) => name.replace(/[\da-f]{24}/, ""))
        .sort(),
    ).toEqual(["datadiff-resume.json", "table-.seen.json"]);
  });
});
