import { at, hasCode, internalError } from "../../../adapters/errors.js";
import { type Sql, sql } from "../../../adapters/sql.js";
import { rowsOf } from "../../source/side.js";
import type { Plan } from "../plan/plan.js";
import { columnText } from "../plan/spelling.js";
import { HASH_POSITIONS } from "./region.js";

/** Seven bytes fit a signed 64-bit integer. */
const WINDOW = 7;
const SAMPLED_KEYS = 2000;
const MOST_SEARCHED = 200;

function keyText(plan: Plan, side: number): Sql {
  const parts = plan.key.map((column) => sql`coalesce(${columnText(plan, column, side)}, '')`);
  return parts.length === 1 ? at(parts, 0) : at(plan.sides, side).dialect.concat(parts, ",");
}

/** A few bytes of the key, stirred so that near ones land far apart. It only picks a bucket, and is no checksum. */
export function textPosition(plan: Plan, start: number, side: number): Sql {
  const { textHex, hexToInt } = at(plan.sides, side).dialect;
  if (!textHex) throw internalError("An engine was asked for a text's bytes, which it cannot give.");
  const hex = sql`rpad(${textHex(sql`substr(${keyText(plan, side)}, ${start + 1}, ${WINDOW})`)}, ${WINDOW * 2}, '0')`;
  return sql`${hexToInt(hex, WINDOW * 2)} % 2654435761 * 1103515245 % ${HASH_POSITIONS}`;
}

/** The earliest run of characters that tells the most keys apart, if it tells nearly all of them apart. */
export function bestWindow(keys: readonly string[]): number | undefined {
  const longest = Math.min(MOST_SEARCHED, Math.max(0, ...keys.map(({ length }) => length)));
  const spreads = Array.from(
    { length: Math.max(1, longest - WINDOW + 1) },
    (_, start) => new Set(keys.map((key) => key.slice(start, start + WINDOW))).size,
  );
  const best = Math.max(...spreads);
  return best >= keys.length * 0.9 && best > 0 ? spreads.indexOf(best) : undefined;
}

/** Looks at a few keys. A poor choice costs a level on the hash axis, never a wrong answer. */
export async function findTextWindow(plan: Plan): Promise<number | undefined> {
  if (plan.key.length === 0 || !plan.sides.every(({ dialect }) => dialect.textHex)) return undefined;
  const side = at(plan.sides, 0);
  const query = side.dialect.limit(
    sql`select substr(${keyText(plan, 0)}, 1, ${MOST_SEARCHED}) ${rowsOf(side)}`,
    SAMPLED_KEYS,
  );
  const keys = await side.link
    .rows(query)
    .catch((error) => (hasCode(error, "STATEMENT_TIMEOUT") ? [] : Promise.reject(error)));
  return bestWindow(keys.map(([key]) => key ?? ""));
}
