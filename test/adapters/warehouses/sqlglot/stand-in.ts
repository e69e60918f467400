import { isDeepStrictEqual } from "node:util";
import type { Adapter, Connect, Row, Session, Table } from "../../../../adapters/contract.js";
import { connect } from "../../../../adapters/duckdb/connection.js";
import { engineError, hasCode } from "../../../../adapters/errors.js";
import type { ColumnType } from "../../../../adapters/kinds.js";
import { join, keyword, name, type Sql, sql, userSql } from "../../../../adapters/sql.js";
import type { Read, Reading } from "./sqlglot.js";
import { markSent } from "./templates.js";
import { paired, twinOf, withTwins } from "./twin.js";
import type { Warehouse } from "./warehouses.js";

export interface Finding extends Reading {
  /** For a query of a table: what came of its translation. */
  run?: "same answer" | "cut among ties" | "other answer" | "untranslated";
  answers?: { translated: Row[]; twin: Row[] };
}

export interface Checker {
  readonly findings: ReadonlyMap<string, Finding>;
  /** Parses a query. Given `ask`, also runs its translation and its twin. */
  check(query: Sql, ask?: (query: Sql) => Promise<Row[]>): Promise<Finding>;
}

/** The queries that the product renders itself, to have them described. */
const rendered = new Map<string, Sql>();
const { prototype } = sql``.constructor;
const { render } = prototype;
prototype.render = function (quoting) {
  const text = render.call(this, quoting);
  if (text.startsWith("select ")) rendered.set(text, this);
  return text;
};

/** Doctor asks for many names of a type, and expects most to be refused. */
const TYPE_PROBE = /^select cast\(null as .*\) as dd_value/;

function localName({ kind, bits, zoned, precision = 38, scale }: ColumnType): string {
  if (kind === "timestamp") return zoned ? "timestamptz" : scale > 6 ? "timestamp_ns" : "timestamp";
  if (kind === "decimal") return `decimal(${precision}, ${scale ?? 10})`;
  if (kind === "float") return bits === 32 ? "real" : "double";
  return { integer: "bigint", binary: "blob", json: "JSON", other: "varchar" }[kind] ?? kind;
}

const localType = (type: ColumnType) => ({ ...type, native: localName(type), parts: undefined });

/** The warehouse's type that is most like one of DuckDB's. */
function ownType({ types }: Warehouse, local: ColumnType): ColumnType | undefined {
  const alike = Object.values(types).filter(({ kind, zoned }) => kind === local.kind && !zoned === !local.zoned);
  if (local.kind === "integer") return local.bits > 32 ? types.int64 : types.int32;
  if (local.kind === "json") return local.parts ? types.intList : types.json;
  if (local.kind === "decimal") return { ...alike[0], precision: local.precision, scale: local.scale };
  return alike.find(({ bits }) => bits === local.bits) ?? alike[0];
}

/** One spelling for a float, which engines write with an exponent of two or ten, or with spare digits. */
function respelled(cell: string | null): string | null {
  const [, whole, power] = /^(-?\d+)p(-?\d+)$/.exec(cell) ?? [];
  if (whole) return String(Number(whole) * 2 ** Number(power));
  if (/^(-?Inf|Nan)$/.test(cell)) return String(Number(cell.replace("Inf", "Infinity")));
  return /^-?[\d.]+e[-+]?\d+$|^(?=.{16})-?\d+\.\d+$/i.test(cell) ? String(Number(cell)) : cell;
}

const inOneOrder = (rows: Row[]) => rows.map((row) => JSON.stringify(row.map(respelled))).sort();
const isSameAnswer = (translated: Row[], twin: Row[]) => isDeepStrictEqual(inOneOrder(translated), inOneOrder(twin));

/** Nothing, if DuckDB refuses the query. */
export const attempt = (ask: (query: Sql) => Promise<Row[]>, query: string | null | undefined) =>
  query
    ? ask(keyword(query)).catch((error) => (hasCode(error, "QUERY_FAILED") ? undefined : Promise.reject(error)))
    : undefined;

/** A table of NULLs that has a column for each of the types that no sample has. */
function otherTypesTable(
  { otherTypes, types }: Warehouse,
  path: string[],
  wanted: (type: ColumnType) => boolean,
): Table {
  const columns = [types.int64, ...[types.char ?? types.text, ...otherTypes].filter(wanted)].map((type, index) => ({
    name: index === 0 ? "id" : `other_${index}`,
    type,
    nullable: true,
  }));
  const cells = columns.map(
    (column, index) =>
      sql`cast(${index === 0 ? 1 : sql`null`} as ${keyword(localName(column.type))}) as ${name(column.name)}`,
  );
  return { from: paired(name(...path), sql`(select ${join(cells)}) others`), path, columns, keys: [], seekable: [] };
}

