import { closeSync, openSync, readSync, statSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { at, internalError } from "../../../adapters/errors.js";
import { canonicalSteps } from "../../model/values/codec.js";
import { discard, type Evidence, type Fetched } from "../judge/evidence.js";
import type { Plan } from "../plan/plan.js";
import { sortsAlike } from "../ranges/own-order.js";
import { countLines, linesIn, roomFor, withoutCommonLines } from "./common-lines.js";

// Filters like a checksum, for rows that were fetched: they drop what all sides sent as the same text.

/** Up to here, sorting lines costs less than starting the judge. */
const MOST_SORTED_BYTES = 2 ** 19;
const MOST_MATCHED_BYTES = 2 ** 22;

const bytesIn = (fetched: readonly Fetched[]) => fetched.reduce((sum, { spool }) => sum + spool.bytes, 0);
const isSmallText = (fetched: readonly Fetched[], most: number) =>
  fetched.every(({ spool }) => spool.format === "text") && bytesIn(fetched) <= most;

/** All that a side's spools hold. It has to be used at once. */
function bytesOf(fetched: readonly Fetched[], side: number): Buffer {
  const sizes = fetched.map(({ spool }) => statSync(spool.path).size);
  const room = roomFor(
    side,
    sizes.reduce((sum, size) => sum + size, 0),
  );
  let filled = 0;
  for (const [place, { spool }] of fetched.entries()) {
    const file = openSync(spool.path, "r");
    try {
      filled += readSync(file, room, filled, at(sizes, place), 0);
    } finally {
      closeSync(file);
    }
  }
  if (filled !== room.length) throw internalError("A spool was read only in part.");
  return room;
}

/** Drops the rows of a small slice that was fetched whole, if no side differs in any. */
export async function withoutIdentical(plan: Plan, evidence: Evidence): Promise<Evidence> {
  const { fetched, held } = evidence;
  const isLoose = plan.key.some(({ loosening }) => loosening.ignoreCase || loosening.trim || loosening.emptyAsNull);
  const keysMayRepeat = plan.key.length > 0 && (!plan.provenUnique.includes(true) || isLoose);
  const { bytes, rows } = at(fetched, 0).spool;
  const isAlike = fetched.every((one) => one.spool.bytes === bytes && isSmallText([one], MOST_SORTED_BYTES));
  if (keysMayRepeat || !isAlike) return evidence;
  // Latin-1 keeps every byte apart.
  const texts = await Promise.all(
    fetched.map(async ({ spool }) =>
      linesIn(await readFile(spool.path, "latin1"))
        .sort()
        .join("\n"),
    ),
  );
  if (new Set(texts).size > 1) return evidence;
  await discard(fetched);
  return { held, unchanged: rows, fetched: [] };
}

/** Whether the judge can find no key twice on any side. */
const hasUniqueKeys = ({ key, provenUnique }: Plan) =>
  provenUnique.every(Boolean) &&
  key.every(
    (column) =>
      sortsAlike(column) &&
      column.types.every(({ kind }, side) => kind !== "text" || canonicalSteps(column, side).length === 0),
  );

/** Drops the equal rows that came along with the differences in their buckets, since they cost the judge time and memory. */
export async function withoutBystanders(plan: Plan, evidence: Evidence): Promise<Evidence> {
  const sides = plan.sides.map((_, side) =>
    evidence.fetched.filter((one) => one.layout === "rows" && one.side === side),
  );
  if (!hasUniqueKeys(plan) || !sides.every((own) => own.length > 0 && isSmallText(own, MOST_MATCHED_BYTES)))
    return evidence;
  const texts = sides.map(bytesOf);
  const lines = withoutCommonLines(texts);
  const equal = countLines(at(texts, 0)) - at(lines, 0).length;
  const rewritten = sides.map(async (own, side): Promise<Fetched> => {
    const kept = at(lines, side);
    const [first, text] = [at(own, 0), kept.map((line) => `${line}\n`).join("")];
    await Promise.all([writeFile(first.spool.path, text, "latin1"), discard(own.slice(1))]);
    return { ...first, spool: { ...first.spool, rows: kept.length, bytes: text.length } };
  });
  const fetched = await Promise.all(rewritten);
  return { ...evidence, unchanged: evidence.unchanged + equal, fetched, dropped: equal * sides.length };
}
