import { isDeepStrictEqual } from "node:util";
import { at, DiffError, hasCode } from "../../../adapters/errors.js";
import type { ModelKey } from "../../../conf/dbt/keys.js";
import type { DbtPlan, Model } from "../../../conf/dbt/plan.js";
import { partsOf, type Relation, type Target } from "../../../conf/dbt/targets.js";
import { parseRequest, parseRunOptions, type Request, type RunOptions, type Settings } from "../../../conf/request.js";
import type { Tolerance } from "../../../conf/tolerance.js";
import { overlay } from "../../../conf/toml.js";
import type { Uncompared } from "../../model/result.js";
import { allFinished } from "../../runtime/link.js";
import type { Runtime } from "../../runtime/runtime.js";
import { applicable } from "../../source/applicable.js";
import { isPattern, isShared, matching, type Pairing, pairColumns } from "../../source/columns.js";
import { openSides } from "../../source/open.js";
import { isOneTable, type Side } from "../../source/side.js";
import { withinWindow } from "./window.js";

export type Targets = ReturnType<DbtPlan["targets"]>;

export const dotted = (relation: Relation): string => partsOf(relation).join(".");

type Place = ReturnType<Target["locate"]>;

/** A model's connection and table in prod, and in dev. */
export function placesOf({ dev }: Model, prod: Relation, targets: Targets): [Place, Place] {
  // A connection bound to one database uses the target's, unless the relation is in another database than dev's.
  const fromDev = (relation: Relation) =>
    targets.dev.locate(
      targets.dev.isBoundToDatabase && relation.database === dev.database
        ? { ...relation, database: targets.dev.database }
        : relation,
    );
  return [targets.prod?.locate(prod) ?? fromDev(prod), fromDev(dev)];
}

const sameRelation = ({ dev }: Model): DiffError =>
  new DiffError("BAD_CONFIG", {
    problem: `Prod and dev are the same relation, ${dotted(dev)}, so there is nothing to compare it with.`,
    remedy: "Point --state or the --prod-* flags at prod, or leave out a table that both share.",
  });

/** The server's identity, or nothing if it cannot be read. */
async function whereIs({ link, dialect }: Side) {
  const { whereAmI } = dialect;
  if (!whereAmI) return undefined;
  return link.rows(dialect.selectRow(whereAmI)).then(
    (rows) => rows[0]?.[0],
    (error) => (hasCode(error, "QUERY_FAILED", "ACCESS_DENIED") ? undefined : Promise.reject(error)),
  );
}

/** Refuses prod and dev that are one table, since comparing it with itself would always pass. */
export async function refuseOneRelation(model: Model, prod: Side, dev: Side): Promise<void> {
  if (isOneTable(prod, dev)) throw sameRelation(model);
  if (!prod.table.path || !isDeepStrictEqual(prod.table.path, dev.table.path)) return;
  const [one, other] = await allFinished([prod, dev].map((side) => whereIs(side)));
  if (one && one === other) throw sameRelation(model);
}

/** A model's request, before its tables have been looked at. `flags` are the options of the whole run. */
export function requestFor(model: Model, prod: Relation, targets: Targets, flags: Settings): Request {
  const sources = placesOf(model, prod, targets).map((place, side) => ({ ...place, name: side ? "dev" : "prod" }));
  const { ignoreColumns: _, ...unlessChosen } = model.settings;
  const own = flags.columns ? unlessChosen : model.settings;
  const request = parseRequest({ ...(targets.prod && { algorithm: "hashdiff" }), ...overlay(own, flags), sources });
  const [ofModel, ofRun] = [parseRunOptions(own), parseRunOptions(flags)];
  const options = {
    ...request.options,
    ignoreColumns: [...ofModel.ignoreColumns, ...ofRun.ignoreColumns],
    toleranceAbs: [...ofModel.toleranceAbs, ...ofRun.toleranceAbs],
    toleranceRel: [...ofModel.toleranceRel, ...ofRun.toleranceRel],
  };
  return { ...request, options };
}

/** A model whose tables are both there. */
export interface Opened {
  readonly request: Request;
  readonly key: ModelKey | undefined;
  /** It has no key, though the user did not ask for whole rows. */
  readonly lacksKey: boolean;
  readonly windowColumn: string | undefined;
  readonly sides: readonly Side[];
  readonly warnings: readonly string[];
}

/** A schema with no table at all is likelier a wrong name or a missing grant than a prod with nothing in it. */
async function hasTables(runtime: Runtime, { sources }: Request, baseSchema: string | undefined): Promise<boolean> {
  const source = at(sources, 0);
  if (!("relation" in source && "path" in source.relation)) return false;
  const own = source.relation.path.slice(0, -1);
  const link = await runtime.link(source.database);
  for (const schema of baseSchema && own.length > 0 ? [own, own.with(-1, baseSchema)] : [own]) {
    const listing = link.call((session, signal) => session.listTables(schema, signal));
    const tables = await listing.catch((error) => (hasCode(error, "UNKNOWN_TABLE") ? [] : Promise.reject(error)));
    if (tables.length > 0) return true;
  }
  return false;
}

