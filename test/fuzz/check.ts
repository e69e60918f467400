import { isDeepStrictEqual } from "node:util";
import type { Difference, Result } from "../../src/index.js";
import { faultOf, figures, totalsDiffer } from "./breakdown.js";
import { KINDS, UNREADABLE, type Value } from "./kinds.js";
import { type Answer, answer, folded, type Pairing } from "./model.js";
import type { Run } from "./options.js";
import { hasTwins, isAllCells } from "./side-traits.js";

/** The product and the model disagree. `kind` is the same for failures that are likely to have one cause. */
export class Failure extends Error {
  constructor(
    readonly kind: string,
    detail: string,
  ) {
    super(`${kind}: ${detail}`);
  }
}

/** As JSON, with long texts cut. */
export const brief = (value: unknown): string =>
  JSON.stringify(value, (_, each) => {
    if (typeof each === "bigint") return `${each}`;
    return typeof each === "string" && each.length > 200 ? `${each.slice(0, 40)}… (${each.length})` : each;
  });

export function demand(isMet: unknown, kind: string, ...shown: unknown[]): void {
  if (!isMet) throw new Failure(kind, shown.map(brief).join(" "));
}

export const demandEqual = (kind: string, found: unknown, expected: unknown): void =>
  demand(isDeepStrictEqual(found, expected), kind, { found, expected });

/** Where the rows give the columns, an empty table names none. */
const storedName = ({ sides }: Run["data"], place: number) =>
  sides.find(({ rows, store }) => rows.length > 0 || !store.infersTypes)?.fields[place].name;

/** What a result calls a column, unless the first table is empty and no option names it. */
function nameOf(data: Run["data"], place: number): string {
  const [{ columns }, own] = [data, storedName(data, place)];
  return own === columns[place].name.toUpperCase() ? own : columns[place].name;
}

/** Texts that are equal for a difference of the model's and the product's report of it. */
function signatures({ data, question }: Run, isKeyEnough: boolean) {
  const { columns, sides } = data;
  const fold = folded(data, question);
  const identity = question.key.length > 0 ? question.key : question.compared;
  const shown = (value: Value | undefined, place: number) =>
    value === undefined || value === null ? null : fold(KINDS[columns[place].kind].read(value), place);
  function sign(kind: string, changed: number[], cells: (((place: number) => Value | undefined) | undefined)[]) {
    const visible = (places: number[]) => places.filter((place) => !question.masked.includes(place));
    const values = (places: number[], cell: (typeof cells)[0]) =>
      cell && visible(places).map((at) => shown(cell(at), at));
    const key = values(identity, cells.find(Boolean));
    const rest = kind === "changed" ? changed : question.compared.filter((place) => !identity.includes(place));
    return JSON.stringify(isKeyEnough ? key : [kind, key, changed, cells.map((cell) => values(rest, cell))]);
  }
  return {
    expected: ({ kind, rows, changed }: Pairing) =>
      sign(
        kind,
        changed,
        rows.map((row) => row && ((place) => row[place]?.replace(UNREADABLE, ""))),
      ),
    found({ kind, key, values }: Difference) {
      const rows = sides.map(({ name }) => values[name] && { ...key, ...values[name] });
      const cellOf = (row: (typeof rows)[0], place: number) =>
        row?.[nameOf(data, place)] ?? row?.[storedName(data, place) ?? ""];
      const masked = rows.flatMap((row) => question.masked.map((place) => cellOf(row, place) ?? "***"));
      demand(
        masked.every((value) => value === "***"),
        "a masked value is shown",
        rows,
      );
      const changed = kind === "changed" ? question.compared.filter((place) => nameOf(data, place) in values.left) : [];
      return sign(
        kind,
        changed,
        rows.map((row) => row && ((place) => cellOf(row, place))),
      );
    },
  };
}

/** Each listed difference is one of the model's, and none is listed twice. */
function checkListed(run: Run, what: string, listed: readonly Difference[], expected: Pairing[], isVague: boolean) {
  if (listed.length === 0) return;
  const sign = signatures(run, isVague);
  const left = new Map<string, number>();
  for (const one of expected.map(sign.expected)) left.set(one, (left.get(one) ?? 0) + 1);
  for (const difference of listed) {
    const signature = sign.found(difference);
    const count = left.get(signature) ?? 0;
    if (count <= 0)
      demand(false, `an invented ${what}`, difference, { signature, expected: [...left.keys()].slice(0, 5) });
    if (!isVague) left.set(signature, count - 1);
  }
}

const countOf = (pairings: readonly Pairing[], kind: string) => pairings.filter((one) => one.kind === kind).length;
const sum = (counts: readonly number[]) => counts.reduce((total, count) => total + count, 0);

