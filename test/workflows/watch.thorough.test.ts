import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { readHistory } from "../../src/index.js";
import { onPostgres } from "../servers/clients.js";
import { freePort, LOOPBACK, startDaemon, waitUntil } from "../servers/daemon.js";
import { startPostgres } from "../servers/postgresql.js";
import { debianPackages, execute, findProgram, installedCopies } from "../servers/programs.js";
import { COMMAND, startCommand } from "../support/command.js";
import { useServer } from "../support/databases.js";
import { useFolder } from "../support/folder.js";

const RULES = fileURLToPath(new URL("../../docs/examples/alerts.yml", import.meta.url));
const folder = useFolder();
const [primary, copy] = [useServer(() => startPostgres()), useServer(() => startPostgres())];
const programs = useServer(async () => {
  const prometheus = await findProgram({ name: "prometheus", conda: "prometheus" });
  // conda-forge's package has the server alone.
  const promtool =
    installedCopies("promtool")[0] ?? join(await debianPackages("promtool", ["prometheus"]), "bin/promtool");
  return { prometheus, promtool, stop() {} };
});

async function makeTable(name: string): Promise<string[]> {
  for (const { uri } of [primary(), copy()])
    await onPostgres(
      uri,
      `create table ${name} (id int primary key, n int); insert into ${name} values (1, 1), (2, 2)`,
    );
  return [primary().uri, name, copy().uri, name];
}

test("promtool accepts the example rules, and each fires when it should", async () => {
  await execute(programs().promtool, ["check", "rules", RULES]);
  const own = 'job="datadiff",instance="a"';
  const table = `${own},run="r",table="t"`;
  const firing = (series: Record<string, string>, alerts: string[]) => ({
    interval: "1m",
    input_series: Object.entries({
      [`up{${own}}`]: "1x90",
      [`datadiff_interval_seconds{${own}}`]: "60x90",
      [`datadiff_last_success_timestamp_seconds{${table}}`]: "0+60x90",
      ...series,
    }).map(([name, values]) => ({ series: name, values })),
    promql_expr_test: [
      {
        expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
        eval_time: "80m",
        exp_samples: alerts.map((alert) => ({ labels: `{alertname="${alert}"}`, value: 1 })),
      },
    ],
  });
  const tests = [
    firing({ [`datadiff_passed{${table}}`]: "1x90" }, []),
    firing({ [`datadiff_passed{${table}}`]: "0x90" }, ["DatadiffTablesDiffer"]),
    firing({ [`datadiff_last_success_timestamp_seconds{${table}}`]: "60x90" }, ["DatadiffNotVerified"]),
    firing({ [`datadiff_healthy{${own}}`]: "0x90" }, ["DatadiffUnhealthy"]),
    firing({ [`up{${own}}`]: "0x90" }, ["DatadiffDown"]),
    firing({ [`datadiff_waiting_changes{${own}}`]: "1x90" }, ["DatadiffOnChangeFails"]),
  ];
  await execute(programs().promtool, [
    "test",
    "rules",
    folder.write("rules-test.yml", JSON.stringify({ rule_files: [RULES], tests })),
  ]);
});

