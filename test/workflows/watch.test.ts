import { readFileSync, rmSync } from "node:fs";
import { devNull } from "node:os";
import { expect, test } from "vitest";
import { readHistory, type VerdictChange, type WatchOptions, watch } from "../../src/index.js";
import { Status } from "../../src/workflows/watch/status.js";
import { runCommand } from "../support/command.js";
import { useDatabase } from "../support/databases.js";
import { useFolder } from "../support/folder.js";

const [folder, database] = [useFolder(), useDatabase("postgresql")];

const TABLES = {
  same: "id,at\n1,2020-01-01\n",
  different: "id,at\n1,2020-01-02\n",
  inconclusive: "id,at\n1,2999-01-01\n",
  error: undefined,
};
type Verdict = keyof typeof TABLES;

/** One start of a watch, with a cycle for each of these verdicts. */
async function watchThrough(
  name: string,
  verdicts: Verdict[],
  more: Partial<WatchOptions>,
  afterEach = async () => {},
) {
  const [left, right] = [folder.write(`${name}/left.csv`, TABLES.same), folder.path(name, "right.csv")];
  const prepare = (verdict: Verdict = "same") =>
    verdict === "error" ? rmSync(right, { force: true }) : folder.write(`${name}/right.csv`, TABLES[verdict]);
  prepare(verdicts[0]);
  const runs = { copy: { sources: [left, right], key: "id", updateColumn: "at", minAge: "1h" } };
  const options = { runs, history: folder.path(name), every: "1ms", cycles: verdicts.length, ...more };
  const results = [];
  for await (const { result } of watch(options as WatchOptions)) {
    await afterEach();
    prepare(verdicts[results.push(result)]);
  }
  expect(results).toEqual(verdicts);
}

test("a change is given once and in order, across restarts and failures of its taker", async () => {
  const taken: string[] = [];
  const onChange = ({ tables: [{ from, to }] }: VerdictChange) => void taken.push(`${from} ${to}`);
  await watchThrough("changes", ["same", "different", "different"], { onChange });
  await watchThrough("changes", ["different"], { onChange });
  expect(taken).toEqual(["same different"]);
  const warnings: string[] = [];
  const failing = {
    onChange: () => Promise.reject(new Error("no route")),
    onWarning: (one: string) => warnings.push(one),
  };
  await watchThrough("changes", ["error", "different"], failing);
  expect(warnings).toEqual(Array(2).fill(expect.stringContaining("no route")));
  await watchThrough("changes", ["same"], { onChange });
  expect(taken.slice(1)).toEqual(["different error", "error different", "different same"]);
  expect((await readHistory({ history: folder.path("changes") })).runs).toHaveLength(7);
});

test("an error or an inconclusive cycle has no count of differing rows, and keeps the time of the last success", async () => {
  let address = "";
  const seen: Record<string, unknown>[] = [];
  async function scrape() {
    const text = await (await fetch(`${address}/metrics`)).text();
    const value = (name: string) =>
      new RegExp(`^datadiff_${name}\\{run="copy",table="[^"]*left.csv"\\} (.*)`, "m").exec(text)?.[1];
    const health = await fetch(`${address}/health`);
    const [, result] = /^datadiff_result\{.*result="(\w+)"\} 1$/m.exec(text) ?? [];
    seen.push({
      result,
      rows: value("differing_rows"),
      passed: value("passed"),
      success: value("last_success_timestamp_seconds"),
      health: `${health.status} ${await health.text()}`.trim(),
    });
  }
  const serving = { metrics: 0, onListening: (given: string) => (address = given) };
  await watchThrough("metrics", ["error", "different", "same", "inconclusive"], serving, scrape);
  await watchThrough("metrics", ["error"], serving, scrape);
  const [{ success }, unproved] = [seen[2], { rows: undefined, passed: undefined }];
  const [{ last_success_at }] = (await readHistory({ history: folder.path("metrics") })).comparisons;
  expect(Number(success)).toBeGreaterThan(1e9);
  expect(seen).toEqual([
    { result: "error", ...unproved, success: "0", health: "503 error" },
    { result: "different", rows: "1", passed: "0", success: expect.any(String), health: "200 ok" },
    { result: "same", rows: "0", passed: "1", success, health: "200 ok" },
    { result: "inconclusive", ...unproved, success, health: "503 inconclusive" },
    { result: "error", ...unproved, success: String(Date.parse(String(last_success_at)) / 1000), health: "503 error" },
  ]);
  expect(address).toMatch(/^http:\/\/127\.0\.0\.1:/);
  await expect(fetch(`${address}/health`)).rejects.toThrow();
});

