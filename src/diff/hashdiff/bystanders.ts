import { closeSync, openSync, readSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { at, internalError } from "../../../adapters/errors.js";
import { discard, type Evidence, type Fetched } from "../judge/evidence.js";
import type { Plan } from "../plan/plan.js";
import { countLines, roomFor, withoutCommonLines } from "./common-lines.js";
import { spellsKeysOneWay } from "./equal-lines.js";

const MOST_MATCHED_BYTES = 2 ** 22;

const bytesIn = (fetched: readonly Fetched[]) => fetched.reduce((sum, { spool }) => sum + spool.bytes, 0);
const isSmallText = (fetched: readonly Fetched[]) =>
  fetched.every(({ spool }) => spool.format === "text") && bytesIn(fetched) <= MOST_MATCHED_BYTES;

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

/** Whether the judge can find no key twice on any side. */
const hasUniqueKeys = (plan: Plan) => plan.provenUnique.every(Boolean) && spellsKeysOneWay(plan);

/** Drops the equal rows that came along with the differences in their buckets, since they cost the judge time and memory. */
export async function withoutBystanders(plan: Plan, evidence: Evidence): Promise<Evidence> {
  const sides = plan.sides.map((_, side) =>
    evidence.fetched.filter((one) => one.layout === "rows" && one.side === side),
  );
  if (!hasUniqueKeys(plan) || !sides.every((own) => own.length > 0 && isSmallText(own))) return evidence;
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
