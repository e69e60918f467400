import { at, hasCode } from "../../../../adapters/errors.js";
import type { Place } from "../../../../conf/compat/arguments.js";
import { type CompatOptions, parseCompatOptions } from "../../../../conf/compat/options.js";
import type { Model } from "../../../../conf/dbt/plan.js";
import { partsOf } from "../../../../conf/dbt/targets.js";
import { parseRunOptions } from "../../../../conf/request.js";
import type { Runtime } from "../../../runtime/runtime.js";
import { isShared, type Pairing, pairColumns } from "../../../source/columns.js";
import type { Side } from "../../../source/side.js";
import { placesOf, refuseOneRelation, type Targets } from "../../../workflows/dbt/model.js";
import { type CompatOutcome, compareLikeDataDiff, openPlaces, type Segment } from "../compare.js";

/** What is known of a model before anything is asked of the warehouse. */
export interface Heading {
  readonly id: string;
  readonly prod: readonly string[];
  readonly dev: readonly string[];
  readonly key: readonly string[];
}

export interface ComparedModel {
  readonly state: "compared";
  readonly outcome: CompatOutcome;
  readonly sides: readonly Side[];
  readonly where: string | undefined;
  readonly included: readonly string[];
  readonly excluded: readonly string[];
  readonly removed: readonly string[];
  readonly added: readonly string[];
  readonly retyped: readonly string[];
}

export type ModelDiff = ComparedModel | { readonly state: "new" | "keyless" | "unreadable" };

/** data-diff knew no constraints, and took the columns of all uniqueness tests together. */
function keyOf(model: Model): string[] {
  const keys = model.keys.filter(({ from }) => from !== "unique_key"); // data-diff never reads it
  const best = keys.find(({ from }) => from !== "constraint") ?? keys[0];
  const united = best?.from === "test" ? keys.filter(({ from }) => from === "test") : best ? [best] : [];
  return [...new Set(united.flatMap(({ columns }) => columns))];
}

export function headingOf(model: Model, targets: Targets): Heading {
  const cased = (names: string[]) => names.map((one) => (targets.dev.driver === "snowflake" ? one.toUpperCase() : one));
  return {
    id: model.node.unique_id,
    prod: cased(model.prod ? partsOf(model.prod) : []),
    dev: cased(partsOf(model.dev)),
    key: cased(keyOf(model)),
  };
}

const typeName = (native: string) => native.toLowerCase().replace(/\(.*?\)/g, "");

const isRetyped = ({ columns }: Pairing) =>
  new Set(columns.flatMap((column) => (column ? typeName(column.type.native) : []))).size > 1;

/** Compares a model as `data-diff --dbt` did: by its key, and only in the columns that kept their type. */
export async function diffModel(
  runtime: Runtime,
  model: Model,
  targets: Targets,
  flags: CompatOptions,
): Promise<ModelDiff> {
  const key = keyOf(model);
  if (!model.prod) return { state: "new" };
  if (key.length === 0) return { state: "keyless" };
  const { threads } = targets.dev;
  const [first, second] = placesOf(model, model.prod, targets);
  const [prod, dev] = [
    { ...first, threads },
    { ...second, threads },
  ];
  const isReadable = await openPlaces(runtime, [prod]).then(Boolean, (error) =>
    hasCode(error, "UNKNOWN_TABLE", "ACCESS_DENIED") ? false : Promise.reject(error),
  );
  if (!isReadable) return { state: "unreadable" };
  const sides = await openPlaces(runtime, [prod, dev]);
  await refuseOneRelation(model, at(sides, 0), at(sides, 1));

  const meta = parseRunOptions(model.settings);
  const where = flags.where ?? meta.where;
  const [included, excluded] = flags.columns.length > 0 ? [flags.columns, []] : [meta.columns, meta.ignoreColumns];
  const isAmong = (names: readonly string[], { name }: Pairing) =>
    names.some((one) => one.toLowerCase() === name.toLowerCase());
  const pairings = pairColumns(sides);
  const compared = pairings
    .filter(isShared)
    .filter((one) => !isRetyped(one) && (included.length === 0 || isAmong(included, one)) && !isAmong(excluded, one));
  const segment = (place: Place, side: number): Segment => ({
    ...{ ...place, key, where, updateColumn: undefined, caseSensitive: false },
    columns: compared.map(({ columns }) => at(columns, side).name),
    bounds: key.map((column) => ({ column, isRequired: true })),
  });
  const options = parseCompatOptions({ allowEmptyTables: true });
  const outcome = await compareLikeDataDiff(
    runtime,
    [segment(prod, 0), segment(dev, 1)],
    options,
    flags.json && !flags.stats,
  );
  const named = (test: (pairing: Pairing) => boolean) => pairings.filter(test).map(({ name }) => name);
  const [removed, added] = [named(({ columns }) => !columns[1]), named(({ columns }) => !columns[0])];
  return { state: "compared", outcome, sides, where, included, excluded, removed, added, retyped: named(isRetyped) };
}