test("a table that differed and is no longer found does not become the same", async () => {
  const paths = ["t", "u", "v"].map((table) => folder.write(`gone/a/${table}.csv`, "id\n1\n"));
  await database.run("create table t as select 2 as id; create table u as select 1 as id; create table v as table u");
  const told: VerdictChange["tables"][] = [];
  const onChange = (change: VerdictChange) => void told.push(change.tables);
  const sources = [folder.path("gone/a"), database.table("*")];
  for await (const _ of watch({ sources, history: folder.path("gone/history"), every: "1ms", cycles: 2, onChange })) {
    for (const path of paths.slice(0, 2)) rmSync(path, { force: true });
    await database.run("drop table if exists t, u");
  }
  expect(told).toEqual([
    [{ name: "t", from: "same", to: "different" }],
    [{ name: "t", from: "different", to: "gone" }],
  ]);
});

test("a cycle that hangs makes the watch unhealthy", () => {
  const status = new Status(100);
  expect(status.health()).toBe("starting");
  status.last = { result: "same", seconds: 1, endedAt: 0 };
  expect([status.health(299_000), status.health(301_000)]).toEqual(["ok", "stalled"]);
});

test("the signal ends the wait, and what cannot be repeated is refused", async () => {
  const stop = new AbortController();
  const options = { sources: [[1], [1]], history: folder.path("stop") };
  let cycles = 0;
  for await (const _ of watch({ ...options, every: "100y", signal: stop.signal }))
    setImmediate(() => stop.abort(++cycles));
  expect(cycles).toBe(1);
  await expect(watch({ ...options, sources: ["-", [1]] }).next()).rejects.toThrow(/only once/);
  await expect(watch({ ...options, sources: [devNull, [1]] }).next()).rejects.toThrow(/only once/);
  const resume = folder.path("saved");
  await expect(watch({ ...options, resume }).next()).rejects.toThrow(/no --resume/);
  const runs = { one: { sources: options.sources }, two: { sources: options.sources } };
  await expect(watch({ runs, resume, history: options.history }).next()).rejects.toThrow(/no --resume/);
  await expect(watch({ ...options, every: 0 }).next()).rejects.toThrow(/--every must be more than 0/);
  await expect(watch({ ...options, metrics: "nine" }).next()).rejects.toThrow(/PORT or HOST:PORT/);
});

test("the command takes its settings from TOML, logs each cycle, runs --on-change and exits as its last cycle", async () => {
  folder.write("cli/a.csv", "id,pin\n1,hush\n");
  folder.write("cli/b.csv", "id,pin\n1,quiet\n");
  folder.write(
    "cli/datadiff.toml",
    `[run.pins]\n1.path = "a.csv"\n2.path = "b.csv"\nkey = "id"\nmask = "pin"\nevery = "1ms"
    on_change = 'cat >> told.json; echo "$DATADIFF_CHANGES"'`,
  );
  const { status, stdout, stderr } = await runCommand(["watch", "--cycles", "2"], { cwd: folder.path("cli") });
  expect([status, stderr]).toEqual([2, "pins: same -> different\n"]);
  expect(stdout).toMatch(/^(\S+Z cycle [12] \([\d.]+ s\) Different: 1 of 1 row .*\n){2}$/);
  expect(JSON.parse(readFileSync(folder.path("cli/told.json"), "utf8")).differences[0].values.left).toEqual({
    pin: "***",
  });
  const { runs } = await readHistory({ history: folder.path("cli/.datadiff-history") });
  expect(runs).toMatchObject(Array(2).fill({ name: "pins", result: "different", rows: { changed: 1 } }));
});
