import { sqlName } from "../../adapters/column-names.js";
import { at, DiffError } from "../../adapters/errors.js";
import type { Column } from "../../adapters/kinds.js";
import { matchName } from "../../adapters/names.js";
import { join, type Sql, sql } from "../../adapters/sql.js";
import type { Request } from "../../conf/request.js";
import { type ColumnZone, zonesIn } from "../../conf/zones.js";
import { looseName } from "../model/names.js";
import { allFinished } from "../runtime/link.js";
import type { Secrets } from "../runtime/secrets.js";
import { applicable } from "./applicable.js";
import { isPattern, matching, type Pairing, pairColumns, unknownColumn } from "./columns.js";
import { rowsOf, type Side } from "./side.js";
import { typedSql } from "./typed-filter.js";
import { inZone, isNative, takesZone } from "./zone.js";

/** SQL by the name of the column that it replaces or adds. */
type Expressions = ReadonlyMap<string, Sql>;

/** The side as a query that computes these columns. Its filters go inside, and so see the table as it is stored. */
async function computing(side: Side, expressions: Expressions, how: string[]): Promise<Side> {
  if (expressions.size === 0) return side;
  const { table, dialect } = side;
  const byName = new Map(table.columns.map((column) => [column.name, column]));
  const own = (column: string) => sqlName(byName.get(column) ?? { name: column });
  const selected = (column: string) => sql`${expressions.get(column) ?? own(column)} as ${own(column)}`;
  const query = sql`select ${join([...expressions.keys()].map(selected))} from ${table.from}`.render(dialect);
  const computed = await side.link.call((session, signal) => session.describe({ query }, signal));
  for (const [index, column] of [...expressions.keys()].entries()) {
    byName.set(column, {
      ...at(computed.columns, index),
      name: column,
      alias: byName.get(column)?.alias,
      nullable: true,
      declared: "nothing",
    });
  }
  const isStored = (column: string) => !expressions.has(column);
  const cells = join([...byName.keys()].map(selected));
  return {
    ...side,
    filters: [],
    unfiltered: sql`(select ${cells} from ${side.unfiltered ?? table.from}) computed`,
    transformations: [...(side.transformations ?? []), ...how],
    computed: [...(side.computed ?? []), ...expressions.keys()],
    table: {
      ...table,
      from: sql`(select ${cells} ${rowsOf(side)}) computed`,
      columns: [...byName.values()],
      keys: table.keys.map((key) => ({ ...key, enforced: key.enforced && key.columns.every(isStored) })),
      seekable: table.seekable.filter(isStored),
      ...(side.filters.length > 0 && { estimatedRows: undefined, exactRows: undefined }),
    },
  };
}

async function withExpressions(secrets: Secrets, side: Side, index: number, given: readonly [string, string][]) {
  const stored = (wanted: string) => matchName(wanted, side.table.columns, (column) => column.name)?.name ?? wanted;
  const latest = new Map(given.map((entry) => [stored(entry[0]), entry]));
  const expressions = new Map<string, Sql>();
  // What an expression gives may be set against text, so it sees a quoted empty cell as it is.
  const columns = side.table.columns.map((column) => ({ ...column, type: { ...column.type, blankIsNull: false } }));
  const asWritten = { ...side, table: { ...side.table, columns } };
  for (const [column, [, code]] of latest) expressions.set(column, await typedSql(asWritten, code));
  const how = [...latest.values()].map(([column, code]) => `--${index + 1}.expr ${column}=${secrets.hide(code)}`);
  return computing(side, expressions, how);
}

/** For each column of a side that takes one, the entry with its zone. A name beats a pattern, which beats a bare zone. */
function zonesByColumn(
  pairings: readonly Pairing[],
  index: number,
  zones: readonly ColumnZone[],
): Map<Column, ColumnZone> {
  const rank = ([column]: ColumnZone) => (column === undefined ? 0 : isPattern(column) ? 1 : 2);
  const byOwnName = pairings.flatMap(({ columns }) => (columns[index] ? { name: columns[index].name, columns } : []));
  const chosen = new Map<Column, ColumnZone>();
  for (const entry of zones.toSorted((a, b) => rank(a) - rank(b))) {
    const [wanted] = entry;
    for (const { columns } of wanted === undefined ? byOwnName : matching(wanted, byOwnName)) {
      const [own, types] = [columns[index], columns.map((column) => column?.type)];
      if (own && takesZone(own.type, types, wanted !== undefined)) chosen.set(own, entry);
    }
  }
  return chosen;
}

