import { expect } from "vitest";
import { parseRequest } from "../../../../conf/request.js";
import { countPairsQuery, pairsOfKindQuery } from "../../../../src/diff/joindiff/full-join.js";
import { countGroupsQuery, groupsOfKindQuery, rankedGroupsQuery } from "../../../../src/diff/joindiff/group-join.js";
import { makePlan } from "../../../../src/diff/plan/plan.js";
import {
  connectToTable,
  diff,
  diffMany,
  diffTables,
  doctor,
  keys,
  plan,
  show,
  snapshot,
} from "../../../../src/index.js";
import { DIFFERENCE_KINDS } from "../../../../src/model/result.js";
import { withRuntime } from "../../../../src/runtime/runtime.js";
import { Scanner } from "../../../../src/source/scanner.js";
import { openRequest } from "../../../../src/workflows/compare/compare.js";
import type { Warehouse } from "./warehouses.js";

export const TABLES = `
  create table orders (id bigint primary key, code varchar, token uuid, price decimal(12, 2), ratio double, weight real,
    cents integer, paid boolean, note varchar, due date, placed timestamp, shipped timestamptz, opens time, photo blob);
  insert into orders select id, 'c' || id, md5(id::varchar)::uuid, id / 4, id / 8, id / 2, id * 3, id % 2 = 0,
    if(id % 50 = 0, null, 'é ' || id % 7), date '2020-01-01' + id::int, timestamp '2020-01-01' + to_hours(id) + interval '0.25 s',
    timestamp '2020-01-01' + to_hours(id), time '10:00:00' + to_seconds(id), unhex(md5(id::varchar)[:6])
  from range(1, 601) ids(id);
  create table copied as from orders where id not in (590, 592, 594);
  update copied set price = price + 1, note = 'other' where id in (7, 300);
  alter table copied add primary key (id);
  create table repeated as from copied union all from copied where id = 9;
  create table shifted as select id, if(id <= 10, cents, cents * 100) as cents, placed + interval 1 hour as placed from orders;
  create view part_1 as select id, price, note from copied where id < 200;
  create view part_2 as select id, price from copied where id >= 200;
  create table sparse as select id * id * id as id, price from orders;
  create table documents as select id, json_object('a', id, 'b', 'x') as body from orders;
  create table stamps as select id, placed::varchar as placed from orders;
  ${Array.from({ length: 65 }, (_, id) => `create view shard_${id} as select ${id}::bigint as id`).join(";")}`;

const PLANTED = { changed: 2, removed: 3, added: 0, unchanged: 595 };
const FEW = ["price", "note"];

export interface Stage {
  readonly warehouse: Warehouse;
  /** A table of the stand-in, and one of DuckDB itself. */
  own(table: string, settings?: object): { database: { driver: string }; table: string };
  local(table: string): object;
  path(file: string): string;
}

async function findsPlanted(sources: object[], options: object = {}) {
  const result = await diff({ sources, key: ["id"], columns: FEW, ...options });
  expect(result.rows).toMatchObject(PLANTED);
  return result;
}

const across = ({ own, local }: Stage) => [own("orders"), local("copied")];
const within = ({ own }: Stage) => [own("orders"), own("copied")];
const ALGORITHMS = ["hashdiff", "joindiff"] as const;

