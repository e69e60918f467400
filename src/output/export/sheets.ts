import { at } from "../../../adapters/errors.js";
import { join, type Sql, sql, text } from "../../../adapters/sql.js";
import type { PrintedCell } from "../../diff/judge/differences.js";
import { bitmap } from "../../diff/judge/patterns.js";
import { hasChanged, isOn, keyOrder } from "../../diff/judge/verdicts.js";
import type { Outcome } from "../../diff/outcome.js";
import type { Plan } from "../../diff/plan/plan.js";
import type { Result } from "../../model/result.js";
import { VERSION } from "../../model/version.js";
import { changesHeader, identityOf, MISSING, PRESENT } from "../report/change-table.js";
import { oneSidedRows, type SideRows, unchangedRows, withAllColumns } from "./rescan.js";
import { distinctNames, type Sheet, sheetOf } from "./sheet.js";

const empty = (header: readonly string[]): Sheet => ({
  header,
  cells: header.map(() => sql`null::varchar`),
  from: sql`where false`,
});

/** The cells that name a row, as the first side that has it spells them. */
const identityCells = (plan: Plan, printed: PrintedCell): Sql[] =>
  plan.identity.map((_, column) => {
    const cases = plan.sides.map((_, side) => sql`when ${isOn(side)} then ${printed(side, column)}`);
    return sql`case ${join(cases, sql` `)} end`;
  });

const headerOf = (result: Result) =>
  changesHeader(
    identityOf(result),
    result.sources.map(({ name }) => name),
  );

/** A line for each key and changed column, with every source's value. A row that some source lacks has one line. */
export async function changesSheet({ plan, result, differences }: Outcome): Promise<Sheet> {
  const { verdicts } = differences;
  if (!verdicts) return empty(headerOf(result));
  const printed = differences.printer();
  const others = [...plan.columns.keys()].slice(plan.identity.length);
  const changed = others.map((column) => sql`case when ${hasChanged(column)} then ${column} end`);
  const places = sql`case when kind = 'changed' then list_filter([${join(changed)}]::int[], lambda c: c is not null) else [-1] end`;
  const byColumn = (of: (column: number) => Sql, otherwise: Sql) =>
    sql`case place when -1 then ${otherwise} ${join(
      others.map((column) => sql`when ${column} then ${of(column)}`),
      sql` `,
    )} end`;
  const values = plan.sides.map((_, side) =>
    byColumn((column) => printed(side, column), sql`if(${isOn(side)}, ${text(PRESENT)}, ${text(MISSING)})`),
  );
  const name = byColumn((column) => text(at(plan.columns, column).name), sql`null::varchar`);
  return {
    header: headerOf(result),
    cells: [sql`kind`, ...identityCells(plan, printed), name, ...values],
    from: sql`from (select *, unnest(${places}) as place from ${verdicts}) order by ${keyOrder(plan)}, place`,
  };
}

/** The lines that `--include-unchanged` adds to `changesSheet`. */
export async function unchangedLinesSheet(outcome: Outcome): Promise<Sheet> {
  const { plan, result } = outcome;
  if (result.rows.unchanged === 0) return empty(headerOf(result));
  const { differences } = await unchangedRows(outcome, plan);
  const printed = differences.printer();
  const identity = plan.identity.map((_, column) => printed(0, column));
  return {
    header: headerOf(result),
    cells: [text("unchanged"), ...identity, sql`null`, ...plan.sides.map(() => text(PRESENT))],
    from: sql`from ${differences.verdicts ?? sql``} order by ${keyOrder(plan)}`,
  };
}

/** Whole rows, with the columns named and ordered as in the side's own table. */
async function rowsSheet({ plan, differences }: SideRows, side: number, condition: Sql | undefined): Promise<Sheet> {
  const order = at(plan.sides, side).table.columns.map(({ name }) => name);
  const own = plan.columns
    .map(({ columns }, index) => ({ name: at(columns, side).name, index }))
    .sort((a, b) => order.indexOf(a.name) - order.indexOf(b.name));
  const header = own.map(({ name }) => name);
  if (!differences.verdicts || !condition) return empty(header);
  const printed = differences.printer();
  const cells = own.map(({ index }) => printed(side, index));
  return { header, cells, from: sql`from ${differences.verdicts} where ${condition} order by ${keyOrder(plan)}` };
}

export async function oneSidedSheet(outcome: Outcome, side: number): Promise<Sheet> {
  const { differences, result } = outcome;
  const plan = withAllColumns(outcome.plan, side);
  const hasAny = (result.ledger?.[side]?.rows.compared ?? 0) > result.rows.unchanged + result.rows.changed;
  if (!hasAny || !differences.verdicts) return rowsSheet({ plan, differences }, side, undefined);
  return plan.columns.length === outcome.plan.columns.length
    ? rowsSheet(outcome, side, sql`${isOn(side)} and kind <> 'changed'`)
    : rowsSheet(await oneSidedRows(outcome, plan, side), side, sql`true`);
}

export async function unchangedSheet(outcome: Outcome): Promise<Sheet> {
  const plan = withAllColumns(outcome.plan, 0);
  return outcome.result.rows.unchanged === 0
    ? rowsSheet({ plan, differences: outcome.differences }, 0, undefined)
    : rowsSheet(await unchangedRows(outcome, plan), 0, sql`true`);
}

export async function bitmapSheet({ plan, result, differences }: Outcome): Promise<Sheet> {
  const [bits = "", ...key] = distinctNames(["bitmap", ...result.key]);
  const header = [...key, bits];
  if (!differences.verdicts) return empty(header);
  const printed = differences.printer();
  return {
    header,
    cells: [...plan.key.map((_, column) => printed(0, column)), bitmap(plan)],
    from: sql`from ${differences.verdicts} where kind = 'changed' order by ${keyOrder(plan)}`,
  };
}

/** `position` is the column's place in a bitmap, from 1. */
export function columnsSheet({ columns, changed_columns, rows }: Result): Sheet {
  const changes = new Map(Object.entries(changed_columns));
  return sheetOf(
    { position: "count", column: "text", changed: "count", unchanged: "count" },
    columns.map((column, index) => {
      const changed = changes.get(column) ?? 0;
      return [index + 1, column, changed, rows.changed + rows.unchanged - changed];
    }),
  );
}

export const structureSheet = ({ structure = [] }: Result): Sheet =>
  sheetOf(
    { kind: "text", change: "text", columns: "text", source: "text", detail: "text" },
    structure.map(({ kind, change, columns, source, detail }) => [
      kind,
      change,
      JSON.stringify(columns),
      source ?? null,
      detail,
    ]),
  );

export const logSheet = (
  { settings, result, sources, key, rows, cost, warnings, gaps }: Result,
  files: readonly string[],
): Sheet =>
  sheetOf(
    {
      ...{ format_version: "count", tool_version: "text", started_at: "text", result: "text", complete: "text" },
      ...{ unchanged: "count", changed: "count", removed: "count", added: "count", milliseconds: "count" },
      ...{ sources: "text", key: "text", settings: "text", warnings: "text", files: "text", gaps: "text" },
    },
    [
      [
        ...[1, VERSION, settings.started_at, result, String(rows.complete)],
        ...[rows.unchanged, rows.changed, rows.removed, rows.added, Math.round(cost.seconds * 1000)],
        ...[sources, key, settings, warnings, files, gaps].map((value) => JSON.stringify(value)),
      ],
    ],
  );
