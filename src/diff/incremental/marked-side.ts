import { setImmediate as nextTurn } from "node:timers/promises";
import type { ChangeMarker } from "../../../adapters/contract.js";
import { at } from "../../../adapters/errors.js";
import { sql } from "../../../adapters/sql.js";
import type { Reader } from "../../runtime/link.js";
import { checksumFormula, checksumQuestion, type Level } from "../hashdiff/checksum.js";
import { askBuckets, bucketId, type Question } from "../ranges/buckets.js";
import type { Region } from "../ranges/region.js";
import type { Entry, Section, Store } from "./store.js";

const NULL = "\\N";

export interface Answer {
  /** As `checksumQuestion` asks for them. */
  readonly buckets: string;
  /** Of the buckets whose checksums were stored, but for these. */
  reused(except: ReadonlySet<string>): Reused;
}

export interface Reused {
  readonly rows: number;
  /** When the first of them was hashed. */
  readonly oldest: number;
}

export const NONE_REUSED: Reused = { rows: 0, oldest: Infinity };
export const afresh = (buckets: string): Answer => ({ buckets, reused: () => NONE_REUSED });

/** A bucket with the sum of its marks. */
interface Marked {
  readonly id: string;
  /** What its entry is kept under: its count and that sum. Where it lies and what filtered its rows make no difference. */
  readonly versions: string;
  entry?: Entry;
}

const rowsOf = ({ versions }: Marked) => Number.parseInt(versions, 10);

function lineOf(bucket: Marked): string {
  const [checksum = NULL, distinctKeys] = bucket.entry ?? [];
  return `${bucket.id}\t${rowsOf(bucket)}\t${checksum}${distinctKeys ? `\t${distinctKeys}` : ""}\n`;
}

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
    if (!generation) return afresh(await askBuckets(reader, checksumQuestion(level, this.side)));
    const secret = `${generation} ${checksumFormula(space.plan, this.side, method)}`;
    // The server reads the marks while the entries are unsealed.
    const asking = this.store.has(secret) && !this.hasDecayed ? this.#ask(this.#counts(level), reader) : undefined;
    const [marked, section] = await Promise.all([asking, nextTurn().then(() => this.store.section(secret))]);
    const whole = async () => afresh((await this.#hash(level, region, reader, section)).map(lineOf).join(""));
    if (!marked) return whole();

    const stale = new Map<string, Marked>();
    for (const bucket of marked) {
      if (!section.due.has(bucket.versions)) bucket.entry = section.earlier.get(bucket.versions);
      if (!bucket.entry) stale.set(bucket.id, bucket);
    }
    if (stale.size === marked.length) return marked.length > 0 ? whole() : afresh("");

    const cut = { kind: "buckets", grid, ids: [...stale.keys()].map(bucketId) } as const;
    const hashed = stale.size > 0 ? await this.#hash(level, [...region, cut], reader, section) : [];
    // An index may miss rows of sampled buckets, and a filter may choose others each time.
    const isAsMarked =
      hashed.length === stale.size && hashed.every(({ id, versions }) => stale.get(id)?.versions === versions);
    if (!isAsMarked || this.hasDecayed) return whole();
    const kept = marked.filter(({ entry }) => entry);
    for (const { versions, entry } of kept) section.current.set(versions, entry as Entry);
    const fresh = new Map(hashed.map((bucket) => [bucket.id, bucket]));
    return {
      buckets: marked.map((bucket) => lineOf(fresh.get(bucket.id) ?? bucket)).join(""),
      reused(except) {
        let { rows, oldest } = NONE_REUSED;
        for (const bucket of kept) {
          if (except.has(bucket.id)) continue;
          rows += rowsOf(bucket);
          oldest = Math.min(oldest, bucket.entry?.[2] ?? oldest);
        }
        return { rows, oldest };
      },
    };
  }

  /** For each bucket: its number and its rows. No value is formatted or read from elsewhere. */
  #counts(level: Level): Question {
    const { dialect } = at(level.space.plan.sides, this.side);
    return { ...level, side: this.side, perRow: [], perBucket: [dialect.integerText(sql`count(*)`)] };
  }

  /** One query takes the marks and whatever else is asked, so that they are of the same rows whatever a filter does. */
  async #ask(question: Question, reader: Reader): Promise<Marked[]> {
    const { dialect } = at(question.space.plan.sides, this.side);
    const [count = sql``, ...others] = question.perBucket;
    const answer = await askBuckets(reader, {
      ...question,
      perRow: [...question.perRow, sql`${this.marker.mark} as dd_m`],
      perBucket: [count, dialect.integerText(dialect.exactSum(sql`dd_m`)), ...others],
    });
    const buckets = answer
      .split("\n")
      .slice(0, -1)
      .map((line): Marked => {
        const [id = "", rows, marks, checksum = NULL, distinctKeys = null] = line.split("\t");
        return {
          id,
          versions: `${rows} ${marks}`,
          entry: checksum === NULL ? undefined : [checksum, distinctKeys, this.#startedAt],
        };
      });
    return buckets.sort((a, b) => Number(a.id) - Number(b.id));
  }

  async #hash(level: Level, region: Region, reader: Reader, section: Section): Promise<Marked[]> {
    const { space, method } = level;
    const buckets = await this.#ask(checksumQuestion({ ...level, region }, this.side), reader);
    // Rows that share a key may be joined in any order.
    const isRepeatable = method !== "one MD5 per bucket" || space.plan.provenUnique[this.side];
    for (const { versions, entry } of buckets) {
      const before = section.earlier.get(versions);
      if (isRepeatable && before && before[0] !== entry?.[0]) {
        this.hasDecayed = true;
        this.store.forgetBefore(this.#startedAt);
      }
      if (entry) section.current.set(versions, entry);
    }
    return buckets;
  }
}
