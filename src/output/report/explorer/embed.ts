import { at } from "../../../../adapters/errors.js";
import { firstOfEachKind } from "../../../diff/judge/verdicts.js";
import { DIFFERENCE_KINDS, type Difference, differingRows } from "../../../model/result.js";
import { type Batches, type Listing, listingOf, listingsOf, type ReportInput } from "../listing.js";

/** Of JSON in one page. A browser opens that much in a second or two. */
const MOST_CHARACTERS = 30_000_000;

/** Shares out a number evenly. What one does not want goes to the others. */
function sharesOf(wanted: readonly number[], all: number): number[] {
  const shares = wanted.map(() => 0);
  const smallestFirst = [...wanted.entries()].sort(([, a], [, b]) => a - b);
  let rest = all;
  for (const [served, [place, count]] of smallestFirst.entries()) {
    shares[place] = Math.min(count, Math.floor(rest / (wanted.length - served)));
    rest -= at(shares, place);
  }
  return shares;
}

/** A comparison that was just made may have kept millions, which need not all be read. */
async function leading(listing: Listing, most: number): Promise<Batches<Difference>> {
  const { result, outcome } = listing;
  const verdicts = outcome?.differences.verdicts;
  if (!outcome || !verdicts || outcome.differences.keptRows <= most) return listing.differences();
  const differences = await outcome.differences.replaced(firstOfEachKind(outcome.plan, verdicts, most));
  return listingOf(result, { ...outcome, differences }).differences();
}

/** The first in key order, with as many of each kind as there is room for. */
async function firstOf(listing: Listing, most: number, characters: number): Promise<readonly Difference[]> {
  const { differences: listed, rows } = listing.result;
  if (listed.length >= most) return listed;
  const counts = sharesOf(
    DIFFERENCE_KINDS.map((kind) => rows[kind]),
    most,
  );
  const kinds = counts.filter(Boolean).length;
  const rooms = new Map(
    DIFFERENCE_KINDS.map((kind, place) => [kind, { rows: at(counts, place), characters: characters / kinds }]),
  );
  const found: Difference[] = [];
  for await (const batch of await leading(listing, most)) {
    for (const difference of batch) {
      const room = rooms.get(difference.kind);
      if (!room || room.rows <= 0 || room.characters <= 0) continue;
      room.rows -= 1;
      room.characters -= JSON.stringify(difference).length;
      found.push(difference);
    }
    if ([...rooms.values()].every((room) => room.rows <= 0 || room.characters <= 0)) break;
  }
  return found.length > listed.length ? found : listed;
}

/** The differences that a saved page holds, for each comparison in the result's order. */
export async function embeddedIn(findings: ReportInput): Promise<(readonly Difference[])[]> {
  const listings = listingsOf(findings);
  // A table with a `samples` or `summary` of its own keeps to it.
  const wants = ({ result, outcome }: Listing) => (outcome?.options.boundsLists ? 0 : differingRows(result));
  const shares = sharesOf(listings.map(wants), findings.embedded ?? 0);
  const all = shares.reduce((sum, share) => sum + share, 0);
  const embedded = [];
  for (const [place, listing] of listings.entries()) {
    const most = at(shares, place);
    embedded.push(await firstOf(listing, most, (MOST_CHARACTERS * most) / all));
  }
  return embedded;
}
