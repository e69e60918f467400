import { offsetsIn } from "../../source/zone.js";
import type { Remedy } from "./change.js";

/** Two readings of one moment, in seconds since 1970. */
export type Readings = readonly [left: number, right: number];

/** Many zones have the same rules. Of those that fit, a well-known one is named. */
const WELL_KNOWN = [
  ...["Berlin", "London", "Athens", "Moscow"].map((city) => `Europe/${city}`),
  ...["New_York", "Chicago", "Denver", "Los_Angeles", "Halifax", "Sao_Paulo"].map((city) => `America/${city}`),
  ...["Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland"],
];
const MOST_READINGS = 40;

function spelled(seconds: number): string {
  return (seconds < 0 ? "-" : "+") + new Date(Math.abs(seconds) * 1000).toISOString().slice(11, 16);
}

/** The named zone, and its side, whose clocks give most of these readings when the other side's are in UTC. */
function namedZone(all: readonly Readings[], sides: readonly number[]): Remedy[] {
  const readings = all.filter(([left]) => Math.abs(left) < 2 ** 33).slice(0, MOST_READINGS);
  let best: { remedies: Remedy[]; misses: number } = { remedies: [], misses: readings.length / 2 };
  for (const zone of [...WELL_KNOWN, ...Intl.supportedValuesOf("timeZone")]) {
    const offsetAt = offsetsIn(zone);
    for (const side of sides) {
      let misses = 0;
      for (const [left, right] of readings) {
        const [local, utc] = side === 0 ? [left, right] : [right, left];
        if (offsetAt(utc) !== Math.round(local - utc) && ++misses >= best.misses) break;
      }
      if (misses < best.misses) best = { remedies: [{ kind: "zone", side, zone }], misses };
    }
    if (best.misses === 0) break;
  }
  return best.remedies;
}

/** Zones to try, where the right side is mostly `gap` seconds later. The first side leads, since a repair needs the second as it is. */
export function zoneRemedies(
  readings: readonly Readings[],
  gap: number,
  sides: readonly number[],
  mayVary: boolean,
): Remedy[] {
  const fixed = sides.map((side): Remedy => ({ kind: "zone", side, zone: spelled(side === 0 ? -gap : gap) }));
  return mayVary && sides.length > 0 ? [...fixed, ...namedZone(readings, sides)] : fixed;
}
