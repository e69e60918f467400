import type { CellReading, Dialect } from "../../../adapters/dialect.js";
import { at } from "../../../adapters/errors.js";
import { type ColumnType, isTextual } from "../../../adapters/kinds.js";
import { join, type Sql, sql, text } from "../../../adapters/sql.js";
import { applySteps, canonicalSteps, isSingle, takesShortSingles } from "../../model/values/codec.js";
import type { Comparison } from "../../model/values/rule.js";

const BOOLEAN_WORDS = { "1": ["true", "t", "True", "TRUE"], "0": ["false", "f", "False", "FALSE"] };

/** The kind in whose spelling the typed sides give their values. */
function kindToMatch({ rule, types }: Comparison): keyof NonNullable<CellReading["respell"]> | undefined {
  const has = (wanted: string) => types.some(({ kind }) => kind === wanted);
  if (rule === "instant") return has("timestamp") ? "timestamp" : "date";
  if (rule === "uuid") return has("binary") ? undefined : "uuid";
  // A number that is held as text keeps its zeros, and so does its export.
  const keepsZeros = types.some(({ kind, spelled }) => kind === "decimal" && spelled);
  return (rule === "number" || rule === "float") && !keepsZeros ? "decimal" : undefined;
}

/** Whether a side may hold the shortest spellings of another's 32-bit floats. */
const isBesideSingles = (comparison: Comparison, type: ColumnType) =>
  comparison.rule === "float" &&
  takesShortSingles(comparison) &&
  !isSingle(type) &&
  ["text", "untyped", "float", "decimal"].includes(type.kind);

const isExportedVariously = ({ kind, scale }: ColumnType) =>
  kind === "boolean" || kind === "timestamp" || (kind === "decimal" && Boolean(scale));

/** Whether the sides often spell one value in two ways, as they do not an integer or a date. */
export function isOftenRespelled(comparison: Comparison): boolean {
  const { rule, types } = comparison;
  if (types.some((type) => isBesideSingles(comparison, type))) return true;
  return rule !== "text" && types.some(isTextual) && types.some(isExportedVariously);
}

/** Branches for the words that the judge reads as 1 and 0. */
function wordBranches(comparison: Comparison, side: number, cell: Sql): Sql[] {
  if (!["boolean", "number", "float"].includes(comparison.rule)) return [];
  const steps = canonicalSteps(comparison, side);
  return Object.entries(BOOLEAN_WORDS)
    .filter(([digit, words]) => words.every((word) => applySteps(steps, word) === applySteps(steps, digit)))
    .map(([digit, words]) => sql`when ${cell} in (${join(words.map(text))}) then ${text(digit)}`);
}

/**
 * A file's text in the spelling of the typed columns that it is set against, so that `true`, `1.50` or an ISO timestamp
 * does not send its row to the judge, who would read both as one value. Any other cell gives `otherwise`. This is only
 * for matching: rows are fetched as they are written.
 */
export function inTypedSpelling(
  dialect: Dialect,
  cell: Sql,
  comparison: Comparison,
  side: number,
  otherwise = cell,
): Sql {
  const respell = dialect.cells?.respell;
  const type = at(comparison.types, side);
  if (!respell) return otherwise;
  const isText = type.kind === "text" || type.kind === "untyped";
  const wanted = isText ? kindToMatch(comparison) : undefined;
  const branches = [
    // A collation would let other words pass for these.
    ...(isText ? wordBranches(comparison, side, dialect.exactText(cell)) : []),
    ...(isBesideSingles(comparison, type) ? [respell.single(cell)] : []),
    ...(wanted ? [respell[wanted](cell)] : []),
  ];
  return branches.length > 0 ? sql`case ${join(branches, sql` `)} else ${otherwise} end` : otherwise;
}
