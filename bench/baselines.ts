import assert from "node:assert/strict";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { condaEnvironment, findProgram } from "../test/servers/index.js";
import type { Command, Named } from "./case.js";
import { columnsOf, type Engine, keyOf } from "./orders.js";
import type { Placed } from "./world.js";

const script = (name: string) => fileURLToPath(new URL(name, import.meta.url));

/** Runs queries side by side. Each must give its `answer`, if it has one, in its first cell. */
export function queries(
  list: readonly { engine: Engine; uri: string; statements: string; answer?: number }[],
): Command {
  const plain = list.map(({ engine, uri, statements }) => ({ engine, uri, statements }));
  return {
    program: process.execPath,
    args: [script("query.mjs"), JSON.stringify(plain)],
    check(stdout) {
      const cells = stdout.split("\n");
      for (const [index, { answer }] of list.entries()) {
        if (answer !== undefined) assert.equal(cells[index], String(answer));
      }
    },
  };
}

const CLASSIC = {
  postgresql: {
    time: (name: string) => `to_char(${name}::timestamp(6), 'YYYY-mm-dd HH24:MI:SS.US')`,
    text: (name: string, type: string) => `${name}${type === "boolean" ? "::int" : ""}::varchar`,
    sum: (row: string) => `set max_parallel_workers_per_gather = 0;
      select count(*), sum(('x' || substring(md5(${row}), 18))::bit(60)::bigint)`,
  },
  mysql: {
    time: (name: string) => `cast(cast(${name} as datetime(6)) as char)`,
    text: (name: string) => `cast(${name} as char)`,
    sum: (row: string) => `select count(*), sum(cast(conv(substring(md5(${row}), 18), 16, 10) as unsigned))`,
  },
  duckdb: {
    time: (name: string) => `strftime(${name}::timestamp, '%Y-%m-%d %H:%M:%S.%f')`,
    text: (name: string, type: string) => `${name}${type === "boolean" ? "::int" : ""}::varchar`,
    sum: (row: string) => `select count(*), sum(('0x' || substring(md5(${row}), 18))::bigint)`,
  },
};

/** C: every column cast to text and joined, MD5 per row, and 60 bits of it summed; one query per side. */
export function classicChecksum(...sides: Placed[]): Named {
  const list = sides.map((side) => {
    const { time, text, sum } = CLASSIC[side.engine];
    const texts = columnsOf(side.engine, side.orders).map(
      ([name, type]) => `coalesce(${/date|time/.test(type) ? time(name) : text(name, type)}, '<null>')`,
    );
    const statements = `${sum(`concat_ws('|', ${texts.join(", ")})`)} from ${side.from}`;
    return { ...side, statements, answer: side.orders.rows };
  });
  return { name: "C", ...queries(list) };
}

/** J: one FULL JOIN that counts the rows in which any column differs. */
export function handWrittenJoin(left: Placed, right: Placed): Named {
  const on = keyOf(left.orders).map((name) => `l.${name} = r.${name}`);
  const differs = columnsOf(left.engine, left.orders).map(([name]) => `l.${name} is distinct from r.${name}`);
  const statements = `select count(*) from ${left.from} l full join ${right.from} r on ${on.join(" and ")}
    where ${differs.join(" or ")}`;
  const answer = (right.orders.changed ?? 0) + [left, right].filter(({ orders }) => orders.lacks).length;
  return { name: "J", ...queries([{ ...left, statements, answer }]) };
}

/** P: the same join as a Polars script. */
export const polars = async (left: Placed, right: Placed): Promise<Named> => ({
  name: "P",
  program: join(await condaEnvironment("polars"), "bin", "python"),
  args: [script("polars_join.py"), ...left.args, ...right.args],
  check: (stdout) => assert.equal(Number(stdout), right.orders.changed),
});

/** A program that prints each changed row of the right file on a line that starts with `mark`. */
const lineDiff = (left: Placed, right: Placed, mark: string, ...before: string[]): Command => ({
  args: [...before, ...left.args, ...right.args],
  statuses: [0, 1],
  check: (stdout) => assert.equal(stdout.split(`\n${mark}`).length - 1, right.orders.changed),
});

export const qsvDiff = async (left: Placed, right: Placed): Promise<Named> => ({
  name: "qsv diff",
  program: join(await condaEnvironment("qsv"), "bin", "qsv"),
  ...lineDiff(left, right, "+", "diff"),
});

export const gnuDiff = async (left: Placed, right: Placed): Promise<Named> => ({
  name: "GNU diff",
  program: await findProgram({ name: "diff", conda: "diffutils", version: /GNU/ }),
  ...lineDiff(left, right, ">"),
});

export const OPEN_DUCKDB: Named = {
  name: "× opening DuckDB",
  ...queries([{ engine: "duckdb", uri: ":memory:", statements: "select 1", answer: 1 }]),
};

export const EMPTY_NODE: Named = { name: "× node", program: process.execPath, args: ["-e", "0"] };