function checkLedger({ data, question, options }: Run, { ledger = [], sources }: Result, sizes: number[] | undefined) {
  for (const [index, { rows, columns }] of ledger.entries()) {
    const side = data.sides[index];
    const reasons = rows.left_out.map(({ rows }) => rows);
    const notRows = sum(
      rows.left_out.map(({ reason, rows }) => (reason === "title" || reason === "footer" ? (rows ?? 0) : 0)),
    );
    if (rows.held !== null) {
      const counted = rows.compared + sum(reasons.map((count) => count ?? 0));
      demand(reasons.includes(null) ? counted <= rows.held : counted === rows.held, "the ledger does not add up", rows);
      demandEqual("rows held", rows.held - notRows, side.rows.length);
    } else demand(reasons.includes(null), "the ledger does not say why it has no total", rows);
    if (sizes) demandEqual("rows compared", rows.compared, sizes[index]);
    else if (!options.limit) demandEqual("rows compared", rows.compared, sources[index].rows);
    const left = columns.left_out.flatMap((each) => each.columns);
    demandEqual("the ledger's columns do not add up", columns.compared + left.length, columns.held);
    if (side.rows.length === 0 && side.store.infersTypes) continue;
    demandEqual("columns held", columns.held, side.fields.length + (side.extra ? 1 : 0));
    demandEqual("columns compared", columns.compared, question.compared.length);
  }
}

/** Gives whether it differs. The sides declare at most a primary key or an index, and NOT NULL with it. */
function checkStructure({ data, question, options }: Run, { structure = [], gaps, sources }: Result): boolean {
  if (!options.structure) return false;
  const [first] = data.sides;
  const isKeyCompared = data.columns.every(({ isKey }, place) => !isKey || question.compared.includes(place));
  for (const [place, side] of data.sides.entries()) {
    const { name } = sources[place];
    const hasGap = gaps.some(({ kind, source }) => kind === "structure" && source === name);
    demandEqual("only a file has no structure", hasGap, !side.store.isDatabase);
    // Each table draws its collation, which its indexes take on.
    const isOfCollation = ({ change, detail }) => change === "changed" && detail.includes("collate und-x-icu");
    const kinds = structure.filter((one) => one.source === name && !isOfCollation(one)).map(({ kind }) => kind);
    const isComparable = first.store.isDatabase && side.store.isDatabase;
    const isKeyed = [first, side].map(({ index }) => index === "primary key");
    if (!isComparable || (first.store === side.store && first.index === side.index))
      demandEqual(
        "structure",
        kinds.filter((kind) => kind !== "not_null" || !side.index),
        [],
      );
    else if (isKeyCompared)
      demandEqual("primary keys differ", kinds.includes("primary_key"), isKeyed[0] !== isKeyed[1]);
  }
  return structure.length > 0;
}

function checkVerdict(run: Run, result: Result, model: Answer) {
  const { data, question, options } = run;
  const { changed, removed, added, unchanged, pending = 0 } = result.rows;
  const hasExtra = question.countsExtras && data.sides.some(({ extra }) => extra);
  const allowed = [checkStructure(run, result) || changed + removed + added > 0 || hasExtra ? "different" : "same"];
  if (allowed[0] === "same") {
    const isSampleEmpty = unchanged === 0 && options.sample && result.sample;
    if ((unchanged === 0 && pending > 0) || isSampleEmpty) allowed[0] = "inconclusive";
    const isGuessed = data.sides.filter((side) => side.title && !side.options.skipRows).length > 0;
    // In another order, pH may stand where the other header has PH, and headers that differ in case may be rows.
    const isReordered =
      hasTwins(data.columns) && data.sides.some(({ order }) => order.some((place, at) => place !== at));
    const [first, ...others] = data.sides.map(({ fields }) => fields.map(({ name }) => name));
    const isRecased = others.flat().some((name) => first.some((own) => own !== name && own.toUpperCase() === name));
    if ((isGuessed || isReordered || (isRecased && isAllCells(data))) && !options.key) allowed.push("inconclusive");
  }
  demand(allowed.includes(result.result), "the verdict", { found: result.result, allowed, gaps: result.gaps });
  const kinds = (result.gaps ?? []).map(({ kind }) => kind);
  if (pending > 0) demand(kinds.includes("pending"), "pending rows are no gap", kinds);
  if (sum(model.padding) > 0 && result.rows.complete && !options.maxAge)
    demand(kinds.includes("skipped_lines"), "empty rows are dropped with no word", kinds);
}

/** The run may stop before it has seen every difference, or look at only some of the keys. */
const isPartial = ({ options }: Run, model: Answer) =>
  model.isVague ||
  options.sample !== undefined ||
  (options.limit !== undefined && model.differences.length >= Number(options.limit));

function checkBreakdown(run: Run, result: Result, model: Answer, isExact: boolean): void {
  const fault = faultOf(run, result);
  demand(!fault, fault ?? "", result.totals, result.groups);
  if (!isExact || !(run.question.by?.length || run.question.totals?.length)) return;
  const { found, expected } = figures(run, model, result);
  demandEqual("the groups and totals", found, expected);
}

