import { join } from "node:path";
import type * as Library from "../../src/index.js";
import { checkDifferences, checkResult, checkTotals, demandEqual } from "./check.js";
import type { Row } from "./data.js";
import { secondRun } from "./incremental.js";
import type { Run } from "./options.js";
import { tryPaths } from "./paths.js";
import type { Random } from "./random.js";
import { inShards } from "./shards.js";
import { hasTwins } from "./side-traits.js";
import { duckdb } from "./stores/duckdb.js";

export type Product = typeof Library;

export interface Trial {
  product: Product;
  run: Run;
  random: Random;
  /** Empty, and this case's own. */
  folder: string;
  /** Adds to the run's options, and gives all that the product is to be called with. */
  request(more?: Record<string, unknown>): Library.DiffOptions;
  /** Stores other rows in the place of a side's. */
  replace(side: number, rows: Row[]): Promise<void>;
  /** The same, but a store that can leaves the other rows untouched. */
  update(side: number, rows: Row[]): Promise<void>;
}

/** A way to call the product and to check what it gives. */
interface Way {
  name: string;
  weight: number;
  go(trial: Trial): Promise<void>;
}

const rowsIn = async (path: string) =>
  Number((await duckdb.runAndReadAll(`select count(*) from '${path}'`)).getRows()[0][0]);

/** The first is the plainest. */
export const WAYS: Way[] = [
  {
    name: "diff",
    weight: 80,
    go: async ({ product, run, request }) => checkResult(run, await product.diff(request())),
  },
  {
    name: "differences",
    weight: 7,
    async go({ product, run, request }) {
      const listed = [];
      for await (const difference of product.differences(request())) listed.push(difference);
      checkDifferences(run, listed);
    },
  },
  {
    name: "totals only",
    weight: 6,
    async go({ product, run, request }) {
      const canSum = run.data.sides.length === 2 && !run.question.ages;
      if (canSum) checkTotals(run, await product.diff(request({ mode: "totals" })));
      else checkResult(run, await product.diff(request()));
    },
  },
  {
    name: "paths",
    weight: 2,
    go: ({ product, random, folder }) => tryPaths(product, random.fork("documents"), folder),
  },
  {
    name: "saved events",
    weight: 3,
    async go({ product, run, request, folder }) {
      const path = join(folder, "run.jsonl");
      const result = await product.diff(request({ out: [path] }));
      checkResult(run, result);
      const saved = (await product.readResult(path, { samples: Number.MAX_SAFE_INTEGER })) as Library.Result;
      demandEqual("the saved result", [saved.result, saved.rows], [result.result, result.rows]);
      checkDifferences(run, saved.differences);
    },
  },
  {
    name: "export",
    weight: 4,
    async go({ product, run, request, folder, random }) {
      const includeUnchanged = random.part("include unchanged", 0.6) !== undefined;
      const { sides } = run.data;
      const canWrite = sides.length === 2 && sides[0].store.name === "postgresql" && !run.options.limit;
      const writes = canWrite && !hasTwins(run.data.columns) && random.part("result table", 0.7) !== undefined;
      const logs: string[] = [];
      const table = writes && {
        ...{ materializeToTable: "all_rows", materializeAllRows: true, tableWriteLimit: random.pick([3, 1000]) },
        onLog: (_: string, message: string) => logs.push(message),
      };
      const result = await product.diff(request({ export: folder, includeUnchanged, ...table }));
      checkResult(run, result);
      const { changed, removed, added, unchanged } = result.rows;
      if (table) {
        const written = Number(/Wrote ([\d,]+) rows? to/.exec(logs.join())?.[1].replaceAll(",", ""));
        demandEqual("rows written", written, Math.min(table.tableWriteLimit, changed + removed + added + unchanged));
      }
      const expected = {
        bitmap: changed,
        ...(run.data.sides.length === 2 && { only_in_left: removed, only_in_right: added }),
        ...(includeUnchanged && { unchanged }),
      };
      for (const [file, rows] of Object.entries(expected)) {
        demandEqual(`rows exported to ${file}`, await rowsIn(join(folder, `${file}.parquet`)), rows);
      }
    },
  },
  { name: "shards", weight: 10, go: inShards },
  { name: "incremental", weight: 12, go: secondRun },
  {
    name: "history",
    weight: 2,
    async go({ product, run, request, folder: history }) {
      checkResult(run, await product.diff(request({ history })));
      const result = await product.diff(request({ history, samples: Number.MAX_SAFE_INTEGER, summary: false }));
      const { runs, keys } = await product.readHistory({ history });
      demandEqual(
        "the recorded results",
        runs.map((past) => past.result),
        [result.result, result.result],
      );
      const isFollowed =
        result.key.length > 0 && !result.key.some((name) => result.settings.masked_columns?.includes(name));
      const listed = new Set(isFollowed ? result.differences.map(({ key }) => JSON.stringify(key)) : []);
      const open = keys.filter(({ status }) => status === "open");
      demandEqual(
        "keys that healed with no change",
        keys.filter(({ healed_at }) => healed_at),
        [],
      );
      demandEqual(
        "recorded keys that do not differ",
        open.filter(({ key }) => !listed.has(JSON.stringify(key))),
        [],
      );
      demandEqual("whether any key is recorded", open.length > 0, listed.size > 0);
    },
  },
  {
    name: "resume after a stop",
    weight: 3,
    async go({ product, run, request, folder, random }) {
      const stop = new AbortController();
      let steps = random.integer(1, 40);
      const step = () => void (--steps === 0 && stop.abort());
      const options = request({ resume: folder });
      await product.diff({ ...options, signal: stop.signal, onLog: step, onProgress: step }).catch((error) => {
        if (!stop.signal.aborted) throw error;
      });
      checkResult(run, await product.diff(options));
    },
  },
  {
    name: "resume after a change",
    weight: 2,
    async go({ product, run, request, folder, random, replace }) {
      const side = random.integer(0, run.data.sides.length - 1);
      const { rows } = run.data.sides[side];
      // A row fewer could change what the columns of a JSON file are, and so what the options may name.
      const isSafe = rows.length > 1 && !run.data.sides[side].store.infersTypes;
      if (isSafe) await replace(side, rows.slice(1));
      await product.diff(request({ resume: folder })).finally(() => isSafe && replace(side, rows));
      checkResult(run, await product.diff(request()));
    },
  },
];
