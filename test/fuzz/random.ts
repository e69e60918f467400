/** The optional parts of a case, by name. To shrink a case is to make it again with some of them left out. */
export class Parts {
  readonly taken = new Set<string>();

  /** With `isDense`, rare parts are common, so that they meet each other far sooner. */
  constructor(
    readonly omitted: ReadonlySet<string> = new Set(),
    readonly isDense = false,
  ) {}

  keeps(name: string): boolean {
    if (this.omitted.has(name)) return false;
    this.taken.add(name);
    return true;
  }
}

function mix(state: number): number {
  const once = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return (twice ^ (twice >>> 16)) >>> 0;
}

/** Each part draws from a stream of its own, so that leaving one out, or adding a new one, changes no other. */
export class Random {
  #draws = 0;

  constructor(
    private readonly seed: number,
    readonly parts: Parts,
    private readonly prefix = "",
  ) {}

  fork(label: string | number, prefix = this.prefix): Random {
    const codes = typeof label === "number" ? [label] : Buffer.from(label);
    let seed = mix(this.seed + 1);
    for (const code of codes) seed = mix(seed + Math.imul(code + 1, 0x9e3779b1));
    return new Random(seed, this.parts, prefix);
  }

  /** A stream whose parts have this word before their names. */
  within(name: string): Random {
    return this.fork(name, `${this.prefix}${name}: `);
  }

  /** The stream of an optional part, if the case has that part. */
  part(name: string, chance = 1): Random | undefined {
    const own = this.fork(name);
    const share = this.parts.isDense ? Math.max(chance, Math.min(3 * chance, 0.35)) : chance;
    return own.chance(share) && this.parts.keeps(this.prefix + name) ? own : undefined;
  }

  fraction(): number {
    return mix(this.seed ^ Math.imul(++this.#draws, 0x7f4a7c15)) / 2 ** 32;
  }

  chance(share: number): boolean {
    return this.fraction() < share;
  }

  /** From `low` to `high`, both included. */
  integer(low: number, high: number): number {
    return low + Math.floor(this.fraction() * (high - low + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.integer(0, items.length - 1)] as Item;
  }

  weighted<Item extends { weight: number }>(items: readonly Item[]): Item {
    const weightOf = ({ weight }: Item) => (this.parts.isDense ? weight ** 0.3 : weight);
    let rest = this.fraction() * items.reduce((sum, item) => sum + weightOf(item), 0);
    for (const item of items) {
      rest -= weightOf(item);
      if (rest < 0) return item;
    }
    return items[0];
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const ranked = items.map((item) => ({ item, rank: this.fraction() }));
    return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
  }
}
