import { createHash } from "node:crypto";
import { at } from "../../../adapters/errors.js";
import { isTextual } from "../../../adapters/kinds.js";
import { type Sql, sql, text } from "../../../adapters/sql.js";
import type { PlannedColumn } from "../../model/shape.js";
import { canonicalSteps } from "../../model/values/codec.js";
import { allFinished } from "../../runtime/link.js";
import type { Plan } from "../plan/plan.js";
import { type Field, rowText } from "../plan/row-text.js";
import { columnText } from "../plan/spelling.js";
import { keyAxisOf } from "../ranges/key-axis.js";
import { type KeyRange, largestSide, surveyTables } from "../ranges/survey.js";
import { selfCheck } from "../self-check/self-check.js";
import { canList, isListed } from "./key-filter.js";

/** A longer list costs the server more to plan than a scan costs to run. */
const MOST_LISTED_KEYS = 20_000;

const without = (value: Sql, pieces: readonly string[]) =>
  pieces.reduce((rest, piece) => sql`replace(${rest}, ${text(piece)}, '')`, value);

/**
 * A text that is the same on every side for equal values, even if it is also the same for a few others. This is the
 * opposite of what a checksum needs. Nothing, where no such text is cheap to make.
 */
function likeness(column: PlannedColumn, value: Sql): Sql | undefined {
  const { rule, types, loosening } = column;
  const isLoose = types.some(isTextual) && (loosening.ignoreCase || loosening.trim);
  const folded = isLoose ? without(sql`lower(${value})`, [" ", "\t", "\n", "\r"]) : value;
  const isOneKind = types.every(({ kind, spelled }) => kind === at(types, 0).kind && !spelled);
  const digits = (marks: string[]) => sql`ltrim(rtrim(replace(${without(folded, marks)}, '0', ' ')))`;
  if (rule === "text") return folded;
  if (isOneKind && ["integer", "boolean", "binary", "date"].includes(at(types, 0).kind)) return value;
  if (rule === "number" || rule === "cells") {
    return types.some(({ kind }) => kind === "boolean") ? undefined : digits([".", "+", "-"]);
  }
  if (rule === "uuid") return without(sql`lower(${folded})`, ["-", "{", "}", "\\x"]);
  // Text may spell an instant in any zone.
  if (rule === "instant" && !types.some(isTextual)) return digits([".", ":", "-", " "]);
  return undefined;
}

/** Whether text may spell one value in ways that `likeness` tells apart, such as 1e3 and 1000, or É and é. */
function mayLookUnlike(column: PlannedColumn): boolean {
  const { rule, types, loosening } = column;
  if (types.some(({ hasBooleans }) => hasBooleans)) return true;
  if ((rule === "cells" || rule === "uuid") && !loosening.ignoreCase && !loosening.trim) return false;
  return types.some((type, side) => (isTextual(type) || type.spelled) && canonicalSteps(column, side).length > 0);
}

/** Rows whose key hashes into the first part of the range. */
function byHash(plan: Plan, share: number, seed: number): Sql[] | undefined {
  const fields = (side: number) =>
    plan.identity.flatMap((column): Field[] => {
      const alike = likeness(column, columnText(plan, column, side));
      // To some collations, a text of invisible characters equals an empty one.
      const isFilled = alike && sql`${at(plan.sides, side).dialect.byteLength(alike)} > 0`;
      return isFilled ? [{ value: sql`case when ${isFilled} then ${alike} end`, frame: "bare", nullable: true }] : [];
    });
  if (fields(0).length === 0) return undefined;
  const salt: Field = { value: text(String(seed)), frame: "bare", nullable: false };
  return plan.sides.map(({ dialect }, side) => {
    const hash = dialect.hexToInt(dialect.md5Hex(rowText(dialect, [salt, ...fields(side)])), 8);
    return sql`${hash} < ${Math.ceil(share * 2 ** 32)}`;
  });
}

/** Keys drawn from the whole range, each of which an index finds without a scan. */
function byList(plan: Plan, { low, high }: KeyRange, share: number, seed: number): Sql[] | undefined {
  const column = at(plan.key, 0);
  const wanted = Math.round(Number(high - low) * share);
  const isWhole = column.types.every(({ kind }) => kind === "integer") && !column.columns.some((one) => one.nullable);
  if (plan.key.length > 1 || plan.provenUnique.includes(false) || !isWhole || wanted > MOST_LISTED_KEYS)
    return undefined;
  const drawn = new Set<string>();
  for (let draw = 0; drawn.size < wanted; draw++) {
    const random = createHash("md5").update(`${seed},${draw}`).digest().readBigUInt64BE();
    drawn.add(String(low + (random % (high - low))));
  }
  const keys = [...drawn];
  return canList(column, keys) ? plan.sides.map((_, side) => isListed(plan, column, side, keys)) : undefined;
}

export interface Sample {
  /** Per side. */
  readonly conditions: readonly Sql[];
  /** The rows of the larger side. */
  readonly population: number;
  /** A key may be drawn on one side and not on another. */
  readonly maySplitKeys: boolean;
}

/** About `wanted` rows, by the same keys on every side. Nothing, if the tables have no more. */
export async function drawSample(
  plan: Plan,
  wanted: number,
  seed: number,
  isDryRun = false,
): Promise<Sample | { warning: string } | undefined> {
  const axis = keyAxisOf(plan);
  const survey = await surveyTables({ plan, axis: axis?.isSeekable ? axis : undefined }, Infinity, isDryRun);
  const population = largestSide(survey);
  const none = (reason: string) => ({ warning: `No sample was drawn, since ${reason}. Every row was compared.` });
  if (population === undefined) return none("the number of rows is not known");
  if (population <= wanted) return undefined;
  const [range] = survey.ranges;
  const share = wanted / population;
  const listed = range && byList(plan, range, share, seed);
  const canHash =
    !listed &&
    (await allFinished(plan.sides.map(({ link, dialect }) => selfCheck(link, [], true, dialect)))).every(Boolean);
  const conditions = listed ?? (canHash ? byHash(plan, share, seed) : undefined);
  if (!conditions) return none(canHash ? "the sides may spell the key differently" : "an engine cannot hash the key");
  return { conditions, population, maySplitKeys: plan.identity.some(mayLookUnlike) };
}
