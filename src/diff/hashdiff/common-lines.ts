import { at } from "../../../adapters/errors.js";

/**
 * Takes out the lines that every text has and that `take` accepts. Gives what is left of each text. No text may have a
 * line twice.
 */
export function withoutCommonLines(texts: readonly string[], take: (line: string) => boolean): string[][] {
  const rest = texts.map((): string[] => []);
  const starts = texts.map(() => 0);
  function next(text: string, side: number): string | undefined {
    const start = at(starts, side);
    const end = text.indexOf("\n", start);
    if (end < 0) return undefined;
    starts[side] = end + 1;
    return text.slice(start, end);
  }
  // Most lines come in the same place in every text. Only the others are kept, since keeping is what costs.
  for (let lines = texts.map(next); lines.some((line) => line !== undefined); lines = texts.map(next)) {
    const [first] = lines;
    if (first !== undefined && lines.every((line) => line === first) && take(first)) continue;
    for (const [side, line] of lines.entries()) if (line !== undefined) at(rest, side).push(line);
  }
  const shared = rest.reduce((some, own) => {
    const known = new Set(own);
    return some.filter((line) => known.has(line));
  });
  const common = new Set(shared.filter(take));
  return rest.map((own) => own.filter((line) => !common.has(line)));
}
