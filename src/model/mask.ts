import type {
  Breakdown,
  Cause,
  Cells,
  ColumnStats,
  Difference,
  DriftAlert,
  Figures,
  Metric,
  MissingPattern,
  Result,
  SanityFinding,
} from "./result.js";
import type { StructureFinding } from "./structure.js";

/** What stands for any value of a masked column, NULL included. */
export const MASK = "***";

export const maskCells = (cells: Cells, masked: readonly string[]): Cells =>
  Object.fromEntries(Object.entries(cells).map(([column, value]) => [column, masked.includes(column) ? MASK : value]));

const unlessEmpty = <Field extends string, Value extends object>(field: Field, value: Value) =>
  (Object.keys(value).length > 0 ? { [field]: value } : {}) as { [Name in Field]?: Value };

const without = <Value>(record: Record<string, Value>, isHidden: (name: string) => boolean) =>
  Object.fromEntries(Object.entries(record).filter(([name]) => !isHidden(name)));

export const maskDifference = (
  { deltas = {}, paths = [], ...difference }: Difference,
  masked: readonly string[],
): Difference => ({
  ...difference,
  ...unlessEmpty(
    "deltas",
    without(deltas, (column) => masked.includes(column)),
  ),
  ...unlessEmpty(
    "paths",
    paths.filter(({ column }) => !masked.includes(column)),
  ),
  key: maskCells(difference.key, masked),
  values: Object.fromEntries(
    Object.entries(difference.values).map(([source, cells]) => [source, maskCells(cells, masked)]),
  ),
});

/** Figures that count values, and so do not tell what they are. */
const COUNTS: readonly Metric[] = ["null_rate", "non_finite", "distinct", "categories", "kl_divergence"];

export const maskFigures = ({ type, nulls, null_rate, distinct, approximate }: Figures): Figures => ({
  type,
  nulls,
  null_rate,
  distinct,
  approximate: approximate.filter((metric) => COUNTS.includes(metric)),
});

const maskStats = ({ column, figures, kl_divergence }: ColumnStats): ColumnStats => ({
  column,
  figures: Object.fromEntries(Object.entries(figures).map(([source, own]) => [source, maskFigures(own)])),
  ...(kl_divergence !== undefined && { kl_divergence }),
});

const maskAlert = (alert: DriftAlert): DriftAlert =>
  COUNTS.includes(alert.metric) ? alert : { ...alert, left: MASK, right: MASK };

const maskFinding = (finding: SanityFinding): SanityFinding =>
  finding.check === "key_ranges" ? { ...finding, message: "The ranges of the key do not overlap." } : finding;

/** An amount, a factor or a length would tell something of the values. */
const maskCause = ({ column, cause, rows, sampled }: Cause): Cause => ({
  column,
  cause,
  rows,
  detail: cause.replaceAll("_", " "),
  ...(sampled !== undefined && { sampled }),
});

const maskPattern = (pattern: MissingPattern): MissingPattern => ({ ...pattern, from: MASK, to: MASK });

const maskTotals = (totals: NonNullable<Breakdown["totals"]>, masked: readonly string[]) =>
  Object.fromEntries(
    Object.entries(totals).map(([column, total]) => [
      column,
      masked.includes(column) ? { left: MASK, right: MASK, removed: MASK, added: MASK, changed: MASK } : total,
    ]),
  );

/** The names in a document tell as much as its values, so its paths go too. */
function maskBreakdown(
  { totals, groups, largest_changes, concentrations, changed_paths }: Breakdown,
  masked: readonly string[],
): Breakdown {
  const isShown = ({ column }: { column: string }) => !masked.includes(column);
  const isInMasked = (path: string) =>
    masked.some((column) => path.startsWith(`${column}.`) || path.startsWith(`${column}[`));
  return {
    ...(totals && { totals: maskTotals(totals, masked) }),
    ...(groups && {
      groups: groups.map((group) => ({
        ...group,
        by: maskCells(group.by, masked),
        ...(group.totals && { totals: maskTotals(group.totals, masked) }),
      })),
    }),
    ...(largest_changes && {
      largest_changes: largest_changes
        .filter(isShown)
        .map((change) => ({ ...change, key: maskCells(change.key, masked) })),
    }),
    ...(concentrations && { concentrations: concentrations.filter(isShown) }),
    ...(changed_paths && { changed_paths: without(changed_paths, isInMasked) }),
  };
}

/** A default, a check or a sequence's position may be a value of a column that it names. */
function maskStructure(finding: StructureFinding, masked: readonly string[]): StructureFinding {
  const { kind, columns, detail } = finding;
  const isPartial = (kind === "index" || kind === "unique") && detail.includes(" where ");
  return isPartial || columns.some((column) => masked.includes(column))
    ? { ...finding, detail: withoutLiterals(detail).replace(/\b0x[\da-f]+/gi, "?") }
    : finding;
}

/** A result that keeps its counts, and tells nothing of these columns' values. Every field that holds one is dealt with here. */
export function maskResult(result: Result, columns: readonly string[]): Result {
  if (columns.length === 0) return result;
  const masked = [...new Set([...(result.settings.masked_columns ?? []), ...columns])];
  const hiding =
    <Entry extends { column?: string | null }>(mask: (entry: Entry) => Entry) =>
    (entry: Entry) =>
      masked.includes(entry.column ?? result.key[0] ?? "") && entry.column !== null ? mask(entry) : entry;
  const { where, loosened } = result.settings;
  const { stats, drift_alerts, sanity, causes, missing_patterns } = result;
  return {
    ...result,
    ...maskBreakdown(result, masked),
    ...(stats && { stats: { ...stats, columns: stats.columns.map(hiding(maskStats)) } }),
    ...(drift_alerts && { drift_alerts: drift_alerts.map(hiding(maskAlert)) }),
    ...(sanity && { sanity: sanity.map(hiding(maskFinding)) }),
    ...(causes && { causes: causes.map(hiding(maskCause)) }),
    ...(missing_patterns && { missing_patterns: missing_patterns.map(hiding(maskPattern)) }),
    ...(result.structure && { structure: result.structure.map((finding) => maskStructure(finding, masked)) }),
    ...(result.pending && { pending: result.pending.map((difference) => maskDifference(difference, masked)) }),
    differences: result.differences.map((difference) => maskDifference(difference, masked)),
    settings: {
      ...result.settings,
      where: where && maskSql(where, masked),
      loosened: loosened.map((flag) => flag.replace(/(?<=^--\d+\.expr ).*/s, (code) => maskSql(code, masked))),
      masked_columns: masked,
    },
  };
}

/** A query without its literals, since bounds and filters are made of values. */
export const withoutLiterals = (message: string, mark = "?"): string =>
  message.replace(/'(?:[^']|'')*'|(?<![\w.])\d+(\.\d+)?(e[-+]?\d+)?(?!\w)/gi, mark);

/** Whether SQL may name one of these columns, or a column that one of these `%` patterns stands for. */
const mentionsAny = (code: string, columns: readonly string[]): boolean =>
  columns.some((column) => column.split("%").every((piece) => code.toLowerCase().includes(piece.toLowerCase())));

/** A user's SQL, without its literals if it names a masked column, since they may be that column's values. */
export const maskSql = (code: string, masked: readonly string[], mark?: string): string =>
  mentionsAny(code, masked) ? withoutLiterals(code, mark) : code;
