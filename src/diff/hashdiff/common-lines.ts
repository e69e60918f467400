import { at, internalError } from "../../../adapters/errors.js";

export const linesIn = (text: string): string[] => text.split("\n").slice(0, -1);

/** Most lines come in the same place in every text. They are never held in a list, which would outlive them in memory. */
function withoutAlignedLines(texts: readonly string[], take: (line: string) => boolean): string[][] {
  const readers = texts.map((text) => ({ text, start: 0, line: "", rest: [] as string[] }));
  const first = at(readers, 0);
  while (readers.every(({ text, start }) => start < text.length)) {
    for (const reader of readers) {
      const end = reader.text.indexOf("\n", reader.start);
      if (end < 0) throw internalError("A line has no end.");
      reader.line = reader.text.slice(reader.start, end);
      reader.start = end + 1;
    }
    const isTaken = readers.every(({ line }) => line === first.line) && take(first.line);
    if (!isTaken) for (const { rest, line } of readers) rest.push(line);
  }
  return readers.map(({ text, start, rest }) => rest.concat(linesIn(text.slice(start))));
}

/**
 * Takes out the lines that every text has and that `take` accepts. Gives what is left of each text. No text may have a
 * line twice.
 */
export function withoutCommonLines(texts: readonly string[], take: (line: string) => boolean): string[][] {
  const rests = withoutAlignedLines(texts, take);
  const shared = rests.reduce((some, own) => {
    const known = new Set(own);
    return some.filter((line) => known.has(line));
  });
  const common = new Set(shared.filter(take));
  return rests.map((own) => own.filter((line) => !common.has(line)));
}