const flagOf = (index: number, [column, zone]: ColumnZone) =>
  `--${index + 1}.timezone ${column === undefined ? "" : `${column}=`}${zone}`;

async function inUtc(side: Side, index: number, zones: ReadonlyMap<Column, ColumnZone>): Promise<Side> {
  if (zones.size === 0) return side;
  const { dialect, table } = side;
  const entries = [...zones].map(
    ([column, [named, zone]]) => [column.name, inZone(dialect, column, zone, named !== undefined)] as const,
  );
  const moved = await computing(
    side,
    new Map(entries),
    [...new Set(zones.values())].map((entry) => flagOf(index, entry)),
  );
  const columns = table.columns.map((before, place): Column => {
    const { type } = at(moved.table.columns, place);
    if (!zones.has(before)) return before;
    if (before.type.kind === "date")
      return { ...before, type: { kind: "timestamp", native: before.type.native, spelled: true } };
    if (!isNative(before.type)) return before;
    // The schema is that of the stored column.
    const { declared = { system: table.file?.format ?? side.engine, native: before.type.native } } = before.type;
    if ((type.scale ?? 6) >= (before.type.scale ?? 6))
      return { ...before, type: type.kind === "timestamp" ? { ...type, declared } : before.type };
    throw new DiffError("UNSUPPORTED", {
      problem: `${side.name} cannot move "${before.name}" to UTC without losing digits of its seconds.`,
      remedy: "Convert the columns with the side's expr, in place of its timezone.",
    });
  });
  return { ...moved, table: { ...moved.table, columns } };
}

/** Warns of the zones that no column took. A column that is not there is an error. */
function unusedZones(side: Side, index: number, pairings: readonly Pairing[], unused: readonly ColumnZone[]): string[] {
  return unused.map((entry) => {
    const [column] = entry;
    if (column === undefined) return `The timezone of ${side.name} had no effect: it has no timestamp without a zone.`;
    if (!matching(column, pairings).some(({ columns }) => columns[index]))
      throw unknownColumn(side.name, column, side.table.columns);
    return `${flagOf(index, entry)} had no effect: that is neither a timestamp without a zone, nor a date or text against a timestamp.`;
  });
}

/** An `expr` for many tables that reworks a column is for the tables that have it. */
function isForTable([column, code]: readonly [string, string], sides: readonly Side[]): boolean {
  const wordsOf = (text: string) =>
    ` ${text
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_]+/gu, " ")
      .trim()} `;
  const isStored = sides.some(({ table }) => table.columns.some(({ name }) => looseName(name) === looseName(column)));
  return isStored || !wordsOf(code).includes(wordsOf(column));
}

/** The sides with their `expr` and `timezone` applied, in that order. */
export async function transformSides(secrets: Secrets, opened: readonly Side[], request: Request): Promise<Side[]> {
  const own = (index: number) => at(request.sources, index).options;
  const exprOf = (index: number) =>
    own(index).expr.filter((entry) => !request.isOneOfMany || isForTable(entry, opened));
  const sides = await allFinished(opened.map((side, index) => withExpressions(secrets, side, index, exprOf(index))));
  if (!request.sources.some(({ options }) => options.timezone)) return sides;
  const { map, matchNames } = (request.isOneOfMany ? applicable(request.options, sides) : request).options;
  const pairings = pairColumns(sides, map, matchNames);
  return allFinished(
    sides.map(async (side, index) => {
      const given = zonesIn(own(index).timezone);
      const moved = await inUtc(side, index, zonesByColumn(pairings, index, given));
      const unused = request.isOneOfMany
        ? []
        : given.filter((entry) => zonesByColumn(pairings, index, [entry]).size === 0);
      if (unused.length === 0) return moved;
      const warnings = [...(moved.table.warnings ?? []), ...unusedZones(side, index, pairings, unused)];
      return { ...moved, table: { ...moved.table, warnings } };
    }),
  );
}