async function withoutProd(runtime: Runtime, plan: DbtPlan, model: Model, request: Request): Promise<Uncompared> {
  const problem = `Prod has no table ${dotted(model.prod ?? model.dev)}`;
  if (plan.hasState) {
    const remedy = "Check that --state is prod's current manifest, and that this login can see prod.";
    throw new DiffError("UNKNOWN_TABLE", { problem: `${problem}, though its manifest does.`, remedy });
  }
  if (await hasTables(runtime, request, plan.prodSchema))
    return { name: model.name, result: "new", error: `${problem}.` };
  const remedy = "Check the name of prod's schema, and that this login can see it.";
  throw new DiffError("UNKNOWN_TABLE", { problem: `${problem}, nor any other in that schema.`, remedy });
}

/** `--key` is for every model, so one that lacks its columns keeps its own. */
function withOwnKey(options: RunOptions, ofRun: RunOptions, { settings }: Model, pairings: readonly Pairing[]) {
  const lacking = ofRun.key.filter((column) => !matching(column, pairings).some(isShared));
  if (lacking.length === 0) return { options, warnings: [] };
  const { key, noKey } = parseRunOptions(settings);
  const warning = `--key was not used: ${lacking.join(", ")} is not on both sides.`;
  return { options: { ...options, key, noKey }, warnings: [warning] };
}

/** The first declared key that can be used: one whose columns are on both sides, and not left out by name. */
function usableKey({ keys }: Model, options: RunOptions, pairings: readonly Pairing[]) {
  if (options.noKey || options.key.length > 0) return { key: undefined, warnings: [] };
  const isIgnored = (column: string) => options.ignoreColumns.some((one) => one.toLowerCase() === column.toLowerCase());
  const isUsable = (column: string) => !isIgnored(column) && matching(column, pairings).some(isShared);
  const key = keys.find(({ columns }) => columns.every(isUsable));
  const [best] = keys;
  const reason = "was not used: part of it is ignored or not on both sides.";
  return { key, warnings: best && best !== key ? [`The key (${best.columns.join(", ")}) ${reason}`] : [] };
}

/** `--columns` is for every model, and a tolerance for rows that a key has paired, so either may not suit this one. */
function fitted(options: RunOptions, ofRun: RunOptions, pairings: readonly Pairing[], key: readonly string[]) {
  const isKey = (column: string) => key.some((one) => one.toLowerCase() === column.toLowerCase());
  const applies = ({ columns }: Tolerance) => isPattern(columns) || (key.length > 0 && !isKey(columns));
  const chosen = ofRun.columns.filter((column) => matching(column, pairings).length > 0);
  return {
    ...options,
    columns: chosen.length > 0 ? chosen : options.columns,
    toleranceAbs: options.toleranceAbs.filter(applies),
    toleranceRel: options.toleranceRel.filter(applies),
  };
}

/** Looks at a model's two tables, and fits its request to them. */
export async function openModel(
  runtime: Runtime,
  plan: DbtPlan,
  model: Model,
  request: Request,
): Promise<Opened | Uncompared> {
  const [prod, dev] = await allFinished(
    request.sources.map((source) =>
      openSides(runtime, [source]).then(
        ([side]) => side,
        (error) => (hasCode(error, "UNKNOWN_TABLE") ? undefined : Promise.reject(error)),
      ),
    ),
  );
  if (!dev) {
    return { name: model.name, result: "missing", error: `Dev has no table ${dotted(model.dev)}. Build it with dbt.` };
  }
  if (!prod) return withoutProd(runtime, plan, model, request);
  await refuseOneRelation(model, prod, dev);
  const sides = [prod, dev];
  const here = applicable(request.options, sides);
  const pairings = pairColumns(sides, here.options.map, here.options.matchNames);
  const keyed = withOwnKey(here.options, runtime.options, model, pairings);
  const { key, warnings } = usableKey(model, keyed.options, pairings);
  const columns = key?.columns ?? keyed.options.key;
  const declared = sides.flatMap(({ table }) => table.keys).find(({ primary }) => primary)?.columns ?? [];
  const used = keyed.options.noKey ? [] : columns.length > 0 ? columns : declared;
  // With `noKey` the comparison gives no advice of its own, which would be about --key and not about the project.
  const options = { ...fitted(keyed.options, runtime.options, pairings, used), key: columns, noKey: used.length === 0 };
  const limited = plan.window && withinWindow(plan.window, model.windowColumns, { ...request, sides, pairings });
  return {
    request: { ...request, options, sources: limited?.sources ?? request.sources, isOneOfMany: true },
    sides,
    key,
    lacksKey: options.noKey && !keyed.options.noKey,
    windowColumn: limited?.column,
    warnings: [...keyed.warnings, ...warnings, ...here.warnings],
  };
}
