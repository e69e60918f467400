import { linesIn } from "../hashdiff/common-lines.js";

/** A marker sees writes and not decay on disk, so one bucket in this many is hashed although it has not changed. */
const RENEWED_ONE_IN = 20;
/** What a run did with an earlier entry. */
const [MET, REPLACED] = [1, 2];

/**
 * What is known of a set of row versions, as fields between tabs: their summed marks, their count, their checksum, their
 * distinct keys if those were counted, and when they were hashed. There can be a million, so each stays one text.
 */
export type Entry = string;

/** The summed marks and the count, which an entry is kept under. */
export const versionsOf = (entry: Entry): string => entry.slice(0, entry.indexOf("\t", entry.indexOf("\t") + 1));
/** The count, the checksum and any distinct keys. */
export const factsOf = (entry: Entry): string => entry.slice(entry.indexOf("\t") + 1, entry.lastIndexOf("\t"));
export const checksumOf = (entry: Entry): string | undefined => entry.split("\t", 3)[2];
export const hashedAt = (entry: Entry): number => Number(entry.slice(entry.lastIndexOf("\t") + 1));

/** The entries that one secret opens. An earlier one is known by its place, from the oldest on. */
export class Section {
  #earlier: readonly Entry[];
  readonly #places = new Map<string, number>();
  /** The places before this are to be hashed afresh. Neighbours fall due together, so an index reads them in one range. */
  readonly #due: number;
  readonly #fates: Uint8Array;
  readonly #fresh = new Map<string, Entry>();

  /** `stored` has a line for each entry, oldest first. */
  constructor(stored: string) {
    this.#earlier = linesIn(stored);
    this.#earlier.forEach((entry, place) => void this.#places.set(versionsOf(entry), place));
    this.#due = Math.ceil(this.#earlier.length / RENEWED_ONE_IN);
    this.#fates = new Uint8Array(this.#earlier.length);
  }

  /** The earlier entry for these versions, unless it is due. It is then kept for the next run. */
  reuse(versions: string): Entry | undefined {
    const place = this.#places.get(versions) ?? -1;
    if (place < this.#due) return undefined;
    this.#fates[place] ||= MET;
    return this.#earlier[place];
  }

  /** Keeps an entry of this run. Gives any earlier one that it replaces. */
  add(entry: Entry): Entry | undefined {
    const versions = versionsOf(entry);
    this.#fresh.set(versions, entry);
    const place = this.#places.get(versions);
    if (place === undefined) return undefined;
    this.#fates[place] = REPLACED;
    return this.#earlier[place];
  }

  forgetEarlier(): void {
    this.#earlier = [];
    this.#places.clear();
  }

  /** Oldest first. After a whole pass, what it did not meet is gone from the table. */
  entries(isWhole: boolean): Entry[] {
    const isKept = (fate?: number) => (isWhole ? fate === MET : fate !== REPLACED);
    return this.#earlier.filter((_, place) => isKept(this.#fates[place])).concat([...this.#fresh.values()]);
  }
}
