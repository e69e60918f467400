import type { Row } from "../../../adapters/contract.js";
import type { Dialect } from "../../../adapters/dialect.js";
import { at, DiffError, hasCode } from "../../../adapters/errors.js";
import type { ColumnType } from "../../../adapters/kinds.js";
import { join, keyword, type Sql, sql } from "../../../adapters/sql.js";
import { applySteps, canonicalSteps } from "../../model/values/codec.js";
import { ruleFor, STRICT } from "../../model/values/rule.js";
import type { Link } from "../../runtime/link.js";
import {
  type Field,
  type Frame,
  frameFor,
  HASH_DIGITS,
  hashOf,
  looseValue,
  quickSha256,
  rowText,
} from "../plan/row-text.js";
import { referenceConcat, referenceRowText, referenceSum } from "./reference.js";
import { samplesOf } from "./samples.js";

const MOST_SAMPLES = 40;
const TEXT: ColumnType = { kind: "text", native: "text" };

interface Sample {
  readonly type: ColumnType;
  readonly spelling: string;
}

/** Whether a type's text for a sample is that value, however spelled. */
export function readsBack({ type, spelling }: Sample, got: string | null): boolean {
  const steps = canonicalSteps({ rule: ruleFor([type]) ?? "text", types: [type], loosening: STRICT }, 0);
  return applySteps(steps, got) === applySteps(steps, spelling);
}

const framesOf = (samples: readonly Sample[]): Frame[] => samples.map(({ type }) => frameFor([type]));

const COPY = sql`(a.n * 4 + b.n)`;
const COPIES = Array.from({ length: 16 }, (_, index) => index);

/** The checksums of sixteen numbered copies of a row, whose sum is past 64 bits for most. */
function checksumsOf(dialect: Dialect, row: Sql, texts: readonly Sql[]): Sql[] {
  const { integerText, exactSum, orderedConcat, nativeHash } = dialect;
  const fields = [...texts.map((text) => ({ text })), { integer: sql`a.n` }, { text: integerText(sql`b.n`) }];
  const sha256 = quickSha256(dialect)?.(row);
  return [
    exactSum(hashOf(dialect, row)),
    ...(sha256 ? [exactSum(dialect.hexToInt(sha256, HASH_DIGITS))] : []),
    ...(orderedConcat ? [hashOf(dialect, orderedConcat(row, COPY))] : []),
    // An engine's own hash has no reference, but it has to tell the copies apart.
    ...(nativeHash ? [sql`count(distinct ${nativeHash.of(row)})`] : []),
    ...(nativeHash?.ofFields ? [sql`count(distinct ${nativeHash.ofFields(fields)})`] : []),
  ].map((value) => integerText(value));
}

function referenceChecksums(dialect: Dialect, samples: readonly Sample[], texts: Row): string[] {
  const { orderedConcat, nativeHash, lacksMd5 } = dialect;
  const rows = COPIES.map((copy) => referenceRowText([...texts, String(copy)], [...framesOf(samples), "bare"]));
  return [
    referenceSum(rows, lacksMd5),
    ...(quickSha256(dialect) ? [referenceSum(rows, true)] : []),
    ...(orderedConcat ? [referenceConcat(rows, lacksMd5)] : []),
    ...(nativeHash ? [COPIES.length] : []),
    ...(nativeHash?.ofFields ? [COPIES.length] : []),
  ].map(String);
}

/** Each sample's text and then, if asked, the checksums. */
function probe(dialect: Dialect, samples: readonly Sample[], withHash: boolean): Sql {
  const alias = (index: number) => keyword(`v${index}`);
  const literals = samples.map(
    ({ type, spelling }, index) => sql`${dialect.literal(spelling, type)} as ${alias(index)}`,
  );
  const row = sql`(${dialect.selectRow(join(literals))}) samples`;
  const texts = samples.map(({ type }, index) => dialect.text(alias(index), type));
  if (!withHash) return sql`select ${join(texts)} from ${row}`;
  const frames = framesOf(samples);
  const fields = texts.map((value, index): Field => {
    const loose = looseValue(dialect, alias(index), at(samples, index).type, at(frames, index));
    return { value, loose, frame: at(frames, index), nullable: true };
  });
  const numbered = rowText(dialect, [...fields, { value: dialect.integerText(COPY), frame: "bare", nullable: false }]);
  const four = sql`(${join(
    [2, 0, 3, 1].map((n) => dialect.selectRow(sql`${n} as n`)),
    sql` union all `,
  )})`;
  const selected = [...texts.map((value) => sql`max(${value})`), ...checksumsOf(dialect, numbered, texts)];
  return sql`select ${join(selected)} from ${row}, ${four} a, ${four} b`;
}

async function check(link: Link, dialect: Dialect, samples: readonly Sample[], withHash: boolean): Promise<boolean> {
  const { label } = link.connection;
  let row: Row;
  try {
    row = at(await link.rows(probe(dialect, samples, withHash)), 0);
  } catch (error) {
    if (!withHash || !hasCode(error, "QUERY_FAILED", "ACCESS_DENIED", "VALUE_TOO_LARGE")) throw error;
    link.host.log("info", `No checksum can be taken: ${error.problem}`);
    return check(link, dialect, samples, false);
  }
  for (const [index, sample] of samples.entries()) {
    if (readsBack(sample, row[index] ?? null)) continue;
    throw new DiffError("SELF_CHECK_FAILED", {
      problem: `${label} turns the ${sample.type.native} value ${sample.spelling} into ${row[index]}, so a comparison could miss differences.`,
      remedy: "Leave such columns out with --ignore-columns, and please report this with the server's version.",
    });
  }
  const expected = referenceChecksums(dialect, samples, row.slice(0, samples.length));
  return withHash && row.slice(samples.length).join() === expected.join();
}

const checked = new WeakMap<Link, Map<string, Promise<boolean>>>();

/**
 * Tries the dialect on a few literals of the types in play. Rejects if its text is lossy, and otherwise says whether its
 * checksums match the reference.
 */
export function selfCheck(
  link: Link,
  types: readonly ColumnType[],
  withHash: boolean,
  dialect = link.connection.dialect,
): Promise<boolean> {
  const inPlay = [
    TEXT,
    ...types.filter(({ kind, spelled, fetchOnly }) => !spelled && !fetchOnly && kind !== "text" && kind !== "untyped"),
  ];
  const samples = [...new Map(inPlay.map((type) => [type.native, type])).values()]
    .flatMap((type) => samplesOf(type).map((spelling) => ({ type, spelling })))
    .slice(0, MOST_SAMPLES);
  const done = checked.get(link) ?? new Map<string, Promise<boolean>>();
  const identity = JSON.stringify([
    withHash,
    dialect.lacksMd5,
    dialect.lacksChecksums,
    samples.map(({ type }) => type.native).sort(),
  ]);
  const outcome = done.get(identity) ?? check(link, dialect, samples, withHash && !dialect.lacksChecksums);
  checked.set(link, done.set(identity, outcome));
  return outcome;
}
