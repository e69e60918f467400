import { isDeepStrictEqual } from "node:util";
import { namesakesOf, sqlName, withSqlNames } from "../../adapters/column-names.js";
import type { Table, Unseen } from "../../adapters/contract.js";
import type { Dialect } from "../../adapters/dialect.js";
import { at } from "../../adapters/errors.js";
import { type Column, type ColumnType, isAllNull, isTextual } from "../../adapters/kinds.js";
import { listNames } from "../../adapters/names.js";
import { allOf, join, type Sql, sql, text } from "../../adapters/sql.js";
import type { RunOptions } from "../../conf/request.js";
import { allFinished } from "../runtime/link.js";
import { type Described, matching, type Pairing, pairColumns } from "./columns.js";
import { textOf } from "./side.js";

type ShardOptions = Partial<Pick<RunOptions, "ignoreColumns" | "matchNames" | "mode">>;

/** A column of the union, and how a shard's value enters it. */
interface United {
  readonly pairing: Pairing;
  readonly type: ColumnType;
  read(value: Sql, type: ColumnType): Sql;
}

const sum = (counts: readonly number[]) => counts.reduce((total, count) => total + count, 0);
const sumIfAll = (counts: readonly (number | undefined)[]) =>
  counts.every((count) => count !== undefined) ? sum(counts) : undefined;
const isExactNumber = ({ kind }: ColumnType) => kind === "integer" || kind === "decimal";
const nativesOf = (types: readonly ColumnType[]) => [...new Set(types.map(({ native }) => native))].join(" or ");
const typesOf = ({ columns }: Pairing) => columns.flatMap((column) => column?.type ?? []);

/** A JSON column of nothing but nulls has no say in the type, and enters as if its shard lacked it. */
function withoutNulls(pairing: Pairing): Pairing {
  const columns = pairing.columns.map((column) => (column && isAllNull(column.type) ? undefined : column));
  return columns.some(Boolean) ? { ...pairing, columns } : pairing;
}

/** Integers that differ only in width, all of which the widest holds. */
function widest(types: readonly ColumnType[]): ColumnType | undefined {
  const isPlain = ({ kind, native, bits, unsigned, spelled, irregular, bitString }: ColumnType) =>
    kind === "integer" && !native.startsWith("year") && bits && !unsigned && !spelled && !irregular && !bitString;
  return types.every(isPlain) ? types.toSorted((a, b) => (b.bits ?? 0) - (a.bits ?? 0))[0] : undefined;
}

/** An engine's own common type may round, as that of a bigint and a double does. So unlike types enter as lossless text. */
function united(dialect: Dialect, pairing: Pairing): United {
  const types = typesOf(pairing);
  const first = at(types, 0);
  const asText = (value: Sql, type: ColumnType) => textOf(dialect, value, type);
  const agreed = types.every((type) => isDeepStrictEqual(type, first)) ? first : widest(types);
  // Texts of one type may still have collations that a union refuses to mix.
  if (agreed) return { pairing, type: agreed, read: agreed.kind === "text" ? asText : (value) => value };
  const native = nativesOf(types);
  const isLikeFirst = (type: ColumnType) =>
    type.kind === first.kind && type.notation === first.notation && type.bitString === first.bitString;
  const { kind, notation, bitString } = first;
  const type: ColumnType = types.every(isLikeFirst)
    ? {
        kind,
        native,
        notation,
        bitString,
        zoned: types.every(({ zoned }) => zoned),
        blankIsNull: types.every(({ blankIsNull }) => blankIsNull),
        ...(kind !== "text" && kind !== "untyped" && { spelled: true }),
      }
    : types.every(isExactNumber)
      ? { kind: "decimal", native, spelled: true }
      : { kind: types.some(({ kind }) => kind === "untyped") ? "untyped" : "text", native };
  const marks = types.some(({ marksPoints }) => marksPoints) && isTextual(type) && { marksPoints: true };
  return { pairing, type: { ...type, ...marks }, read: (value, own) => within(dialect, type, own, asText(value, own)) };
}

