import { isDeepStrictEqual } from "node:util";
import type { Row } from "../../../adapters/contract.js";
import { at } from "../../../adapters/errors.js";
import { sql } from "../../../adapters/sql.js";
import type { Gap } from "../../model/ledger.js";
import { applySteps, canonicalSteps } from "../../model/values/codec.js";
import { allFinished } from "../../runtime/link.js";
import { rowsOf } from "../../source/side.js";
import { numbered } from "../fetch.js";
import type { Plan } from "../plan/plan.js";
import { columnText } from "../plan/spelling.js";
import { now } from "./pause.js";
import { aspectsOf, ENOUGH_LOOKS, Trail, type Version } from "./trail.js";

/** Even where each look waits long for a replica. */
const FEWEST_LOOKS = 3;
/** A list of keys may let other rows through. With more than this, looks are not short. */
const MOST_ROWS = 5000;

/** A differing key that no side holds twice. */
export interface Suspect {
  readonly id: string;
  /** The source's row when the key was first seen to differ. */
  readonly first: Row | null;
  /** Each side's row when it was last judged. */
  readonly last: readonly (Row | null)[];
}

/** How a replica is given time between two looks. */
export interface Waiting {
  /** The replica was waited for by its position, so it is past whatever the source showed before. */
  readonly isExact: boolean;
  /** Otherwise, the seconds that it may be behind. With none given, the source is not watched between looks. */
  readonly lag?: number;
  /** For how many seconds and looks a busy row is followed. */
  readonly seconds: number;
  readonly mostLooks: number;
  /** Gives a gap for each replica that stays behind. */
  wait(look: number, meanwhile?: () => Promise<void>): Promise<Gap[]>;
}

/** The ids of the suspects, by what became of them. Any that is in no list could not be followed. */
export interface Followed {
  readonly confirmed: string[];
  readonly wrong: string[];
  readonly busy: string[];
  readonly gaps: Gap[];
  readonly rowsFetched: number;
}

interface Case extends Suspect {
  /** The source's versions, oldest first. */
  readonly versions: Version[];
  /** Where in them a replica may still be. */
  earliest: number;
  readonly trails: Trail[];
  /** Some side has shown two versions. */
  hasChanged: boolean;
  /** How many versions were known when the readings of the source were last counted from 0. */
  counted: number;
}

