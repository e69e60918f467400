import type { Table } from "../../../adapters/contract.js";
import { hasCode } from "../../../adapters/errors.js";
import { keyword, name, type Sql, sql } from "../../../adapters/sql.js";
import type { DeclaredColumn, Structure } from "../../../adapters/structure.js";
import type { Side } from "../../source/side.js";

const asking =
  ({ link }: Side) =>
  (query: Sql) =>
    link.call((session, signal) => session.rows(query, signal));

/** A default such as `'A' || nextval(…)` may repeat a value too, but its column does not tell which numbers were used. */
function withBuriedSequences(structure: Structure): Structure {
  const buried = structure.columns
    .filter((column) => /\bnextval"?\(/i.test(column.default ?? ""))
    .map(({ name: column }) => ({
      kind: "sequence" as const,
      column,
      detail: `The default of ${column} is computed from a sequence. Check by hand that the sequence is not behind.`,
    }));
  return { ...structure, unseen: [...structure.unseen, ...buried] };
}

/** The structure of a side's table or shard, or a sentence on why it has none to compare. */
export async function structureOf(side: Side, table: Table): Promise<Structure | string> {
  const { engine, link } = side;
  if (engine === "file" || engine === "memory") return "Structure was not compared: files and rows declare none.";
  if (!link.connection.structure) return `Structure was not compared: it cannot be read from ${engine}.`;
  if (!table.path) return "Structure was not compared: a query declares none.";
  try {
    return withBuriedSequences(await link.connection.structure(table.path, asking(side)));
  } catch (error) {
    // A server that only speaks the engine's protocol may lack its catalog.
    if (hasCode(error, "ACCESS_DENIED", "QUERY_FAILED")) return `Structure was not compared: ${error.problem}`;
    throw error;
  }
}

/** A counter that will give a value that its column holds already. */
export interface Collision {
  readonly column: string;
  readonly next: bigint;
  /** The furthest such value. */
  readonly value: bigint;
}

/** In all the table's rows, whatever the comparison's filters. */
async function furthestAhead(side: Side, from: Sql, { name: column, counter }: DeclaredColumn) {
  if (!counter?.position) return undefined;
  const { next, step, last = next } = counter.position;
  const own = name(column);
  const [furthest, onward] = step > 0n ? [keyword("max"), keyword(">=")] : [keyword("min"), keyword("<=")];
  const inRange = counter.position.last === undefined ? sql`` : sql`and ${last} ${onward} ${own}`;
  const inStep = step * step === 1n ? sql`` : sql`and (${own} - (${next})) % (${step}) = 0`;
  const [[value] = []] = await side.link.rows(
    sql`select ${furthest}(${own}) from ${from} where ${own} ${onward} ${next} ${inRange} ${inStep}`,
  );
  const [whole] = /^-?\d+/.exec(value ?? "") ?? [];
  return whole === undefined ? undefined : BigInt(whole);
}

/** Of these columns. A row that is inserted meanwhile is ahead of the position first read, so that is read again. */
export async function collisionsIn(side: Side, table: Table, from: Sql, columns: readonly DeclaredColumn[]) {
  const ahead = new Map<string, bigint | undefined>();
  for (const column of columns) ahead.set(column.name, await furthestAhead(side, from, column));
  if ([...ahead.values()].every((value) => value === undefined)) return [];
  const again = await structureOf(side, table);
  return (typeof again === "string" ? columns : again.columns).flatMap(({ name: column, counter }): Collision[] => {
    const [value, position] = [ahead.get(column), counter?.position];
    if (value === undefined || !position || (value - position.next) * position.step < 0n) return [];
    return [{ column, next: position.next, value }];
  });
}
