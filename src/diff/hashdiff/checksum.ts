import type { Row } from "../../../adapters/contract.js";
import { at } from "../../../adapters/errors.js";
import { join, keyword, type Sql, sql } from "../../../adapters/sql.js";
import { mayHaveDuplicates, type Plan } from "../plan/plan.js";
import { columnsText, fieldsHash, hashOf } from "../plan/row-text.js";
import { columnName } from "../plan/spelling.js";
import type { Aggregation, Question } from "../ranges/buckets.js";
import type { KeySpace } from "../ranges/conditions.js";
import { isSeekableOn } from "../ranges/key-axis.js";
import { sortsAlike } from "../ranges/own-order.js";
import type { Grid, Region } from "../ranges/region.js";
import type { Bucket } from "./bisect.js";
import { MOST_SLICE_ROWS } from "./tuning.js";

/** One hash per bucket needs the bucket's whole text in the server's memory. */
const MOST_JOINED_ROWS = 4096n;
/** An engine that joins rows as they are stored holds the text of a whole slice. */
const MOST_STORED_ROWS = 2 ** 18;
/** Anything else, such as the Xs of a masked value, says nothing of the rows. */
const CHECKSUM = /^-?[\da-f.]+$/;

export type Method = "summed MD5" | "one MD5 per bucket" | "native hash";

/** The cheapest checksum that every side can take alike, for a slice of about so many rows. */
export function methodFor(plan: Plan, grid: Grid, rows = Infinity, trustsOrder = false): Method {
  const dialects = plan.sides.map(({ dialect }) => dialect);
  const native = at(dialects, 0).nativeHash?.name;
  if (native && dialects.every(({ nativeHash }) => nativeHash?.name === native)) return "native hash";
  const mayBeInOrder = (side: number) =>
    trustsOrder && rows <= MOST_STORED_ROWS && plan.key.length === 1 && isSeekableOn(plan, at(plan.key, 0), side);
  const canJoin =
    plan.key.every(sortsAlike) &&
    dialects.every(({ orderedConcat, storedConcat }, side) => orderedConcat || (storedConcat && mayBeInOrder(side)));
  const hasRowPerPosition =
    plan.provenUnique.some(Boolean) &&
    plan.key.length === 1 &&
    at(plan.key, 0).types.every(({ kind }) => kind === "integer");
  const isNarrow = grid.axis === "sampled" || (grid.axis === "key" && grid.width <= MOST_JOINED_ROWS);
  return canJoin && isNarrow && (hasRowPerPosition || rows <= MOST_SLICE_ROWS) ? "one MD5 per bucket" : "summed MD5";
}

/** What sorts a bucket's rows. Any order is sound, but sides that sort differently get unequal checksums. */
const sortKeys = ({ key, sides }: Plan, side: number): Sql[] =>
  key.map((column) => {
    const { dialect } = at(sides, side);
    const name = columnName(column, side);
    return at(column.types, side).kind === "text"
      ? dialect.exactText(dialect.text(name, at(column.types, side)))
      : name;
  });

/** A value that is the same for rows with one key. It may be NULL, which only makes a bucket look crowded. */
export function keyValue(plan: Plan, side: number): Sql {
  const { dialect } = at(plan.sides, side);
  const only = plan.key.length === 1 ? at(plan.key, 0) : undefined;
  if (only && dialect.comparesExactly(at(only.types, side))) return columnName(only, side);
  return dialect.exactText(columnsText(plan, plan.key, side));
}

