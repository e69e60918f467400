import { DiffError } from "../../../adapters/errors.js";
import { listNames } from "../../../adapters/names.js";
import type { Sql } from "../../../adapters/sql.js";
import type { RunOptions } from "../../../conf/request.js";
import type { PlannedColumn, RowShape } from "../../model/shape.js";
import { ruleFor } from "../../model/values/rule.js";
import {
  ignoredColumns,
  isShared,
  type Pairing,
  pairColumns,
  resolve,
  type SharedPairing,
} from "../../source/columns.js";
import type { Side } from "../../source/side.js";
import { type BreakdownOptions, type BreakdownPlan, planBreakdown, totalsOnly } from "./breakdown.js";
import { withCommonHash } from "./common-hash.js";
import type { KeyOptions } from "./key.js";
import { chooseKey, isProvenUnique } from "./key.js";
import type { LooseningOptions } from "./loosening.js";
import { looseningFor } from "./loosening.js";
import { type NamedPath, takePaths, withPaths } from "./paths.js";

/** What will be compared, and how. It is made from the catalogs alone, and never changes. */
export interface Plan extends RowShape {
  readonly sides: readonly Side[];
  /** Per side: the catalog proves the key unique. */
  readonly provenUnique: readonly boolean[];
  /** Every column of any side. */
  readonly pairings: readonly Pairing[];
  /** Every chosen column in the tables' order, including those that some side lacks. */
  readonly chosen: readonly Pairing[];
  /** Those that the user left out. `--mode totals` chooses fewer than the rest. */
  readonly leftOut: readonly Pairing[];
  readonly ignored: readonly string[];
  readonly warnings: readonly string[];
  readonly updateColumn?: Pairing;
  /** What `-x` and the tolerances name inside nested columns. */
  readonly paths: readonly NamedPath[];
  readonly breakdown?: BreakdownPlan;
}

function nothingShared(sides: readonly Side[]): DiffError {
  const lists = sides.map(
    ({ name, table }) =>
      `${name} has ${listNames(
        table.columns.map((column) => column.name),
        6,
      )}`,
  );
  return new DiffError("UNKNOWN_COLUMN", {
    problem: "The sources have no column in common to compare.",
    remedy: `Check the sources, --columns and --ignore-columns: ${lists.join("; ")}.`,
  });
}

export type PlanOptions = KeyOptions &
  LooseningOptions &
  BreakdownOptions &
  Pick<
    RunOptions,
    "columns" | "map" | "matchNames" | "asText" | "mask" | "autoIntersect" | "assumeUniqueKey" | "mode" | "updateColumn"
  >;

export function makePlan(sides: readonly Side[], given: PlanOptions): Plan {
  const warnings = sides.flatMap(({ table }) => table.warnings ?? []);
  const pairings = pairColumns(sides, given.map, given.matchNames);
  const { paths, options } = takePaths(
    given.mode === "totals" ? { ...given, ...totalsOnly(given, pairings) } : given,
    pairings,
  );
  const ignored = ignoredColumns(sides, pairings, options);
  const named = (columns: PlanOptions["columns"]) =>
    columns.length > 0 ? resolve(columns, pairings) : new Set(pairings);
  const [wanted, asked] = [named(options.columns), named(given.columns)];
  const [updateColumn] = resolve(options.updateColumn ? [options.updateColumn] : [], pairings);
  if (updateColumn) wanted.add(updateColumn);
  const asText = resolve(options.asText, pairings);
  const keyPairings = chooseKey(sides, pairings, ignored, options, (warning) => warnings.push(warning));
  const isKey = (pairing: Pairing) => keyPairings.some((other) => other === pairing);
  const chosen = pairings.filter((pairing) => isKey(pairing) || (wanted.has(pairing) && !ignored.has(pairing)));
  const oneSided = options.autoIntersect ? chosen.filter((pairing) => !isShared(pairing)).map(({ name }) => name) : [];
  if (oneSided.length > 0) warnings.push(`Not on every side, and so not compared: ${listNames(oneSided)}.`);
  const loosening = looseningFor(options, pairings);

  function planned(pairing: SharedPairing): PlannedColumn {
    const types = pairing.columns.map(({ type }) => type);
    const natural = asText.has(pairing) ? "text" : ruleFor(types);
    if (!natural) {
      const natives = types.map(({ native }) => native).join(" against ");
      warnings.push(`"${pairing.name}" is ${natives}. These share no values, so it was compared as text.`);
    }
    const rule = natural ?? "text";
    const about = { name: pairing.name, rule, isKey: isKey(pairing), hasKey: keyPairings.length > 0 };
    const ofColumn = loosening(pairing, rule, about.isKey || !about.hasKey);
    return { ...pairing, types, rule, loosening: withPaths(ofColumn, paths, about) };
  }

  const key = keyPairings.map(planned);
  const columns = [
    ...key,
    ...chosen
      .filter(isShared)
      .filter((pairing) => !isKey(pairing))
      .map(planned),
  ];
  const breakdown = planBreakdown(options, pairings, columns, (warning) => warnings.push(warning));
  if (columns.length === 0 && options.mode !== "schema") throw nothingShared(sides);
  if (
    key.length === 0 &&
    (options.precision === "lowest" || options.toleranceAbs.length + options.toleranceRel.length > 0)
  ) {
    warnings.push("Tolerances and --precision had no effect: they apply to rows that a key has paired. Give --key.");
  }
  return {
    sides: withCommonHash(sides),
    columns,
    key,
    identity: key.length > 0 ? key : columns,
    countsDuplicates: key.length > 0 && !options.assumeUniqueKey,
    provenUnique: sides.map((side, index) => isProvenUnique(side, index, keyPairings)),
    pairings,
    chosen,
    leftOut: pairings.filter((pairing) => (ignored.has(pairing) || !asked.has(pairing)) && !chosen.includes(pairing)),
    ignored: [...ignored].filter((pairing) => !isKey(pairing)).map(({ name }) => name),
    masked: [...resolve(options.mask, pairings)].map(({ name }) => name),
    warnings,
    updateColumn,
    paths,
    breakdown,
  };
}

/** Whether a side must be searched for duplicate keys. */
export const mayHaveDuplicates = (plan: Plan, side: number): boolean =>
  plan.countsDuplicates && !plan.provenUnique[side];

/** The plan for fewer rows. */
export const filtered = (plan: Plan, conditions: (side: number) => readonly Sql[]): Plan => ({
  ...plan,
  sides: plan.sides.map((side, index) => ({ ...side, filters: [...side.filters, ...conditions(index)] })),
});
