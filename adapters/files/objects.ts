import { cancellable } from "../cancel.js";
import { sqlName } from "../column-names.js";
import type { FileSource, Table, Unseen } from "../contract.js";
import { DiffError, isDiskFull, reasonOf } from "../errors.js";
import type { ColumnType } from "../kinds.js";
import { join, type Sql, sql } from "../sql.js";
import type { Host } from "./reading.js";
import { writeScratch } from "./scratch.js";

type Rows = NonNullable<FileSource["rows"]>;

const CHUNK_CHARACTERS = 1 << 16;
const DEEPEST = 200;

/** JSON has no word for these, so a column that holds nothing else gets its type back afterwards. */
const RESTORED: Record<string, { type: ColumnType; read(value: Sql): Sql }> = {
  date: {
    type: { kind: "timestamp", native: "TIMESTAMP WITH TIME ZONE", scale: 6, zoned: true },
    read: (value) => sql`cast(${value} as timestamptz)`,
  },
  bytes: { type: { kind: "binary", native: "BLOB" }, read: (value) => sql`unhex(${value}[3:])` },
  float: {
    type: { kind: "float", native: "DOUBLE", bits: 64, inJsonFile: true },
    read: (value) => sql`cast(cast(${value} as varchar) as double)`,
  },
};

function kindOf(value: unknown): string {
  if (typeof value === "number") return Number.isSafeInteger(value) ? "whole" : "float";
  return value instanceof Date ? "date" : value instanceof Uint8Array ? "bytes" : "other";
}

/** Nothing for an object whose content cannot be listed, since all such would be equal. */
function entriesOf(value: object): [unknown, unknown][] | undefined {
  if (value instanceof Map) return [...value];
  const entries = Object.entries(value);
  const prototype = Object.getPrototypeOf(value);
  const isPlain = prototype === null || Object.getPrototypeOf(prototype) === null;
  return Object.prototype.toString.call(value) === "[object Object]" && (isPlain || entries.length > 0)
    ? entries
    : undefined;
}

const isList = (value: object): value is Iterable<unknown> => Symbol.iterator in value && !(value instanceof Map);
const hasToJson = (value: object): value is { toJSON(): unknown } =>
  "toJSON" in value && typeof value.toJSON === "function";

/** JSON that keeps what `JSON.stringify` loses or refuses: big integers, NaN, bytes, maps and sets. */
function spell(value: unknown, depth: number): string {
  if (value === null || value === undefined) return "null";
  if (typeof value === "string") return JSON.stringify(value);
  if (["number", "bigint", "boolean"].includes(typeof value)) return String(value);
  if (typeof value !== "object") throw new Error(`a ${typeof value} is not data`);
  if (depth > DEEPEST) throw new Error("a value contains itself");
  if (value instanceof Date) return `"${value.toISOString()}"`;
  if (value instanceof Uint8Array) return `"\\\\x${Buffer.from(value).toString("hex")}"`;
  if (hasToJson(value)) return spell(value.toJSON(), depth + 1);
  if (isList(value)) return `[${Array.from(value, (item) => spell(item, depth + 1)).join(",")}]`;
  const entries = entriesOf(value);
  if (!entries) throw new Error(`a ${value.constructor?.name} has no fields to compare`);
  return record(entries, depth);
}

function record(entries: readonly [unknown, unknown][], depth: number): string {
  const key = (given: unknown) => JSON.stringify(typeof given === "string" ? given : spell(given, depth + 1));
  return `{${entries.map(([given, item]) => `${key(given)}:${spell(item, depth + 1)}`).join(",")}}`;
}

/** An item that is not a record is a row of one column. */
function cellsOf(row: unknown): [unknown, unknown][] {
  const isRecord = typeof row === "object" && row !== null && kindOf(row) === "other" && !isList(row);
  if (!isRecord) return [["value", row]];
  return hasToJson(row) ? cellsOf(row.toJSON()) : (entriesOf(row) ?? [["value", row]]);
}

/** The column's one kind, if it has one. Whole numbers among fractions are fractions too. */
const soleKind = (kinds: ReadonlySet<string> = new Set()) =>
  [...kinds].filter((kind) => kind !== "whole" || !kinds.has("float")).join();

const spent = new WeakSet<object>();

/** A generator or a stream is empty the second time, and two empty sources would be the same. */
function spend(rows: Rows): void {
  if (spent.has(rows)) {
    throw new DiffError("USAGE", {
      problem: "A generator or stream was given as a source twice, and has no rows left.",
      remedy: "Make a new one for each comparison, or give an array.",
    });
  }
  if ("next" in rows || "pipe" in rows || "getReader" in rows) spent.add(rows);
}

const everFilled = new WeakSet<object>();
const isCollection = (rows: Rows) => Array.isArray(rows) || rows instanceof Set || rows instanceof Map;

/** Any other iterable may hide a generator. */
const MAYBE_SPENT: Unseen = {
  kind: "spent_source",
  detail:
    "It gave rows to an earlier comparison and none now, as a used generator does. Make a new one, or give an array.",
  inconclusive: true,
};

/** Copies rows to a file of JSON lines as they come, and reads that. Each column's type holds for all of its values. */
export async function openRows(rows: Rows, host: Host, readLines: (path: string) => Promise<Table>): Promise<Table> {
  spend(rows);
  const kinds = new Map<unknown, Set<string>>();
  let done = 0;
  async function* chunks() {
    let text = "";
    try {
      for await (const row of rows) {
        const cells = cellsOf(row);
        for (const [column, value] of cells) {
          if (value !== null && value !== undefined)
            kinds.set(column, (kinds.get(column) ?? new Set()).add(kindOf(value)));
        }
        text += `${record(cells, 0)}\n`;
        done += 1;
        host.signal.throwIfAborted();
        if (text.length < CHUNK_CHARACTERS) continue;
        yield text;
        text = "";
        host.context.onProgress({ task: "reading rows", unit: "rows", done, total: undefined });
      }
    } catch (cause) {
      if (isDiskFull(cause)) throw cause;
      throw new DiffError("QUERY_FAILED", {
        problem: `Row ${done + 1} of a source cannot be read: ${reasonOf(cause)}`,
        remedy: "Give objects or scalars made of text, numbers, booleans, dates, bytes, arrays and plain objects.",
        cause,
      });
    }
    yield text;
  }
  // An iterable that never answers must not hold up a cancellation.
  const path = await cancellable(host.signal, () => writeScratch(chunks(), "jsonl", host));
  if (done === 0) {
    const gaps = everFilled.has(rows) && !isCollection(rows) ? [MAYBE_SPENT] : [];
    return { from: sql``, columns: [], keys: [], seekable: [], exactRows: 0, gaps };
  }
  everFilled.add(rows);
  const { file: _, ...table } = await readLines(path);
  const restored = table.columns.map((column) => ({ column, as: RESTORED[soleKind(kinds.get(column.name))] }));
  if (restored.every(({ as }) => !as)) return table;
  const values = restored.map(
    ({ column, as }) => sql`${as?.read(sqlName(column)) ?? sqlName(column)} as ${sqlName(column)}`,
  );
  return {
    ...table,
    from: sql`(select ${join(values)} from ${table.from}) source`,
    columns: restored.map(({ column, as }) => ({ ...column, type: as?.type ?? column.type })),
  };
}
