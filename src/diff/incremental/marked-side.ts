import { setImmediate as nextTurn } from "node:timers/promises";
import type { ChangeMarker } from "../../../adapters/contract.js";
import { at } from "../../../adapters/errors.js";
import { NULL_FIELD } from "../../../adapters/spool.js";
import { sql } from "../../../adapters/sql.js";
import type { Reader } from "../../runtime/link.js";
import { checksumFormula, checksumQuestion, type Level } from "../hashdiff/checksum.js";
import { linesIn } from "../hashdiff/common-lines.js";
import { askBuckets, bucketId, type Question } from "../ranges/buckets.js";
import type { Region } from "../ranges/region.js";
import type { Entry, Section } from "./section.js";
import type { Store } from "./store.js";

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
  readonly rows: string;
  /** What its entry is kept under. Where it lies and what filtered its rows make no difference. */
  readonly versions: string;
  entry: Entry | undefined;
}

function lineOf({ id, rows, entry }: Marked): string {
  const distinctKeys = entry?.[1][1];
  return `${id}\t${rows}\t${entry?.[1][0] ?? NULL_FIELD}${distinctKeys ? `\t${distinctKeys}` : ""}\n`;
}

function reusedAmong(buckets: readonly Marked[]): Reused {
  return {
    rows: buckets.reduce((sum, { rows }) => sum + Number(rows), 0),
    oldest: buckets.reduce((oldest, { entry }) => Math.min(oldest, entry?.[1][2] ?? oldest), Infinity),
  };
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

    marked.forEach((bucket) => {
      bucket.entry = section.reuse(bucket.versions);
    });
    const stale = marked.filter(({ entry }) => !entry);
    if (stale.length === marked.length) return marked.length > 0 ? whole() : afresh("");

    const cut = { kind: "buckets", grid, ids: stale.map(({ id }) => bucketId(id)) } as const;
    const hashed = stale.length > 0 ? await this.#hash(level, [...region, cut], reader, section) : [];
    const fresh = new Map(hashed.map((bucket) => [bucket.id, bucket]));
    // An index may miss rows of sampled buckets, and a filter may choose others each time.
    const isAsMarked =
      hashed.length === stale.length && stale.every(({ id, versions }) => fresh.get(id)?.versions === versions);
    if (!isAsMarked || this.hasDecayed) return whole();
    return {
      buckets: marked.map((bucket) => lineOf(fresh.get(bucket.id) ?? bucket)).join(""),
      reused: (except) => reusedAmong(marked.filter(({ id, entry }) => entry && !except.has(id))),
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
    return linesIn(answer).map((line): Marked => {
      const fields = line.split("\t");
      const rows = at(fields, 1);
      const versions = `${rows} ${fields[2]}`;
      const checksum = fields.length > 3 ? at(fields, 3) : NULL_FIELD;
      const entry: Entry | undefined =
        checksum === NULL_FIELD ? undefined : [versions, [checksum, fields[4] ?? null, this.#startedAt]];
      return { id: at(fields, 0), rows, versions, entry };
    });
  }

  async #hash(level: Level, region: Region, reader: Reader, section: Section): Promise<Marked[]> {
    const { space, method } = level;
    const buckets = await this.#ask(checksumQuestion({ ...level, region }, this.side), reader);
    // Rows that share a key may be joined in any order.
    const isRepeatable = method !== "one MD5 per bucket" || space.plan.provenUnique[this.side];
    for (const { entry } of buckets.sort((a, b) => Number(a.id) - Number(b.id))) {
      const before = entry && section.add(entry);
      if (isRepeatable && before && before[1][0] !== entry[1][0]) {
        this.hasDecayed = true;
        this.store.forgetEarlier();
      }
    }
    return buckets;
  }
}
