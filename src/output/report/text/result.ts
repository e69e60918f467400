import { headlineOf } from "../../../model/headline.js";
import { comparesSchemas } from "../../../model/mode.js";
import type { Cause, Result, RunResult } from "../../../model/result.js";
import { differingRows } from "../../../model/result.js";
import { counted, inWords, number } from "../../../model/words.js";
import { breakdownSections, pathSection } from "../breakdown.js";
import { adviceText, causesIn, findingText, remarksOn } from "../causes.js";
import { quotedIfUnclear, visible } from "../escape.js";
import { gapLines, ledgerSection, NOT_SEEN } from "../gaps.js";
import { mostChangedFirst, reusedText, rowCounts, schemaPhrases } from "../sections.js";
import { driftLines, sanityLines, sectionLines } from "./drift.js";
import { rowSections } from "./rows.js";
import { structureLines } from "./structure.js";
import type { Style } from "./style.js";
import type { Cell, Paint } from "./table.js";

function sourceLines({ sources }: Result, style: Style): string[] {
  const rows = sources.map(({ name, engine, table, rows, missing, only_here, odd_cells }) => [
    { text: name, paint: style.bold },
    engine,
    { text: table, focus: table.length },
    rows === null ? "" : counted(rows, "row"),
    ...(missing === undefined ? [] : [`${number(missing)} missing`, `${number(only_here ?? 0)} only here`]),
    ...(odd_cells ? [`odd one out in ${counted(odd_cells, "cell")}`] : []),
  ]);
  return style.table(rows, [3, 4, 5]);
}

function countLines(result: Result, style: Style): string[] {
  const paints = { unchanged: String, changed: style.yellow, removed: style.red, added: style.green };
  const rows = rowCounts(result).map(({ kind, count, share }) =>
    [kind, number(count), share].map((text) => ({ text, paint: count ? paints[kind] : style.dim })),
  );
  return style.table(rows, [1, 2]);
}

function schemaLines(result: Result, style: Style): string[] {
  const { schema, sources, settings } = result;
  const { renamed, removed, added, types, nullability } = schemaPhrases(result);
  const painted = (list: typeof added, paint?: Paint) => list.map(([text, phrase]) => [{ text, paint }, phrase]);
  const isAskedFor = comparesSchemas(settings.mode);
  // Two engines seldom agree on nullability, so listing it would bury the other changes. JSON has them all.
  const listsNullability = isAskedFor || sources.every(({ engine }) => engine === sources[0]?.engine);
  const inferred = (isAskedFor || settings.mode === "stats" || types.length > 0) && schema.inferred;
  return style.section("Columns", [
    ...style.table([
      ...painted(renamed, style.yellow),
      ...painted(removed, style.red),
      ...painted(added, style.green),
      ...painted(listsNullability ? [...types, ...nullability] : types),
    ]),
    ...(schema.reordered ? ["  The columns are in another order."] : []),
    ...(inferred ? [style.dim(`  The types of ${visible(inWords(inferred))} were inferred from the values.`)] : []),
  ]);
}

function columnLines(result: Result, style: Style): string[] {
  const rows = mostChangedFirst(result).flatMap(([column, count]): { cells: Cell[]; advised?: Cause }[] => {
    const causes = causesIn(result, column);
    if (causes.length === 0) return [{ cells: [column, counted(count, "row")] }];
    return causes.flatMap((cause, index) => {
      const lines: Cell[][] = [[index === 0 ? column : "", counted(cause.rows, "row"), findingText(cause)]];
      if (cause.example && cause.cause !== "other")
        lines.push(["", "", { text: exampleText(cause.example), paint: style.dim }]);
      return lines.map((cells) => ({ cells, advised: cells === lines.at(-1) ? cause : undefined }));
    });
  });
  // An option is to be copied, so it has a line of its own, which is never cut to fit the screen.
  const adviceLines = (cause?: Cause) =>
    cause?.option
      ? [`    ${visible(cause.option)}`, ...(adviceText(cause) ? [style.dim(`      ${adviceText(cause)}`)] : [])]
      : [];
  const drawn = style.table(
    rows.map(({ cells }) => cells),
    [1],
  );
  return drawn.flatMap((line, index) => [line, ...adviceLines(rows[index]?.advised)]);
}

function exampleText({ left, right }: NonNullable<Cause["example"]>): string {
  return `as in ${[left, right].map((value) => (value === null ? "NULL" : quotedIfUnclear(value))).join(" → ")}`;
}

function settingLines({ key, columns, settings, algorithm, cost }: Result, style: Style): string[] {
  const keyed = key.length > 0 ? `key ${key.join(", ")}` : "no key, whole rows compared";
  const [compared, took] = [counted(key.length + columns.length, "column"), `${cost.seconds.toFixed(2)} s`];
  const lines = [
    ...(settings.where ? [`where ${settings.where}`] : []),
    ...(settings.ignored_columns.length > 0 ? [`ignored ${settings.ignored_columns.join(", ")}`] : []),
    ...(settings.loosened.length > 0 ? [`loosened by ${settings.loosened.join(" ")}`] : []),
    ...(settings.masked_columns ? [`masked ${settings.masked_columns.join(", ")}`] : []),
    ...(cost.rows_reused ? [`reused ${reusedText(cost)}`] : []),
    algorithm === "none"
      ? `${compared} · ${settings.mode} only, no rows compared · ${took}`
      : `${keyed} · ${compared} · ${algorithm} · ${took}`,
  ];
  return lines.map((line) => style.dim(visible(line)));
}

export function headlineText(result: Result | RunResult, style: Style): string {
  const paint = { same: style.green, different: style.red, inconclusive: style.yellow, error: style.red }[
    result.result
  ];
  const { word, rest } = headlineOf(result);
  return style.bold(paint(word)) + visible(rest);
}

export const gapSection = (result: Result | RunResult, style: Style): string[] =>
  style.section(
    NOT_SEEN,
    gapLines(result).map((line) => `  ${visible(line)}`),
  );

function ledgerLines(result: Result, style: Style): string[] {
  const { title, header, rows, figures } = ledgerSection(result, style.verbose);
  const heads = style.header(header.map((head) => head.toLowerCase()));
  return rows.length > 0 ? style.section(title, style.table([heads, ...rows], figures)) : [];
}

/** One comparison: the verdict, the counts, changes per column, and example rows. */
export function resultLines(result: Result, style: Style, listsStructure = true): string[] {
  const differing = differingRows(result);
  const remarks = remarksOn(result).map(visible);
  const isPartlyListed = result.differences.length > 0 && result.differences.length < differing;
  return [
    headlineText(result, style),
    "",
    ...sourceLines(result, style),
    ...(differing > 0 ? ["", ...countLines(result, style)] : []),
    ...(remarks.length > 0 ? ["", ...remarks] : []),
    ...gapSection(result, style),
    ...sanityLines(result, style),
    ...schemaLines(result, style),
    ...(listsStructure ? structureLines(result, style) : []),
    ...driftLines(result, style),
    ...breakdownSections(result).flatMap((section) => sectionLines(section, style)),
    ...style.section("Changes per column", columnLines(result, style)),
    ...sectionLines(pathSection(result), style),
    ...rowSections(result, style),
    ...ledgerLines(result, style),
    "",
    ...(isPartlyListed ? [style.dim("--samples N lists more rows, and -o jsonl all of them.")] : []),
    ...settingLines(result, style),
  ];
}
