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
import { checksumOf, type Entry, factsOf, hashedAt, type Section, versionsOf } from "./section.js";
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

// A marked line has a bucket's number and then the fields of its entry, as far as they were asked for.
const idOf = (line: string) => line.slice(0, line.indexOf("\t"));
const afterId = (line: string) => line.slice(line.indexOf("\t") + 1);

/** A bucket that was hashed in this run. */
interface Hashed {
  readonly id: string;
  readonly entry: Entry;
}

const lineOf = (id: string, entry: Entry) => `${id}\t${factsOf(entry)}\n`;

/** Of marked lines, with the entry that was stored for each. */
function reusedAmong(lines: readonly string[], entries: readonly (Entry | undefined)[], except: ReadonlySet<string>) {
  let { rows, oldest } = NONE_REUSED;
  lines.forEach((line, place) => {
    const entry = entries[place];
    if (!entry || except.has(idOf(line))) return;
    rows += Number(line.slice(line.lastIndexOf("\t") + 1));
    oldest = Math.min(oldest, hashedAt(entry));
  });
  return { rows, oldest };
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
    const whole = async () =>
      afresh((await this.#hash(level, region, reader, section)).map(({ id, entry }) => lineOf(id, entry)).join(""));
    if (!marked) return whole();

    // Where a bucket lies and what filtered its rows make no difference.
    const stored = marked.map((line) => section.reuse(afterId(line)));
    const stale = marked.filter((_, place) => !stored[place]);
    if (stale.length === marked.length) return marked.length > 0 ? whole() : afresh("");

    const cut = { kind: "buckets", grid, ids: stale.map((line) => bucketId(idOf(line))) } as const;
    const hashed = stale.length > 0 ? await this.#hash(level, [...region, cut], reader, section) : [];
    const fresh = new Map(hashed.map(({ id, entry }) => [`${id}\t${versionsOf(entry)}`, entry]));
    // An index may miss rows of sampled buckets, and a filter may choose others each time.
    const isAsMarked = hashed.length === stale.length && stale.every((line) => fresh.has(line));
    if (!isAsMarked || this.hasDecayed) return whole();
    return {
      buckets: marked.map((line, place) => lineOf(idOf(line), stored[place] ?? (fresh.get(line) as Entry))).join(""),
      reused: (except) => reusedAmong(marked, stored, except),
    };
  }

  /** For each bucket: its number and its rows. No value is formatted or read from elsewhere. */
  #counts(level: Level): Question {
    const { dialect } = at(level.space.plan.sides, this.side);
    return { ...level, side: this.side, perRow: [], perBucket: [dialect.integerText(sql`count(*)`)] };
  }

  /** One query takes the marks and whatever else is asked, so that they are of the same rows whatever a filter does. */
  async #ask(question: Question, reader: Reader): Promise<string[]> {
    const { dialect } = at(question.space.plan.sides, this.side);
    const answer = await askBuckets(reader, {
      ...question,
      perRow: [...question.perRow, sql`${this.marker.mark} as dd_m`],
      perBucket: [dialect.integerText(dialect.exactSum(sql`dd_m`)), ...question.perBucket],
    });
    return linesIn(answer);
  }

  async #hash(level: Level, region: Region, reader: Reader, section: Section): Promise<Hashed[]> {
    const { space, method } = level;
    const lines = await this.#ask(checksumQuestion({ ...level, region }, this.side), reader);
    const buckets = lines.map((line) => ({ id: idOf(line), entry: `${afterId(line)}\t${this.#startedAt}` }));
    // Rows that share a key may be joined in any order.
    const isRepeatable = method !== "one MD5 per bucket" || space.plan.provenUnique[this.side];
    for (const { entry } of buckets.sort((a, b) => Number(a.id) - Number(b.id))) {
      const before = checksumOf(entry) === NULL_FIELD ? undefined : section.add(entry);
      if (isRepeatable && before && checksumOf(before) !== checksumOf(entry)) {
        this.hasDecayed = true;
        this.store.forgetEarlier();
      }
    }
    return buckets;
  }
}
