import { join, type Sql, sql, text } from "../sql.js";

/** A cast to text doubles these powers of two, so that 2^81 reads as 2^82. `to_json` has another printer. */
const MISPRINTED = [81, 91, 807].map((power) => sql`${text(String(2 ** power))}::double`);

/** A double as a cast would print it, were that always right. */
export const doubleText = (value: Sql): Sql =>
  sql`case when abs(${value}) in (${join(MISPRINTED)}) then replace(cast(to_json(${value}) as varchar), 'e', 'e+') else cast(${value} as varchar) end`;

export function floatText(value: Sql): Sql {
  const digits = doubleText(sql`cast(${value} as double) + 0`); // adding 0 turns -0 into 0
  return sql`case when isnan(${value}) then 'NaN' else replace(replace(${digits} || ';', '.0;', ''), ';', '') end`;
}

/** WKT, or WKB where a coordinate is large enough to be misprinted. */
export const geometryText = (value: Sql): Sql =>
  sql`case when contains(cast(${value} as varchar), 'e+') then hex(st_aswkb(${value})) else cast(${value} as varchar) end`;