/** Everything that the product asks of a warehouse. Add to it when the test lists a query as never sent. */
export const WORKLOADS: Record<string, (stage: Stage) => Promise<unknown>> = {
  async "every type, by checksums and by a join"(stage) {
    for (const algorithm of ALGORITHMS) await findsPlanted(within(stage), { algorithm, columns: [] });
    for (const table of ["other_types", "bulky_types"]) {
      const sources = [stage.own(table), stage.own(table, { estimate: 1 })];
      expect((await diff({ sources, key: ["id"] })).rows.unchanged).toBe(1);
    }
  },
  async "bisection on each kind of key"(stage) {
    const has = { ...stage.warehouse.types, text: true };
    const kinds = { int64: ["id"], text: ["code"], uuid: ["token"], date: ["due"], timestamp: ["placed"] };
    const keys = Object.entries({ ...kinds, zonedTimestamp: ["shipped"], int32: ["cents", "code"] });
    for (const [, key] of keys.filter(([type]) => has[type]))
      await findsPlanted(across(stage), { key, bisectionFactor: 4, bisectionThreshold: 50 });
    const sources = [stage.own("orders"), stage.local("copied")];
    expect((await diff({ sources, key: ["price"], columns: ["note"] })).result).toBe("different");
  },
  async "sparse keys, slices and a time-out"({ own, local }) {
    for (const settings of [{ estimate: 300_000 }, { timesOut: ["min(", "group by dd_b"] }]) {
      const sources = [own("sparse", settings), local("sparse")];
      const compared = await diff({ sources, key: ["id"], bisectionThreshold: 50 });
      expect(compared.rows.unchanged).toBe(600);
    }
  },
  async "joins with repeated keys, no key and a limit"({ own }) {
    const options = { sources: [own("orders"), own("repeated")], columns: FEW };
    for (const variant of [{ key: ["id"], limit: 2 }, { key: ["cents", "code"] }, { noKey: true }])
      expect((await diff({ ...options, ...variant, algorithm: "joindiff" })).result).toBe("different");
    expect((await diff({ ...options, noKey: true, algorithm: "hashdiff" })).result).toBe("different");
    await diff({ ...options, key: ["id"], sanityCheck: true, mode: "schema" });
  },
  async "queries that only large tables reach"(stage) {
    const request = parseRequest({ sources: within(stage), key: ["id"], columns: FEW });
    await withRuntime(request.options, {}, async (runtime) => {
      const plan = makePlan((await openRequest(runtime, request)).sides, request.options);
      const [side] = plan.sides;
      const { link } = side;
      for (const query of [countGroupsQuery, countPairsQuery]) await link.rows(query({ plan, axis: undefined }, []));
      for (const kind of DIFFERENCE_KINDS) await link.rows(pairsOfKindQuery({ plan, axis: undefined }, [], kind));
      await link.rows(groupsOfKindQuery({ plan, axis: undefined }, [], "added"));
      await link.rows(rankedGroupsQuery({ plan, axis: undefined }, [], 20));
      expect(await new Scanner(side).first(5).count()).toBe(5);
    });
  },
  async "the totals of data-diff's statistics"({ own }) {
    const tables = ["orders", "copied"].map((table) => connectToTable(own(table).database, table, "id"));
    await diffTables(...(await Promise.all(tables)), { extraColumns: ["price", "cents", "ratio"] }).getStatsDict();
  },
  async "filters, ages and a sample"(stage) {
    await findsPlanted(across(stage), { where: "1 = 1", updateColumn: "placed", minAge: "1d", maxAge: "9000d" });
    for (const key of ["id", "code"]) await diff({ sources: across(stage), key: [key], columns: FEW, sample: 100 });
  },
  async "a second look, and a paced scan"(stage) {
    for (const key of [["id"], ["code", "placed"]]) await findsPlanted(across(stage), { key, recheck: "0.01s" });
    await findsPlanted(across(stage), { rowsPerSecond: 400 });
  },
  async "statistics, totals and breakdowns"(stage) {
    await findsPlanted(within(stage), { mode: "full", columns: [], sanityCheck: true });
    const breakdown = { by: ["note", "placed:month"], totals: ["price", "cents"] };
    await findsPlanted(across(stage), { ...breakdown, columns: [...FEW, "placed", "cents"] });
    await diff({ sources: across(stage), mode: "totals", ...breakdown });
    await diff({ sources: within(stage), mode: "totals", totals: ["ratio"] });
  },
  async "causes, expressions and zones"({ own, local }) {
    const options = { key: ["id"], columns: ["cents", "placed"] };
    await diff({ sources: [own("orders"), own("shifted")], ...options });
    const mended = { ...own("orders"), expr: { cents: "cents * 100" }, timezone: "-01:00" };
    expect((await diff({ sources: [mended, local("shifted")], ...options })).rows.unchanged).toBe(590);
    for (const table of ["orders", "stamps"])
      await diff({
        sources: [{ ...own(table), timezone: "Europe/Berlin" }, local("shifted")],
        key: ["id"],
        columns: ["placed"],
      });
  },
  async "paths in documents"({ own, local, warehouse }) {
    if (!warehouse.types.json) return;
    await diff({ sources: [own("documents"), local("documents")], key: ["id"], ignoreColumns: ["body.a"] });
  },
  async "shards, patterns and views"({ own, local }) {
    await diffMany({ sources: [local("order*"), own("part_*")], mapTable: { orders: "part_*" }, key: ["id"] });
    await diffMany({ sources: [local("order*"), own("shard_*")], mapTable: { orders: "shard_*" }, key: ["id"] });
    await diffMany({ sources: [own("spars*"), local("spars*")], tablesOnly: true, key: ["id"] });
  },
  async "show, keys and snapshot"({ own, path }) {
    const source = own("orders");
    await show({ source, count: true, stats: true, freq: ["note", "price"] });
    await show({ source: own("other_types"), stats: true });
    for (const order of [{}, { orderBy: ["note desc"] }, { orderBy: ["price"], tail: true }, { tail: true }])
      await show({ source, columns: FEW, rows: 3, ...order });
    await keys({ source: own("repeated"), columns: ["id", "code", ...FEW] });
    await snapshot({ source, columns: ["id", ...FEW], out: path("orders.parquet") });
  },
  async "a dry run, exports and result tables"(stage) {
    await plan({ sources: across(stage), key: ["id"] });
    await findsPlanted(across(stage), { export: stage.path("export"), includeUnchanged: true });
    await findsPlanted(across(stage), { resume: stage.path("resume") });
    if (stage.warehouse.writes) await findsPlanted(within(stage), { materializeToTable: "found" });
  },
  doctor: ({ own }) => doctor({ database: own("orders").database }),
};