/** Looks at a few keys again and again, until each replica has shown a version of the source's, or a cell is proved wrong. */
export async function follow(plan: Plan, suspects: readonly Suspect[], waiting: Waiting): Promise<Followed> {
  const steps = plan.sides.map((_, side) => plan.columns.map((column) => canonicalSteps(column, side)));
  const canonical = (row: Row | null, side: number) =>
    row?.map((cell, column) => applySteps(at(at(steps, side), column), cell)) ?? null;
  const keyOf = (version: Version) => JSON.stringify(version?.slice(0, plan.key.length));
  const replicas = [...plan.sides.keys()].slice(1);
  const aspects = replicas.map((side) => aspectsOf(plan.columns, side));
  const open = new Map(
    suspects.map((suspect): [string, Case] => {
      const last = suspect.last.map(canonical);
      const versions = [canonical(suspect.first, 0), last[0] ?? null];
      const hasChanged = !isDeepStrictEqual(versions[0], versions[1]);
      const trails = aspects.map((own) => new Trail(own, !waiting.isExact));
      return [
        keyOf(last.find(Boolean) ?? null),
        { ...suspect, last, versions, trails, earliest: 0, hasChanged, counted: 0 },
      ];
    }),
  );
  const found = { confirmed: [] as string[], wrong: [] as string[], busy: [] as string[], rowsFetched: 0 };

  async function read(index: number): Promise<Map<string, Version>> {
    const side = at(plan.sides, index);
    const cells = numbered(plan.columns.map((column) => columnText(plan, column, index)));
    const rows = await side.link.rows(side.dialect.limit(sql`select ${cells} ${rowsOf(side)}`, MOST_ROWS));
    found.rowsFetched += rows.length;
    if (rows.length === MOST_ROWS) open.clear();
    const versions = new Map<string, Version>();
    for (const version of rows.map((row) => canonical(row, index))) {
      if (versions.has(keyOf(version))) open.delete(keyOf(version));
      versions.set(keyOf(version), version);
    }
    for (const [key, one] of open) one.hasChanged ||= !isDeepStrictEqual(versions.get(key) ?? null, one.last[index]);
    return versions;
  }

  let readings = 0;
  async function readSource(): Promise<void> {
    readings += 1;
    const seen = await read(0);
    for (const [key, { versions }] of open) {
      const version = seen.get(key) ?? null;
      if (!isDeepStrictEqual(version, versions.at(-1))) versions.push(version);
    }
  }

  function close(outcomeOf: (one: Case) => string[] | false) {
    for (const [key, one] of open) {
      const outcome = outcomeOf(one);
      if (!outcome) continue;
      outcome.push(one.id);
      open.delete(key);
    }
  }

  const end = now() + waiting.seconds;
  /** Reads the source with no pause for as long as the work takes, or until the time for following is over. */
  async function whileReading<T>(work: Promise<T>): Promise<T> {
    let isDone = false;
    const finish = () => (isDone = true);
    work.then(finish, finish);
    do await readSource();
    while (!isDone && now() < end);
    return work;
  }

  const isSeenClosely = ({ versions, counted }: Case) => readings >= 2 * (versions.length - counted);
  const { isExact, lag } = waiting;
  let looks = 0;
  let watchedSince = Infinity;
  while (open.size > 0 && looks < waiting.mostLooks && (looks < FEWEST_LOOKS || now() < end)) {
    await readSource();
    if (isExact) for (const one of open.values()) one.earliest = one.versions.length - 1;
    // A replica that is not waited for may show any version since the watch began, so all of that has to be close.
    if (isExact || looks === FEWEST_LOOKS) {
      readings = 0;
      for (const one of open.values()) one.counted = one.versions.length;
      watchedSince = now();
    }
    // Most rows are settled by the first looks, which cost the source less.
    const mayWatch = looks >= FEWEST_LOOKS && (isExact || (lag !== undefined && watchedSince < Infinity));
    const isWatched = mayWatch && [...open.values()].some((one) => one.hasChanged && isSeenClosely(one));
    if (!isWatched) watchedSince = Infinity;
    const gaps = await (isWatched ? whileReading(waiting.wait(looks)) : waiting.wait(looks, readSource));
    if (gaps.length > 0) {
      close(() => found.busy);
      return { ...found, gaps };
    }
    // The source is read at the same time, for the best chance of one version, and after, to be past the replicas.
    const reading = allFinished(replicas.map(read));
    const [seen] = await Promise.all(isWatched ? [whileReading(reading)] : [reading, readSource()]);
    await readSource();
    looks += 1;
    const wasWatched = now() >= watchedSince + (lag ?? 0) && now() < end;
    for (const [key, one] of open) {
      const shown = one.versions.slice(one.earliest);
      for (const [place, trail] of one.trails.entries()) {
        const version = at(seen, place).get(key) ?? null;
        // One that stands still on a version that went unseen would miss at every look.
        trail.add(version, shown, wasWatched && isSeenClosely(one) && (isExact || trail.isNew(version)));
      }
    }
    close(({ trails, hasChanged }) => {
      // Each replica may be near the source, and yet too far from another. The judge has seen that.
      if (trails.every(({ isConfirmed }) => isConfirmed)) return hasChanged ? found.confirmed : found.wrong;
      return trails.some((trail) => trail.isWrongAt(ENOUGH_LOOKS)) && found.wrong;
    });
  }
  for (const { trails, versions } of open.values()) for (const trail of trails) trail.rest(versions.at(-1) ?? null);
  close(({ trails }) => trails.every(({ isConfirmed }) => isConfirmed) && found.confirmed);
  close(({ trails, versions }) =>
    trails.some((trail) => trail.isWrongAt(looks) || trail.isAdrift(versions, looks)) ? found.wrong : found.busy,
  );
  return { ...found, gaps: [] };
}