/** A shard's text, with what only its own type would have told. */
function within(dialect: Dialect, union: ColumnType, own: ColumnType, value: Sql): Sql {
  if (own.kind === "boolean" && union.kind !== "boolean") {
    return sql`case ${value} when '1' then 'true' when '0' then 'false' else ${value} end`;
  }
  if (!own.zoned || union.zoned) return value;
  const isPlain = sql`${value} like '____-__-__ %' and ${value} not like '%C' and ${value} not like '%+%'`;
  return sql`case when ${isPlain} then ${dialect.concat([value, text("+00")], "")} else ${value} end`;
}

/** Engines limit the terms of one union, and the depth of a query. */
function unionAll(queries: readonly Sql[]): Sql {
  if (queries.length <= 64) return join(queries, sql` union all `);
  const half = queries.length >> 1;
  const part = (some: readonly Sql[]) => sql`select * from (${unionAll(some)}) shards`;
  return sql`${part(queries.slice(0, half))} union all ${part(queries.slice(half))}`;
}

function lackingGaps(shards: readonly Described[], pairings: readonly Pairing[], options: ShardOptions): Unseen[] {
  // Where columns are what is compared, NULL does not make up for one.
  const isAboutColumns = options.mode === "schema" || options.mode === "full";
  return pairings.flatMap(({ name, columns }): Unseen[] => {
    const lacking = shards.filter((_, shard) => !columns[shard]).map((shard) => shard.name);
    if (lacking.length === 0) return [];
    const detail = `"${name}" is not in every shard. It was taken as NULL in the rows of ${listNames(lacking, 5)}.`;
    return [{ kind: "uneven_shards", detail, ...(isAboutColumns && { inconclusive: true }) }];
  });
}

function typeWarning({ pairing, type }: United): string[] {
  const types = typesOf(pairing);
  if (types.every(({ native }) => native === type.native)) return [];
  const asText = types.some(({ kind }) => kind !== type.kind) && !isExactNumber(type);
  return [`The shards have "${pairing.name}" as ${nativesOf(types)}${asText ? ", so it was read as text" : ""}.`];
}

/** What the ledger and the report need to know of all the shards together. */
function accountsOf(tables: readonly Table[]): Partial<Table> {
  const lines = tables.flatMap(({ leftOut = [] }) => leftOut);
  const isCountable = tables.every(({ exactRows, countRows }) => exactRows !== undefined || countRows);
  const files = tables.flatMap(({ file }) => file ?? []);
  return {
    estimatedRows: sum(tables.map((table) => table.exactRows ?? table.estimatedRows ?? 0)) || undefined,
    exactRows: sumIfAll(tables.map(({ exactRows }) => exactRows)),
    countRows: isCountable
      ? async (signal) =>
          sum(await allFinished(tables.map(async (one) => one.exactRows ?? (await one.countRows?.(signal)) ?? 0)))
      : undefined,
    changeError: () => tables.map((table) => table.changeError?.()).find(Boolean),
    leftOut: [...new Set(lines.map(({ reason }) => reason))].map((reason) => ({
      reason,
      rows: sum(lines.map((line) => (line.reason === reason ? line.rows : 0))),
    })),
    guessedHeaders: tables.flatMap(({ guessedHeaders = [] }) => guessedHeaders),
    workbooks: tables.flatMap(({ workbooks = [] }) => workbooks),
    lacksSnapshots: tables.some(({ lacksSnapshots }) => lacksSnapshots),
    isPartial: tables.some(({ isPartial }) => isPartial),
    ...(files.length > 0 && {
      file: {
        format: [...new Set(files.map(({ format }) => format))].join(", "),
        files: sum(files.map((file) => file.files)),
        bytes: sum(files.map(({ bytes }) => bytes)),
      },
    }),
  };
}