export function checkerFor({ dialect, grammar }: Warehouse, read: Read): Checker {
  const findings = new Map<string, Finding>();
  const check: Checker["check"] = async (query, ask) => {
    const text = query.render(dialect);
    markSent(query);
    if (findings.has(text)) return findings.get(text);
    const finding: Finding = await read(grammar, text, ask ? "helped" : undefined);
    findings.set(text, finding);
    if (!ask) return finding;
    const translated = await attempt(ask, finding.duckdb);
    if (!translated) return Object.assign(finding, { run: "untranslated" });
    const twin = await ask(twinOf(query));
    if (isSameAnswer(translated, twin)) return Object.assign(finding, { run: "same answer" });
    // An engine that orders texts by their digests has other rows before a limit.
    const isCut = /\border by count\(\*\) desc/.test(text) && translated.length === twin.length;
    const answers = { translated: translated.slice(0, 3), twin: twin.slice(0, 3) };
    return Object.assign(finding, { run: isCut ? "cut among ties" : "other answer", answers });
  };
  return { findings, check };
}

/**
 * An engine with a warehouse's dialect and DuckDB's tables. It has each query checked, and answers with its twin.
 * It takes DuckDB's settings, an `estimate` of rows, and the patterns of queries that it `timesOut` once.
 */
export function standIn(warehouse: Warehouse, { check }: Checker, read: Read): Adapter {
  const { grammar, billsByScan, writes } = warehouse;
  const engine = `${warehouse.engine}-on-duckdb`;
  const dialect = withTwins(warehouse.dialect, localType);

  const open: Connect = async ({ estimate, timesOut = [], ...settings }, context) => {
    const local = await connect({ ...settings, driver: "duckdb" }, context);
    const slowQueries = [...(timesOut as string[])];
    async function session(): Promise<Session> {
      const inner = await local.session();
      async function checked(query: Sql, signal: AbortSignal): Promise<Sql> {
        const text = query.render(dialect);
        // Checksums of literals hash a float's spelling, which is each engine's own. The samples cover them.
        const hasRows = /\bmain\b/.test(text) && !text.includes("_types");
        await check(query, hasRows ? (each) => inner.rows(each, signal) : undefined);
        if (!slowQueries[0] || !text.includes(slowQueries[0])) return twinOf(query);
        slowQueries.shift();
        throw engineError("STATEMENT_TIMEOUT", engine, "too slow");
      }
      const typed = ({ columns }: Table) =>
        columns.map((column) => ({ ...column, type: ownType(warehouse, column.type) })).filter(({ type }) => type);
      return {
        close: inner.close,
        listTables: async (...args) => (await inner.listTables(...args)).map((path) => path.slice(1)),
        rows: async (query, signal) => inner.rows(await checked(query, signal), signal),
        spool: async (query, path, signal) => inner.spool(await checked(query, signal), path, signal),
        async describe(relation, signal) {
          if ("query" in relation) {
            const known = rendered.get(relation.query);
            if (!TYPE_PROBE.test(relation.query)) await check(known ?? keyword(relation.query));
            const query = known
              ? twinOf(known).render(local.dialect)
              : (await read(grammar, relation.query, "helped")).duckdb;
            const table = await inner.describe({ query }, signal);
            const from = paired(sql`${userSql(relation.query)} source`, table.from);
            return { ...table, from, columns: typed(table) };
          }
          const path = ["main", relation.path.at(-1)];
          if (path[1] === "other_types") return otherTypesTable(warehouse, path, (type) => !type.fetchOnly);
          if (path[1] === "bulky_types") return otherTypesTable(warehouse, path, (type) => type.fetchOnly);
          const table = await inner.describe(relation, signal);
          return { ...table, from: name(...path), path, columns: typed(table), estimatedRows: estimate as number };
        },
        ...(writes && {
          async write(statements) {
            for await (const statement of statements) await check(statement);
          },
        }),
      };
    }
    return { engine, label: engine, dialect, billsByScan, session, close: local.close };
  };
  return { engine, title: engine, tested: "not run", load: async () => open };
}
