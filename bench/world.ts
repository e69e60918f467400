import assert from "node:assert/strict";
import { createReadStream, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { finished } from "node:stream/promises";
import { changeUri, onDuckdb, SERVERS, type ServerEngine } from "../test/servers/index.js";
import { KEPT, keep } from "./kept.js";
import { createOrders, type Engine, nameOf, type Orders, selectOrders } from "./orders.js";
import { cpuSecondsOf, type KeptServer, START } from "./servers.js";

export type FileFormat = "parquet" | "csv" | "jsonl";

/** A table or file that a case can name. */
export interface Placed {
  readonly engine: Engine;
  readonly orders: Orders;
  readonly uri: string;
  /** What follows FROM. */
  readonly from: string;
  /** What names it on datadiff's command line. */
  readonly args: readonly string[];
}

/** Brings a file into the system's cache, so that the first to read it is at no disadvantage. */
export const warm = (path: string): Promise<void> => finished(createReadStream(path).resume());

/** The servers, tables and files. Each is made when a case first asks for it, and kept for later runs. */
export class World {
  readonly folder = join(KEPT, "files");
  /** Emptied for each run. */
  readonly scratch = join(KEPT, "scratch");
  readonly #servers = new Map<ServerEngine, KeptServer>();

  /** `scale` multiplies every row count. */
  constructor(readonly scale: number) {
    rmSync(this.scratch, { recursive: true, force: true });
    for (const folder of [this.folder, this.scratch]) mkdirSync(folder, { recursive: true });
  }

  /** Whole thousands, so that every case's differences fit and scatter evenly. */
  rows(atFullScale: number): number {
    return Math.max(1, Math.round((atFullScale * this.scale) / 1000)) * 1000;
  }

  /** Runs the statements unless they have made `thing` before, and gives the database's URI. */
  async make(engine: ServerEngine, database: string, thing: string, statements: readonly string[]): Promise<string> {
    const server = this.#servers.get(engine) ?? (await START[engine]());
    this.#servers.set(engine, server);
    const [uri, { run }] = [changeUri(server.uri, { pathname: database }), SERVERS[engine]];
    await keep(join(server.data, `${database}.${thing}`), statements, async () => {
      await run(uri, "select 1").catch(() => run(server.uri, `create database ${database}`));
      for (const statement of statements) await run(uri, statement);
      if (engine === "postgresql") await run(uri, "checkpoint");
    });
    return uri;
  }

  async table(engine: ServerEngine, orders: Orders, database = "bench"): Promise<Placed> {
    const table = nameOf(orders);
    const uri = await this.make(engine, database, table, createOrders(engine, orders));
    // Counting also warms the caches.
    assert.deepEqual(await SERVERS[engine].run(uri, `select count(*) from ${table}`), [[String(orders.rows)]]);
    return { engine, orders, uri, from: table, args: [uri, table] };
  }

  async file(format: FileFormat, orders: Orders): Promise<Placed> {
    const path = join(this.folder, `${nameOf(orders)}.${format}`);
    const packing = orders.repacked ? ", compression zstd, row_group_size 1000000" : "";
    const statement = `copy (${selectOrders("duckdb", orders)}) to '${path}' (format ${format === "jsonl" ? "json" : format}${packing})`;
    await keep(path, statement, () => onDuckdb(":memory:", statement));
    await warm(path);
    return { engine: "duckdb", orders, uri: ":memory:", from: `'${path}'`, args: [path] };
  }

  serverCpuSeconds(): number {
    return [...this.#servers.values()].reduce((sum, server) => sum + cpuSecondsOf(server), 0);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#servers.values()].map((server) => server.stop()));
    rmSync(this.scratch, { recursive: true, force: true });
  }
}