/** The shards as one table. `filters` go inside, and so see each shard as it is stored. */
export function uniteShards(
  dialect: Dialect,
  shards: readonly Described[],
  filters: readonly Sql[],
  options: ShardOptions,
): Table {
  const tables = shards.map(({ table }) => table);
  const pairings = pairColumns(shards, [], options.matchNames);
  const parts = pairings.map((pairing) => united(dialect, withoutNulls(pairing)));
  const named = parts.map(({ pairing: { name, columns }, type }): Column => {
    const doubt = columns.find((column) => column?.doubt)?.doubt;
    return { name, type, nullable: columns.some((column) => column?.nullable ?? true), doubt };
  });
  // An engine that holds both pH and PH tells them apart, and a user's SQL names them so.
  const heedsCase = tables.some(({ columns }) => namesakesOf(columns.filter(({ alias }) => !alias)).size > 0);
  const columns = heedsCase ? named : withSqlNames(named);

  function cell(part: United, shard: number): Sql {
    const { pairing, read } = part;
    const own = pairing.columns[shard];
    if (own) return read(sqlName(own), own.type);
    // A bare NULL would be given a type of its own, and not every engine can cast to all of its types.
    const holder = pairing.columns.findIndex(Boolean);
    return sql`(select ${cell(part, holder)} from ${at(tables, holder).from} where 1 = 0)`;
  }
  const select = (shard: number, from: Sql) => {
    const cells = parts.map((part, place) => sql`${cell(part, shard)} as ${sqlName(at(columns, place))}`);
    return sql`select ${join(cells)} from ${from}${filters.length > 0 ? sql` where ${allOf(filters)}` : sql``}`;
  };
  const stacked = (queries: readonly Sql[]) => sql`(${unionAll(queries)}) source`;
  const padding = tables.flatMap(({ emptyRows }, shard) => (emptyRows ? [{ ...emptyRows, shard }] : []));

  const ignored = new Set(options.ignoreColumns?.flatMap((wanted) => matching(wanted, pairings)));
  const kept = parts.filter((_, place) => !ignored.has(at(pairings, place)));
  const inUnion = (shard: number) => (name: string) =>
    pairings.find(({ columns }) => columns[shard]?.name === name)?.name ?? name;
  const isSeekable = ({ pairing, type }: United) =>
    type.kind !== "text" &&
    !type.spelled &&
    tables.every(({ seekable }, shard) => seekable.some((name) => name === pairing.columns[shard]?.name));
  const unreadable = new Set(tables.flatMap(({ unreadableColumns = [] }) => unreadableColumns));
  return {
    ...accountsOf(tables),
    from: stacked(tables.map(({ from }, shard) => select(shard, from))),
    shards: tables,
    columns,
    // A key that each shard enforces may still be in two of them.
    keys: tables
      .flatMap(({ keys }, shard) => keys.map((key) => ({ ...key, columns: key.columns.map(inUnion(shard)) })))
      .filter(({ primary }) => primary)
      .slice(0, 1)
      .map((key) => ({ ...key, enforced: false })),
    seekable: parts.filter(isSeekable).map(({ pairing }) => pairing.name),
    ...(padding.length > 0 && {
      emptyRows: {
        rows: sum(padding.map(({ rows }) => rows)),
        from: stacked(padding.map(({ shard, from }) => select(shard, from))),
      },
    }),
    ...(filters.length > 0 && { estimatedRows: undefined, exactRows: undefined, countRows: undefined }),
    unreadableColumns: [...unreadable].filter((name) => !columns.some((column) => column.name === name)),
    gaps: [
      ...shards.flatMap(({ name, table }) =>
        (table.gaps ?? []).map((gap) => ({ ...gap, detail: `${name}: ${gap.detail}` })),
      ),
      ...lackingGaps(
        shards,
        pairings.filter((pairing) => !ignored.has(pairing)),
        options,
      ),
    ],
    warnings: [...new Set(tables.flatMap(({ warnings = [] }) => warnings)), ...kept.flatMap(typeWarning)],
  };
}