/** For `--mode totals`, which pairs no rows. */
export function checkTotals(run: Run, result: Result): void {
  const model = answer(run.data, run.question);
  checkBreakdown(run, result, model, true);
  const differs = checkStructure(run, result) || totalsDiffer(run, model);
  demandEqual("the verdict on totals", result.result === "different", differs);
}

function checkAgainst(run: Run, result: Result, model: Answer): void {
  const { data, question, options } = run;
  const { complete, pending = 0, ...counts } = result.rows;
  const { differences } = model;
  const expected = {
    ...Object.fromEntries(["changed", "removed", "added"].map((kind) => [kind, countOf(differences, kind)])),
    unchanged: model.unchanged,
    pending: model.pending.length,
  } as Record<string, number>;
  const found = { ...counts, pending };
  const sizes = data.sides.map((_, side) => model.unchanged + differences.filter(({ rows }) => rows[side]).length);
  const differing = counts.changed + counts.removed + counts.added;
  const isHeaded = data.sides.some(({ rows }, side) => rows.length > (question.heads[side] ?? Infinity));
  const isExact = !model.isVague && (complete || !isPartial(run, model));

  if (isHeaded) demand(!complete, "a head is called complete");
  if (isExact) {
    demandEqual("the counts", found, expected);
    const mayBeCut = isPartial(run, model) || question.heads.some(Boolean);
    demand(complete || mayBeCut, "a whole comparison is called incomplete");
    const columns = question.compared.flatMap((place) => {
      const rows = differences.filter(({ changed }) => changed.includes(place)).length;
      return rows > 0 ? [[nameOf(data, place), rows]] : [];
    });
    demandEqual("the changed columns", { ...result.changed_columns }, Object.fromEntries(columns));
    demandEqual(
      "the sources' rows",
      result.sources.map(({ rows }) => rows),
      sizes,
    );
    // Keys that are equal only once they are read count as duplicates only if they were fetched.
    const isRead = question.ignoreCase || question.trim || question.emptyAsNull;
    const isRespelled = data.sides.some(({ fields }) => question.key.some((place) => fields[place].isRespelled));
    if (!isRead && !isRespelled && !options.maxAge)
      demandEqual(
        "the duplicate keys",
        result.sources.map((source) => source.duplicate_keys),
        model.duplicateKeys,
      );
  } else if (!model.isVague) {
    const isWithin = Object.entries(found).every(([kind, count]) => count >= 0 && count <= expected[kind]);
    demand(isWithin, "the counts of a part", { found, expected });
    if (!options.sample) {
      demandEqual("differences up to the limit", differing, options.limit);
      const told = result.sources.map(({ rows }, side) => rows ?? sizes[side]);
      demandEqual("the sources' rows under a limit", told, sizes);
    }
  }
  demand(differing <= Number(options.limit ?? Infinity), "differences past the limit", found);

  checkListed(run, "difference", result.differences, differences, model.isVague);
  checkListed(run, "pending row", result.pending ?? [], model.pending, model.isVague);
  demandEqual("differences listed", result.differences.length, Math.min(differing, Number(options.samples)));
  if (Number(options.samples) >= 3 && !options.by) {
    const unlisted = ["changed", "removed", "added"].filter(
      (kind) => counts[kind] > 0 && !result.differences.some((one) => one.kind === kind),
    );
    demandEqual("kinds that are counted and not listed", unlisted, []);
  }
  checkBreakdown(run, result, model, isExact);
  checkVerdict(run, result, model);
  checkLedger(run, result, isExact ? sizes : undefined);
}

/** Passes if any answer that the rules allow does. */
function againstModel(run: Run, check: (model: Answer) => void): void {
  const { data, question } = run;
  // A row that has just left a filter may make its key pending, where the key is known to be unique.
  const sure = [...data.sides.keys()].filter(
    (side) =>
      question.ages?.recentFrom && question.filters[side].length > 0 && data.sides[side].index === "primary key",
  );
  const choices = sure.reduce<number[][]>((sets, side) => sets.flatMap((set) => [[...set, side], set]), [[]]);
  const failures: unknown[] = [];
  for (const unfiltered of choices) {
    try {
      check(answer(data, question, unfiltered));
      return;
    } catch (error) {
      failures.push(error);
    }
  }
  throw failures[0];
}

export const checkResult = (run: Run, result: Result): void =>
  againstModel(run, (model) => checkAgainst(run, result, model));

/** For a stream, which lists every difference and counts nothing. */
export const checkDifferences = (run: Run, listed: readonly Difference[]): void =>
  againstModel(run, (model) => {
    checkListed(run, "difference", listed, model.differences, model.isVague);
    if (model.isVague || run.options.sample) return;
    const expected = Math.min(model.differences.length, Number(run.options.limit ?? Infinity));
    demandEqual("differences streamed", listed.length, expected);
  });
