import type { ChangeMarker, Row } from "../../../adapters/contract.js";
import { at } from "../../../adapters/errors.js";
import { sql } from "../../../adapters/sql.js";
import type { Reader } from "../../runtime/link.js";
import { checksumFormula, checksumQuestion, type Level } from "../hashdiff/checksum.js";
import { askBuckets, type Question } from "../ranges/buckets.js";
import type { Region } from "../ranges/region.js";
import type { Entry, Section, Store } from "./store.js";

/** A bucket whose checksum is stored. */
export interface Reused {
  readonly id: string | null;
  readonly rows: number;
  readonly versions: string;
  readonly entry: Entry;
}

export interface Answer {
  /** As `checksumQuestion` asks for them. */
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
    if (!generation) return { buckets: await askBuckets(reader, checksumQuestion(level, this.side)), reused: [] };
    const section = this.store.section(`${generation} ${checksumFormula(space.plan, this.side, method)}`);
    const whole = async () => ({
      buckets: (await this.#hash(level, region, reader, section)).map(unmarked),
      reused: [],
    });
    if (section.earlier.size === 0 || this.hasDecayed) return whole();

    const marked = inOrder(await askBuckets(reader, this.#withMarks(this.#counts(level))));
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

  /** For each bucket: its number and its rows. No value is formatted or read from elsewhere. */
  #counts(level: Level): Question {
    const { dialect } = at(level.space.plan.sides, this.side);
    return { ...level, side: this.side, perRow: [], perBucket: [dialect.integerText(sql`count(*)`)] };
  }

  /** Last in each answer comes the sum of the bucket's marks. */
  #withMarks(question: Question): Question {
    const { dialect } = at(question.space.plan.sides, this.side);
    return {
      ...question,
      perRow: [...question.perRow, sql`${this.marker.mark} as dd_m`],
      perBucket: [...question.perBucket, dialect.integerText(dialect.exactSum(sql`dd_m`))],
    };
  }

  /** One query takes the checksum and the marks, so that they are of the same rows whatever a filter does. */
  async #hash(level: Level, region: Region, reader: Reader, section: Section): Promise<Row[]> {
    const { space, method } = level;
    const rows = await askBuckets(reader, this.#withMarks(checksumQuestion({ ...level, region }, this.side)));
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
