/** The lines of a text, read in turn. */
class Lines {
  readonly rest: string[] = [];
  #start = 0;

  constructor(private readonly text: string) {}

  /** Nothing, after the last. */
  next(): string | undefined {
    const end = this.text.indexOf("\n", this.#start);
    if (end < 0) return undefined;
    const line = this.text.slice(this.#start, end);
    this.#start = end + 1;
    return line;
  }
}

/** Most lines come in the same place in every text. Only the others are kept, since keeping is what costs. */
function passAligned(all: readonly Lines[], take: (line: string) => boolean): void {
  const lines: (string | undefined)[] = all.map(() => "");
  for (let hasMore = true; hasMore; ) {
    let isAligned = true;
    hasMore = false;
    for (let side = 0; side < all.length; side++) {
      lines[side] = all[side]?.next();
      hasMore ||= lines[side] !== undefined;
      isAligned &&= lines[side] === lines[0];
    }
    if (hasMore && !(isAligned && take(lines[0] ?? ""))) keep(all, lines);
  }
}

function keep(all: readonly Lines[], lines: readonly (string | undefined)[]): void {
  for (const [side, line] of lines.entries()) if (line !== undefined) all[side]?.rest.push(line);
}

/**
 * Takes out the lines that every text has and that `take` accepts. Gives what is left of each text. No text may have a
 * line twice.
 */
export function withoutCommonLines(texts: readonly string[], take: (line: string) => boolean): string[][] {
  const all = texts.map((text) => new Lines(text));
  passAligned(all, take);
  const rests = all.map(({ rest }) => rest);
  const shared = rests.reduce((some, own) => {
    const known = new Set(own);
    return some.filter((line) => known.has(line));
  });
  const common = new Set(shared.filter(take));
  return rests.map((own) => own.filter((line) => !common.has(line)));
}
