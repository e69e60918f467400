import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { type DiffOptions, diff, diffMany } from "../../src/index.js";
import { findProgram, type Program, type TextRow } from "../servers/index.js";
import { uniqueName } from "../support/databases.js";
import type { useFolder } from "../support/folder.js";

export type RepairedEngine = "postgresql" | "mysql" | "mariadb" | "sqlite" | "duckdb";

/** A database that is set up, read and mended by its engine's own client. */
export interface Client {
  readonly engine: RepairedEngine;
  uri(): string;
  /** Feeds statements to the client, which goes on after an error. Gives what it printed. */
  feed(statements: string): Promise<{ output: string; errors: string }>;
}

const PROGRAMS = {
  postgresql: { name: "psql", conda: "postgresql=17" },
  mysql: { name: "mysql", conda: "mysql-client=8.4", version: /Ver [89]\.(?!.*MariaDB)/ },
  sqlite: { name: "sqlite3", conda: "sqlite" },
  duckdb: { name: "duckdb", conda: "duckdb-cli" },
} satisfies Record<string, Program>;

export const findClient = (engine: RepairedEngine) => findProgram(PROGRAMS[engine === "mariadb" ? "mysql" : engine]);

function argumentsFor(engine: RepairedEngine, uri: string): string[] {
  if (engine === "postgresql") return ["-X", "-Atq", uri];
  if (engine === "sqlite" || engine === "duckdb")
    return ["-list", "-noheader", "-nullvalue", "", uri.replace(/^\w+:\/\//, "")];
  const { hostname, port, username, password, pathname } = new URL(uri);
  const login = [`--user=${username}`, ...(password ? [`--password=${password}`] : [])];
  // Without --force these two stop at the first error, which is the easy case.
  return [
    "--no-defaults",
    "--force",
    "-N",
    "--default-character-set=utf8mb4",
    "-h",
    hostname,
    "-P",
    port,
    ...login,
    pathname.slice(1),
  ];
}

export function clientOf(engine: RepairedEngine, uri: () => string, find = () => findClient(engine)): Client {
  let path: Promise<string> | undefined;
  async function feed(input: string) {
    path ??= find();
    const { stdout, stderr, error } = spawnSync(await path, argumentsFor(engine, uri()), { input, encoding: "utf8" });
    if (error) throw error;
    return { output: stdout, errors: stderr.replace(/^.*(NOTICE|\[Warning\]|WARNING).*\n/gm, "") };
  }
  return { engine, uri, feed };
}

/** Tables whose names start with @ here, and ways to mend them from CSV lines and to read them. */
export function tablesOn(client: Client, folder: ReturnType<typeof useFolder>) {
  const prefix = `${uniqueName("t")}_`;
  async function run(statements: string): Promise<TextRow[]> {
    const { output, errors } = await client.feed(`${statements.replaceAll("@", prefix)};\n`);
    if (errors) throw new Error(`${errors}in ${statements}`);
    return output
      .split("\n")
      .flatMap((line) => (line ? [line.split(/[|\t]/).map((cell) => (cell === "NULL" ? "" : cell))] : []));
  }
  /** The lines of a file are separated by spaces. */
  function compare(wanted: Record<string, string>, options: Partial<DiffOptions> = {}, out?: string) {
    const runs = Object.entries(wanted).map(([table, rows]) => {
      const path = folder.write(`${prefix}${table}.csv`, `${rows.replaceAll(" ", "\n")}\n`);
      return [table, { sources: [path, { database: client.uri(), table: prefix + table }], ...options }];
    });
    return diffMany({ runs: Object.fromEntries(runs), out });
  }
  async function script(wanted: Record<string, string>, options: Partial<DiffOptions> = {}) {
    const out = folder.path(`${prefix}.sql`);
    await compare(wanted, options, out);
    return readFileSync(out, "utf8");
  }
  return {
    run,
    compare,
    script,
    /** Mends one of the tables from another. Gives the client's errors, and the verdict afterwards. */
    async between(from: string, to: string, options: Partial<DiffOptions>) {
      const [sources, out] = [
        [from, to].map((table) => ({ database: client.uri(), table: prefix + table })),
        folder.path(`${prefix}.sql`),
      ];
      await diff({ sources, ...options, out });
      const { errors } = await client.feed(readFileSync(out, "utf8"));
      return [errors, (await diff({ sources, ...options })).result];
    },
    /** Gives the client's errors. */
    apply: async (code: string) => (await client.feed(code)).errors,
    rows: async (table: string, columns = "*") =>
      (await run(`select ${columns} from @${table} order by 1`)).map((row) => row.join()).join(" "),
  };
}
