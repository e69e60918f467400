/** A marker sees writes and not decay on disk, so one bucket in this many is hashed although it has not changed. */
const RENEWED_ONE_IN = 20;
/** Clocks may differ by this much. An entry from further in the future would never become the oldest. */
const SKEW_MS = 60_000;

/** What is known of a set of row versions, under their count and summed marks. */
export type Entry = readonly [
  versions: string,
  known: readonly [checksum: string, distinctKeys: string | null, hashedAt: number],
];

/** The entries that one secret opens. An earlier one is known by its place, from the oldest on. */
export class Section {
  #earlier: readonly Entry[];
  readonly #places = new Map<string, number>();
  /** The places before this are to be hashed afresh. */
  readonly #due: number;
  readonly #isMet: Uint8Array;
  readonly #fresh = new Map<string, Entry>();

  constructor(stored: readonly Entry[]) {
    const latest = Date.now() + SKEW_MS;
    // The sort is stable, so neighbours fall due together and an index reads them in one range.
    this.#earlier = stored.filter((entry) => entry[1][2] <= latest).sort((a, b) => a[1][2] - b[1][2]);
    this.#earlier.forEach((entry, place) => void this.#places.set(entry[0], place));
    this.#due = Math.ceil(this.#earlier.length / RENEWED_ONE_IN);
    this.#isMet = new Uint8Array(this.#earlier.length);
  }

  /** The earlier entry for these versions, unless it is due. It is then kept for the next run. */
  reuse(versions: string): Entry | undefined {
    const place = this.#places.get(versions) ?? -1;
    if (place < this.#due) return undefined;
    this.#isMet[place] = 1;
    return this.#earlier[place];
  }

  /** Keeps an entry of this run. Gives any earlier one that it replaces. */
  add(entry: Entry): Entry | undefined {
    this.#fresh.set(entry[0], entry);
    return this.#earlier[this.#places.get(entry[0]) ?? -1];
  }

  forgetEarlier(): void {
    this.#earlier = [];
    this.#places.clear();
  }

  /** Oldest first. After a whole pass, what it did not meet is gone from the table. */
  entries(isWhole: boolean): Entry[] {
    const kept = this.#earlier.filter(
      (entry, place) => (!isWhole || this.#isMet[place] === 1) && !this.#fresh.has(entry[0]),
    );
    return kept.concat([...this.#fresh.values()]);
  }
}
