import { createHash } from "node:crypto";
import type { BucketQueries } from "../../../src/diff/hashdiff/bisect.js";
import type { Grid, Region } from "../../../src/diff/ranges/region.js";

export interface ModelRow {
  position: bigint | null;
  /** Tells apart keys that share a position. */
  rest?: number;
  value: string;
}

const keyOf = (row) => `${row.position}/${row.rest}`;
const hashes = new WeakMap();
function hashOf(row) {
  if (!hashes.has(row)) hashes.set(row, BigInt(createHash("md5").update(keyOf(row)).digest().readUInt32BE()));
  return hashes.get(row);
}

function bucketOf(row: ModelRow, { axis, origin, end, width, hasOutside }: Grid) {
  const position = axis === "key" ? row.position : hashOf(row);
  if (position !== null && position >= origin && position < end) return (position - origin) / width;
  if (!hasOutside) throw new Error(`The grid does not cover ${position}.`);
  return null;
}

export const isIn = (row: ModelRow, region: Region) =>
  region.every((cut) => {
    if (cut.kind === "buckets") return cut.ids.includes(bucketOf(row, cut.grid));
    if (cut.kind === "nulls" || row.position === null) return (cut.kind === "nulls") === (row.position === null);
    return (cut.low === undefined || row.position >= cut.low) && (cut.high === undefined || row.position < cut.high);
  });

/** BucketQueries over arrays, which note what they were asked. */
export function modelEngines(sides: ModelRow[][]) {
  const log = { levels: [] as Grid[], fetches: 0, fetched: sides.map((): ModelRow[] => []) };
  const engines: BucketQueries = {
    sides: sides.length,
    async checksums(region, grid) {
      log.levels.push(grid);
      const buckets = new Map();
      for (const [side, rows] of sides.entries()) {
        for (const row of rows.filter((one) => isIn(one, region))) {
          const id = bucketOf(row, grid);
          if (!buckets.has(id))
            buckets.set(
              id,
              sides.map(() => []),
            );
          buckets.get(id)[side].push(`${keyOf(row)}=${row.value}`);
        }
      }
      return [...buckets].map(([id, texts]) => ({
        id,
        rows: texts.map(({ length }) => length),
        isSettled: new Set(texts.map((list) => list.sort().join())).size === 1,
      }));
    },
    async fetch(region) {
      log.fetches += 1;
      return sides.map((rows, side) => {
        const found = rows.filter((row) => isIn(row, region));
        log.fetched[side] = [...log.fetched[side], ...found];
        return {
          layout: "rows",
          side,
          padded: false,
          spool: { path: "", format: "text", rows: found.length, bytes: 0 },
        };
      });
    },
  };
  return { engines, log };
}