test("Prometheus follows a watch through damage, and through crashes of each server and of the watch", async () => {
  const [port, web] = [await freePort(), `${LOOPBACK}:${await freePort()}`];
  const scrape = {
    job_name: "datadiff",
    scrape_interval: "1s",
    static_configs: [{ targets: [`${LOOPBACK}:${port}`] }],
  };
  const config = folder.write(
    "prometheus.yml",
    JSON.stringify({ global: { evaluation_interval: "1s" }, rule_files: [RULES], scrape_configs: [scrape] }),
  );
  const flags = [
    `--config.file=${config}`,
    `--storage.tsdb.path=${folder.path("tsdb")}`,
    `--web.listen-address=${web}`,
  ];
  const prometheus = await startDaemon(programs().prometheus, flags, {
    ready: async () => (await fetch(`http://${web}/-/ready`)).ok,
  });
  onTestFinished(prometheus.stop);
  async function query(expression: string): Promise<string[]> {
    const { data } = await (await fetch(`http://${web}/api/v1/query?query=${encodeURIComponent(expression)}`)).json();
    return data.result.map(({ value }) => value[1]);
  }
  const until = (expression: string) => waitUntil(expression, async () => (await query(expression)).length > 0);
  const untilResult = (result: string) =>
    until(`datadiff_result{run="default",table="orders",result="${result}"} == 1`);

  const [told, history] = [folder.path("told"), folder.path("history")];
  const args = [
    "watch",
    ...(await makeTable("orders")),
    "--every",
    "1s",
    "--metrics",
    String(port),
    "--history",
    history,
  ];
  function start() {
    const started = startCommand([...args, "--on-change", `echo $DATADIFF_RESULT >> '${told}'`]);
    onTestFinished(() => void started.child.kill("SIGKILL"));
    return started;
  }
  async function afterTwoMoreCycles() {
    const cycles = async () => {
      const text = await (await fetch(`http://${LOOPBACK}:${port}/metrics`)).text();
      return [...text.matchAll(/^datadiff_cycles_total\S+ (\d+)/gm)].reduce((sum, [, count]) => sum + Number(count), 0);
    };
    await waitUntil("the watch answers", cycles);
    const first = await cycles();
    await waitUntil("two cycles end", async () => (await cycles()) >= first + 2);
  }

  let watch = start();
  await untilResult("same");
  expect(await query("datadiff_differing_rows")).toEqual(["0"]);
  const checking = execute(programs().promtool, ["check", "metrics"]);
  checking.child.stdin?.end(await (await fetch(`http://${LOOPBACK}:${port}/metrics`)).text());
  await checking;

  for (const server of [primary(), copy()]) {
    await server.crash();
    await untilResult("error");
    expect(await query("datadiff_differing_rows or datadiff_passed")).toEqual([]);
    await server.restart();
    await untilResult("same");
  }
  await onPostgres(copy().uri, "update orders set n = 0 where id = 2");
  await until('ALERTS{alertname="DatadiffTablesDiffer"} and on (table) datadiff_differing_rows == 1');

  await afterTwoMoreCycles();
  watch.child.kill("SIGKILL");
  await watch.finished;
  watch = start();
  await afterTwoMoreCycles();
  watch.child.kill("SIGTERM");
  expect((await watch.finished).status).toBe(0);
  await onPostgres(copy().uri, "update orders set n = id");
  watch = start();
  await afterTwoMoreCycles();
  expect(readFileSync(told, "utf8").trim().split("\n")).toEqual([
    "error",
    "same",
    "error",
    "same",
    "different",
    "same",
  ]);
  expect((await readHistory({ history })).keys).toMatchObject([{ key: { id: "2" }, status: "healed" }]);
});

test("a watch that is killed during --on-change gives that change again, under the same id", async () => {
  const sources = [folder.write("a.csv", "id\n1\n"), folder.write("b.csv", "id\n2\n")];
  const [ids, history] = [folder.path("ids"), folder.path("killed")];
  const run = (more: string) =>
    startCommand([
      "watch",
      ...sources,
      "--cycles",
      "1",
      "--history",
      history,
      "--on-change",
      `echo $DATADIFF_CHANGE_ID >> '${ids}'; ${more}`,
    ]).finished;
  expect((await run("kill -9 $PPID")).signal).toBe("SIGKILL");
  for (const _ of [1, 2]) expect((await run("true")).status).toBe(2);
  expect(readFileSync(ids, "utf8")).toMatch(/^([\w-]{36})\n\1\n$/);
});

test.runIf(existsSync("/proc/self/fd"))(
  "memory and handles stay flat over 500 cycles",
  { timeout: 3_600_000 },
  async () => {
    const options = {
      sources: [primary(), copy()].map(({ uri }) => ({ database: uri, table: "flat" })),
      history: folder.path("flat"),
      every: "1ms",
      cycles: 500,
      metrics: 0,
    };
    await makeTable("flat");
    await onPostgres(copy().uri, "update flat set n = 0 where id = 1");
    const script = `
    import { readdirSync, statSync } from "node:fs";
    import { watch } from ${JSON.stringify(join(dirname(COMMAND), "index.js"))};
    const options = ${JSON.stringify(options)};
    let address;
    for await (const { cycle, result } of watch({ ...options, onChange() {}, onListening: (given) => (address = given) })) {
      await (await fetch(address + "/metrics")).text();
      if (cycle % 100 > 0) continue;
      gc();
      const [{ rss, heapUsed }, count] = [process.memoryUsage(), (name) => readdirSync("/proc/self/" + name).length];
      const store = statSync(options.history + "/history.duckdb").size;
      console.log(JSON.stringify({ cycle, result, rss, heapUsed, files: count("fd"), threads: count("task"), store }));
    }`;
    const child = spawn(process.execPath, ["--expose-gc", folder.write("flat.mjs", script)], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const [chunks] = await Promise.all([child.stdout.toArray(), once(child, "close")]);
    const samples = chunks
      .join("")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    console.table(samples);
    const [first, last] = [samples[0], samples[4]];
    expect(last).toMatchObject({ cycle: 500, result: "different" });
    expect(last.files).toBeLessThanOrEqual(first.files + 4);
    expect(last.threads).toBeLessThanOrEqual(first.threads + 2);
    expect(last.heapUsed - first.heapUsed).toBeLessThan(4 * 2 ** 20);
    expect(last.rss).toBeLessThan(first.rss * 1.25);
  },
);
