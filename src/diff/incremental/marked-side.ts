import type { ChangeMarker, Row } from "../../../adapters/contract.js";
import { at } from "../../../adapters/errors.js";
import { sql } from "../../../adapters/sql.js";
import type { Reader } from "../../runtime/link.js";
import { rowsOf } from "../../source/side.js";
import { numbered } from "../fetch.js";
import { checksumFormula, checksumQuery, type Method } from "../hashdiff/checksum.js";
import { bucketOf, inRegion, type KeySpace } from "../ranges/conditions.js";
import type { Grid, Region } from "../ranges/region.js";
import type { Entry, Section, Store } from "./store.js";

/** The first level of a slice. */
export interface Level {
  readonly space: KeySpace;
  readonly region: Region;
  readonly grid: Grid;
  readonly method: Method;
}

/** A bucket whose checksum is stored. */
export interface Reused {
  readonly id: string | null;
  readonly rows: number;
  readonly versions: string;
  readonly entry: Entry;
}

export interface Answer {
  /** As `checksumQuery` gives them. */
  readonly buckets: Row[];
  readonly reused: readonly Reused[];
}

/** What a bucket's entry is kept under. Where the bucket lies and what filtered its rows make no difference to it. */
const versionsIn = (row: Row) => `${row[1]} ${row.at(-1)}`;
const inOrder = (rows: Row[]) => rows.sort((a, b) => Number(a[0]) - Number(b[0]));
const unmarked = (row: Row) => row.slice(0, -1);

/** A side whose engine tells which buckets hold the very rows that they held before. */
export class MarkedSide {
  /** A bucket had another checksum, although no write had touched it. */
  hasDecayed = false;
  readonly #startedAt = Date.now();

  constructor(
    private readonly side: number,
    private readonly marker: ChangeMarker,
    readonly store: Store,
  ) {}

  async checksums(level: Level, reader: Reader): Promise<Answer> {
    const { space, region, grid, method } = level;
    // Asked of each session, since the next may reach another server.
    const [generation] = at(await reader.rows(this.marker.generation), 0);
    if (!generation)
      return { buckets: await reader.rows(checksumQuery(space, region, grid, this.side, method)), reused: [] };
    const section = this.store.section(`${generation} ${checksumFormula(space.plan, this.side, method)}`);
    const whole = async () => ({
      buckets: (await this.#hash(level, region, reader, section)).map(unmarked),
      reused: [],
    });
    if (section.earlier.size === 0 || this.hasDecayed) return whole();

    const marked = inOrder(await reader.rows(this.#marksQuery(level)));
    const stale: (string | null)[] = [];
    const reused: Reused[] = [];
    for (const row of marked) {
      const [id = null, versions] = [row[0], versionsIn(row)];
      const entry = section.earlier.get(versions);
      if (entry && !section.due.has(versions)) reused.push({ id, rows: Number(row[1]), versions, entry });
      else stale.push(id);
    }
    if (reused.length === 0) return marked.length > 0 ? whole() : { buckets: [], reused };

    const ids = stale.map((id) => (id === null ? null : BigInt(id)));
    const cut = { kind: "buckets", grid, ids } as const;
    const hashed = ids.length > 0 ? await this.#hash(level, [...region, cut], reader, section) : [];
    // An index may miss rows of sampled buckets, and a filter may choose others each time.
    const expected = new Map(marked.map((row) => [row[0], versionsIn(row)]));
    const isAsMarked = hashed.length === ids.length && hashed.every((row) => expected.get(row[0]) === versionsIn(row));
    if (!isAsMarked || this.hasDecayed) return whole();
    const buckets = hashed.map(unmarked);
    for (const { id, rows, versions, entry } of reused) {
      section.current.set(versions, entry);
      buckets.push([id, String(rows), entry[0], entry[1]]);
    }
    return { buckets, reused };
  }

  /** For each bucket: its number, its rows and the sum of their marks. No value is formatted or read from elsewhere. */
  #marksQuery({ space, region, grid }: Level) {
    const own = at(space.plan.sides, this.side);
    const values = [sql`dd_b`, sql`count(*)`, own.dialect.exactSum(sql`dd_m`)];
    return sql`select ${numbered(values.map((value) => own.dialect.integerText(value)))}
from (select ${bucketOf(space, grid, this.side)} as dd_b, ${this.marker.mark} as dd_m
  ${rowsOf(own, ...inRegion(space, region, this.side))}) marked
group by dd_b`;
  }

  /** One query takes the checksum and the marks, so that they are of the same rows whatever a filter does. */
  async #hash({ space, grid, method }: Level, region: Region, reader: Reader, section: Section): Promise<Row[]> {
    const rows = await reader.rows(checksumQuery(space, region, grid, this.side, method, this.marker.mark));
    // Rows that share a key may be joined in any order.
    const isRepeatable = method !== "one MD5 per bucket" || space.plan.provenUnique[this.side];
    for (const row of inOrder(rows)) {
      const [, , checksum, distinctKeys = null] = unmarked(row);
      const [before = checksum] = section.earlier.get(versionsIn(row)) ?? [];
      if (isRepeatable && before !== checksum) {
        this.hasDecayed = true;
        this.store.forgetBefore(this.#startedAt);
      }
      if (checksum) section.current.set(versionsIn(row), [checksum, distinctKeys, this.#startedAt]);
    }
    return rows;
  }
}