/** `isInOrder` says that the rows come in the key's order, and so need no sorting. */
function aggregationOf(plan: Plan, side: number, method: Method, isInOrder = false): Aggregation {
  const { dialect } = at(plan.sides, side);
  const perRow: Sql[] = [];
  const naming = (value: Sql, alias: string) => {
    perRow.push(sql`${value} as ${keyword(alias)}`);
    return keyword(alias);
  };
  const row = () => naming(columnsText(plan, plan.columns, side), "dd_t");
  function checksum(): Sql {
    const { orderedConcat, storedConcat, nativeHash, ownOrder } = dialect;
    if (method === "one MD5 per bucket" && storedConcat) return dialect.md5Hex(storedConcat(row()));
    if (method === "one MD5 per bucket" && orderedConcat) {
      if (isInOrder && ownOrder?.rangeJoin) return dialect.md5Hex(ownOrder.rangeJoin.concat(row()));
      const value = row();
      const order = sortKeys(plan, side).map((key, place) => naming(key, `dd_o${place}`));
      return dialect.md5Hex(orderedConcat(value, join(order)));
    }
    if (method !== "native hash" || !nativeHash) return dialect.integerText(dialect.exactSum(hashOf(dialect, row())));
    const ofFields = fieldsHash(plan, side);
    return dialect.integerText(dialect.exactSum(ofFields ? naming(ofFields, "dd_h") : nativeHash.of(row())));
  }
  const perBucket = [dialect.integerText(sql`count(*)`), checksum()];
  // The sides of an equal bucket have the same keys, so one of them can tell whether any repeats.
  if (side === 0 && plan.sides.every((_, each) => mayHaveDuplicates(plan, each))) {
    perBucket.push(dialect.integerText(sql`count(distinct ${naming(keyValue(plan, side), "dd_k")})`));
  }
  return { perRow, perBucket };
}

/** Where this is the same, the same rows get the same checksum. */
export function checksumFormula(plan: Plan, side: number, method: Method): string {
  const { perRow, perBucket } = aggregationOf(plan, side, method);
  return join([...perRow, ...perBucket]).render(at(plan.sides, side).dialect);
}

/** The buckets of some rows, and how their checksums are taken. */
export interface Level {
  readonly space: KeySpace;
  readonly region: Region;
  readonly grid: Grid;
  readonly method: Method;
}

export const joinsAsStored = ({ space, method }: Level, side: number): boolean =>
  method === "one MD5 per bucket" && at(space.plan.sides, side).dialect.storedConcat !== undefined;

/**
 * For each bucket: its number, its rows, their checksum and, where keys may repeat, its distinct keys. With
 * `trustsOrder`, rows that an index gives are joined as they come, which suits only sides whose indexes sort alike.
 */
export function checksumQuestion({ method, ...where }: Level, side: number, trustsOrder = false): Question {
  const { plan } = where.space;
  const isInOrder = trustsOrder && method === "one MD5 per bucket";
  return {
    ...{ ...where, side },
    ...aggregationOf(plan, side, method),
    ...(isInOrder && { inKeyOrder: aggregationOf(plan, side, method, true) }),
  };
}

const isSettled = (found: readonly (Row | undefined)[]): boolean => {
  const [id, rows, checksum] = found[0] ?? [];
  const matches = (row?: Row) =>
    row && row[0] === id && row[1] === rows && row[2] === checksum && (row[3] ?? rows) === rows;
  return found.every(matches) && CHECKSUM.test(checksum ?? "");
};

/** Lines up the answers of all sides. The settled buckets come as one, since they can be very many. */
export function compareChecksums(answers: readonly (readonly Row[])[]): Bucket[] {
  let settled = 0;
  const unmatched = new Map<string | null, (Row | undefined)[]>();
  // Engines often list their buckets in one order, and then few need looking up.
  for (let place = 0; answers.some((answer) => place < answer.length); place++) {
    const found = answers.map((answer) => answer[place]);
    if (isSettled(found)) {
      settled += Number(found[0]?.[1]);
      continue;
    }
    for (const [side, row] of found.entries()) {
      if (row)
        unmatched.set(row[0] ?? null, (unmatched.get(row[0] ?? null) ?? answers.map(() => undefined)).with(side, row));
    }
  }
  const buckets: Bucket[] = [];
  for (const [id, found] of unmatched) {
    if (isSettled(found)) settled += Number(found[0]?.[1]);
    else
      buckets.push({
        id: id === null ? null : BigInt(id),
        rows: found.map((row) => Number(row?.[1] ?? 0)),
        isSettled: false,
      });
  }
  return settled > 0 ? [...buckets, { id: null, rows: answers.map(() => settled), isSettled: true }] : buckets;
}
