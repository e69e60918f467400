import { at } from "../../../adapters/errors.js";

export const linesIn = (text: string): string[] => text.split("\n").slice(0, -1);

/**
 * Takes out the lines that every text has and that `take` accepts. Gives what is left of each text. No text may have a
 * line twice.
 */
export function withoutCommonLines(texts: readonly string[], take: (line: string) => boolean): string[][] {
  const all = texts.map(linesIn);
  // Most lines come in the same place in every text, and need no looking up.
  const isTaken = at(all, 0).map((line, place) => all.every((own) => own[place] === line) && take(line));
  const rests = all.map((own) => own.filter((_, place) => isTaken[place] !== true));
  const shared = rests.reduce((some, own) => {
    const known = new Set(own);
    return some.filter((line) => known.has(line));
  });
  const common = new Set(shared.filter(take));
  return rests.map((own) => own.filter((line) => !common.has(line)));
}
