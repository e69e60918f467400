import { stat } from "node:fs/promises";
import type { FileOptions, LocalFile } from "../reading.js";
import { readBytes } from "../scratch.js";
import { isUtf8, textOf } from "./decode.js";

const [TAIL_BYTES, SPLIT_CHARACTERS] = [2 ** 14, 2 ** 11];
/** A spreadsheet writes an empty line as delimiters. */
export const EMPTY_ROW = /^[\s,;|]*$/;
const BLANK = /^\s*$/;

/** The lines of a text, each with its line end. */
const linesOf = (content: string) => content.split(/(?<=\n|\r(?!\n))/);

/** Cuts off a text's last lines, whatever quotes they hold. Blank lines at the very end do not count. */
export class Footer {
  /** Those that were left out, once the text has been read to its end. */
  lines = 0;

  constructor(
    private readonly options: FileOptions,
    private readonly blank = BLANK,
  ) {}

  async *cut(chunks: AsyncIterable<string>): AsyncGenerator<string> {
    const { skipFooter } = this.options;
    if (!skipFooter) return yield* chunks;
    let held = "";
    for await (const chunk of chunks) {
      held += chunk;
      if (!/[\r\n]/.test(chunk) && held.length > chunk.length) continue;
      yield takeBody(this.blank);
    }
    yield takeBody(this.blank);
    this.lines = linesOf(held).findLastIndex((line) => !BLANK.test(line)) + 1;

    /** Splitting is slow, so only the end is split, unless that is all footer. */
    function takeBody(blank: RegExp, start = held.lastIndexOf("\n", held.length - SPLIT_CHARACTERS) + 1): string {
      const lines = linesOf(held.slice(start));
      const bodyLines = lines.findLastIndex((line) => !blank.test(line)) + 1 - (skipFooter ?? 0);
      if (bodyLines < 0 && start > 0) return takeBody(blank, 0);
      const body = held.slice(0, start + lines.slice(0, Math.max(0, bodyLines)).join("").length);
      held = held.slice(body.length);
      return body;
    }
  }
}

/** A file's last lines, as `Footer` counts them. The first may be incomplete. */
export async function lastLines(file: LocalFile, { encoding }: FileOptions): Promise<string[]> {
  let tail = "";
  if (isUtf8(encoding)) {
    const { size } = await stat(file.path);
    tail = (await readBytes(file.path, Math.max(0, size - TAIL_BYTES), TAIL_BYTES)).toString();
  } else for await (const chunk of textOf(file, encoding)) tail = (tail + chunk).slice(-TAIL_BYTES);
  const lines = tail.split(/\r\n?|\n/);
  return lines.slice(0, lines.findLastIndex((line) => !EMPTY_ROW.test(line)) + 1);
}
