import { sqlName } from "../../column-names.js";
import { duckdb } from "../../duckdb/dialect.js";
import { at } from "../../errors.js";
import type { Column } from "../../kinds.js";
import { anyOf, join, name, type Sql, sql } from "../../sql.js";
import { sum } from "../piece.js";
import { both, type Cancelled, type Cancelling, type Pair } from "./cancelling.js";
import { type Span, spansOf } from "./chunks.js";
import { positionName, type StoredChunks } from "./stored.js";

/** With this many unequal rows, the files are taken to be in different orders. */
const MOST_UNEQUAL = 2 ** 17;
const GLANCED_ROWS = 2048;
/** DuckDB joins by position on one thread, so several joins run side by side. */
const MOST_JOINS = 4;
/** Each join is planned, and reads both footers. */
const FEWEST_JOIN_ROWS = 2 ** 16;

/** The spans that have suspects, merged into a few. */
function merged(spans: readonly Span[]): Span[] {
  const open = spans.filter(({ suspects }) => suspects.length > 0);
  const rows = sum(open.map(({ start, end }) => end - start));
  const size = Math.ceil(open.length / Math.min(MOST_JOINS, Math.ceil(rows / FEWEST_JOIN_ROWS)));
  return Array.from({ length: rows && Math.ceil(open.length / size) }, (_, index) => {
    const some = open.slice(index * size, (index + 1) * size);
    const suspects = [...new Set(some.flatMap((span) => span.suspects))];
    return { start: at(some, 0).start, end: at(some, -1).end, suspects };
  });
}

/** The positions that the joins find, unless there are `most` or more. As one union, they would leave cores idle. */
async function keepPositions({ keep, inLanes }: Cancelling, joins: readonly Sql[], most: number) {
  const found = { rows: 0, tables: [] as Sql[] };
  await inLanes(joins, async (query) => {
    if (found.rows >= most) return;
    const { rows, from } = await keep(duckdb.limit(query, most - found.rows));
    found.rows += rows;
    if (rows > 0) found.tables.push(sql`select * from ${from}`);
  });
  return found.rows < most ? found : undefined;
}

function differs(column: Column): Sql {
  const { type } = column;
  const exact = (value: Sql) => (type.spelled || duckdb.comparesExactly(type) ? value : duckdb.text(value, type));
  return duckdb.differs(exact(sql`l.${sqlName(column)}`), exact(sql`r.${sqlName(column)}`));
}

/** For two Parquet files: rows cancel that are equal and at the same position. Identical chunks are not decoded. */
export async function cancelByPosition(
  cancelling: Cancelling,
  chunks: Pair<StoredChunks>,
): Promise<Cancelled | undefined> {
  const { tables, columns, compared, key, fewestRows, keep } = cancelling;
  const files = both(tables, (table) => at(table.files, 0));
  const sizes = both(files, ({ rows = 0 }) => rows);
  const shared = Math.min(...sizes);
  const label = positionName(columns);
  const [left, right] = both(tables, (table) => table.numbered?.(label));
  if (!left || !right || shared < fewestRows) return undefined;

  const position = name(label);
  const unequalIn = ({ start, end, suspects }: Span): Sql => {
    const within = (from: Sql) => sql`(select * from ${from} where ${position} >= ${start} and ${position} < ${end})`;
    const changes = suspects.map((place) => differs(at(columns, place)));
    return sql`select l.${position} from ${within(left)} l positional join ${within(right)} r
      where ${anyOf([sql`l.${position} is distinct from r.${position}`, ...changes])}`;
  };
  // A look at the first keys tells files in different orders, before their chunks are compared.
  const keys = columns.flatMap((column, place) => (key.includes(column.name) ? place : []));
  if (keys.length > 0 && shared > 2 * MOST_UNEQUAL) {
    const glance = unequalIn({ start: 0, end: GLANCED_ROWS, suspects: keys });
    if (Number(at(await cancelling.rows(sql`select count(*) from (${glance})`), 0)[0]) > GLANCED_ROWS / 2)
      return undefined;
  }
  const spans = await spansOf(cancelling, files, chunks);
  if (spans.at(-1)?.end !== shared) return undefined;
  const joins = merged(spans).map(unequalIn);
  const unequal = await keepPositions(cancelling, joins, Math.min(MOST_UNEQUAL, shared - fewestRows + 1));
  if (!unequal) return undefined;

  /** The unequal rows with these columns, and their positions. */
  const listed = (from: Sql, wanted: readonly Column[]) =>
    sql`select ${join([position, ...wanted.map(sqlName)])} from ${from}
      where ${unequal.rows > 0 ? sql`${position} in (${join(unequal.tables, sql` union all `)})` : sql`false`}`;
  const ours = await keep(listed(left, compared));
  // Columns that are identical throughout are read from one file only.
  const suspects = new Set(spans.flatMap((span) => span.suspects).map((place) => at(columns, place)));
  const mixed = compared.map((column) => sql`${suspects.has(column) ? sql`r` : sql`l`}.${sqlName(column)}`);
  const theirs = await keep(
    sql`select ${join(mixed)} from ${ours.from} l join (${listed(right, [...suspects])}) r using (${position})`,
  );

  const values = join(compared.map(sqlName));
  const rest = both([ours, theirs], (kept, side) => {
    const tail = sql` union all select ${values} from ${side === 0 ? left : right} where ${position} >= ${shared}`;
    return sql`(select ${values} from ${kept.from}${at(sizes, side) > shared ? tail : sql``}) source`;
  });
  return { rows: shared - unequal.rows, proof: "equal rows at equal positions", areKeysUnique: false, rest };
}
