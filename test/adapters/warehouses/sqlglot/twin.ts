import type { Dialect } from "../../../../adapters/dialect.js";
import { duckdb } from "../../../../adapters/duckdb/dialect.js";
import { type Sql, sql } from "../../../../adapters/sql.js";

// A twin is a query in DuckDB's own dialect that means the same as one in a warehouse's. It gives the right answer
// whether or not sqlglot can translate, so the product goes on to its next query.

const SqlClass = sql``.constructor;
const twins = new WeakMap<object, Sql>();

export const isSql = (value: unknown): value is Sql => value instanceof SqlClass;

export function twinOf(value) {
  if (Array.isArray(value)) return value.map(twinOf);
  return twins.get(value) ?? (isSql(value) ? new SqlClass(twinOf([value.pieces].flat())) : value);
}

export function paired(own: Sql, twin: Sql): Sql {
  const whole = sql`${own}`; // `own` may be a piece that is also used bare
  twins.set(whole, twin);
  return whole;
}

/** The same dialect, each of whose expressions has a twin. `localType` gives DuckDB's type for one of the warehouse's. */
export function withTwins(dialect: Dialect, localType: (type: object) => object): Dialect {
  const local = (argument) => (argument?.kind ? localType(argument) : twinOf(argument));
  const pairing =
    (member: string) =>
    (...args) => {
      const own = dialect[member](...args);
      if (!isSql(own)) return own;
      return paired(own, duckdb[member]?.(...args.map(local)) ?? twinOf(own));
    };
  const members = Object.keys(dialect).filter((member) => typeof dialect[member] === "function");
  return { ...dialect, ...Object.fromEntries(members.map((member) => [member, pairing(member)])) };
}
