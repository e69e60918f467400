import { leading } from "../../../adapters/dialect.js";
import { at } from "../../../adapters/errors.js";
import { join, keyword, type Sql, sql } from "../../../adapters/sql.js";
import { mayHaveDuplicates, type Plan } from "../plan/plan.js";
import { columnsText, fieldsHash, HASH_DIGITS, hashOf, quickSha256 } from "../plan/row-text.js";
import { columnName } from "../plan/spelling.js";
import { type Aggregation, bucketId, type Question } from "../ranges/buckets.js";
import { type KeySpace, POSITION_DIGITS } from "../ranges/conditions.js";
import { isSeekableOn } from "../ranges/key-axis.js";
import { sortsAlike } from "../ranges/own-order.js";
import type { Grid, Region } from "../ranges/region.js";
import type { Bucket } from "./bisect.js";
import { roomFor, sumOfSecondFields, withoutCommonLines } from "./common-lines.js";
import { MOST_SLICE_ROWS } from "./tuning.js";

/** One hash per bucket needs the bucket's whole text in the server's memory. */
const MOST_JOINED_ROWS = 4096n;
/** An engine holds the text of a whole slice if it joins rows as they are stored, or if sparse keys crowd into one bucket. */
const MOST_HELD_ROWS = 2 ** 18;
/** Any line but a bucket's number, its rows and their checksum. One with the Xs of a masked value says nothing of the rows. */
const WITHOUT_CHECKSUM = /(?<![^\n])(?![^\t\n]+\t\d+\t-?[\da-f.]+\n)[^\n]*\n/g;
const COUNTS_KEYS = /^([^\t\n]*\t){3}/;
/** A count of distinct keys that is the count of rows, at the end of a line. */
const ALL_KEYS_DISTINCT = /^([^\t\n]+\t(\d+)\t[^\t\n]+)\t\2$/gm;

export type Method = "summed MD5" | "one MD5 per bucket" | "native hash";

/** The cheapest checksum that every side can take alike, for a slice of about so many rows. */
export function methodFor(plan: Plan, grid: Grid, rows = Infinity, trustsOrder = false): Method {
  const dialects = plan.sides.map(({ dialect }) => dialect);
  const native = at(dialects, 0).nativeHash?.name;
  if (native && dialects.every(({ nativeHash }) => nativeHash?.name === native)) return "native hash";
  const mayBeHeld = trustsOrder && rows <= MOST_HELD_ROWS;
  const mayBeInOrder = (side: number) =>
    mayBeHeld && plan.key.length === 1 && isSeekableOn(plan, at(plan.key, 0), side);
  const canJoin =
    plan.key.every(sortsAlike) &&
    dialects.every(({ orderedConcat, storedConcat }, side) => orderedConcat || (storedConcat && mayBeInOrder(side)));
  const hasRowPerPosition =
    plan.provenUnique.some(Boolean) &&
    plan.key.length === 1 &&
    at(plan.key, 0).types.every(({ kind }) => kind === "integer");
  const isNarrow = grid.axis === "sampled" || (grid.axis === "key" && (grid.width <= MOST_JOINED_ROWS || mayBeHeld));
  return canJoin && isNarrow && (hasRowPerPosition || rows <= MOST_SLICE_ROWS) ? "one MD5 per bucket" : "summed MD5";
}

/**
 * Whether SHA-256 takes the place of the method's MD5. Rows are still placed by MD5, which stored slices rely on, and
 * so a row with no key, whose hash is also its place, keeps it.
 */
export const takesSha256 = ({ key, sides }: Plan): boolean =>
  key.length > 0 && sides.every(({ dialect }) => quickSha256(dialect));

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
  const hex = (value: Sql) => (takesSha256(plan) && quickSha256(dialect)?.(value)) || dialect.md5Hex(value);
  // As many bits as a row's hash has. The rest would be a third of the answer.
  const digest = (value: Sql) => leading(dialect, hex(value), HASH_DIGITS);
  function checksum(): Sql {
    const { orderedConcat, storedConcat, nativeHash, ownOrder } = dialect;
    if (method === "one MD5 per bucket" && storedConcat) return digest(storedConcat(row()));
    if (method === "one MD5 per bucket" && orderedConcat) {
      if (isInOrder && ownOrder?.rangeJoin) return digest(ownOrder.rangeJoin.concat(row()));
      const value = row();
      const order = sortKeys(plan, side).map((key, place) => naming(key, `dd_o${place}`));
      return digest(orderedConcat(value, join(order)));
    }
    if (method !== "native hash" || !nativeHash) {
      return dialect.integerText(dialect.exactSum(dialect.hexToInt(hex(row()), HASH_DIGITS)));
    }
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

/** With no key, a row is placed by the start of the very hash that is summed, so one MD5 serves for both. */
function placedByOwnHash(plan: Plan, side: number): Aggregation & Pick<Question, "position"> {
  const { dialect } = at(plan.sides, side);
  return {
    perRow: [sql`${hashOf(dialect, columnsText(plan, plan.columns, side))} as dd_h`],
    perBucket: [sql`count(*)`, dialect.exactSum(sql`dd_h`)].map(dialect.integerText),
    position: dialect.divide(sql`dd_h`, 16n ** BigInt(HASH_DIGITS - POSITION_DIGITS)),
  };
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
  const isHashedTwice = plan.key.length === 0 && where.grid.axis === "hash" && method === "summed MD5";
  if (isHashedTwice && at(plan.sides, side).dialect.unmerged) return { ...where, side, ...placedByOwnHash(plan, side) };
  const isInOrder = trustsOrder && method === "one MD5 per bucket";
  return {
    ...{ ...where, side },
    ...aggregationOf(plan, side, method),
    ...(isInOrder && { inKeyOrder: aggregationOf(plan, side, method, true) }),
  };
}

function bytesOf(text: string, side: number): Buffer {
  const room = roomFor(side, Buffer.byteLength(text));
  room.write(text);
  return room;
}

/** Lines up the answers of all sides. The settled buckets come as one, since they can be very many. */
export function compareChecksums(answers: readonly string[]): Bucket[] {
  const [first = "", ...others] = answers.map((answer) =>
    COUNTS_KEYS.test(answer) ? answer.replace(ALL_KEYS_DISTINCT, "$1") : answer,
  );
  const unfit = first.match(WITHOUT_CHECKSUM) ?? [];
  const texts = [unfit.length > 0 ? first.replace(WITHOUT_CHECKSUM, "") : first, ...others].map(bytesOf);
  const rests = withoutCommonLines(texts);
  const settled = at(rests, 0).reduce(
    (rows, line) => rows - Number(line.split("\t", 2)[1]),
    sumOfSecondFields(at(texts, 0)),
  );
  const unsettled = rests.with(0, [...at(rests, 0), ...unfit]);
  const rowsOf = new Map<string, number[]>();
  for (const [side, lines] of unsettled.entries()) {
    for (const line of lines) {
      const [id = "", rows] = line.split("\t", 2);
      rowsOf.set(id, (rowsOf.get(id) ?? answers.map(() => 0)).with(side, Number(rows)));
    }
  }
  const buckets = [...rowsOf].map(([id, rows]): Bucket => ({ id: bucketId(id), rows, isSettled: false }));
  return settled > 0 ? [...buckets, { id: null, rows: answers.map(() => settled), isSettled: true }] : buckets;
}
