import { createReadStream } from "node:fs";
import { TextDecoder } from "node:util";
import { codeOf, DiffError } from "../../errors.js";
import { badLine, type LocalFile } from "../reading.js";

const LINE_END = /\r\n?|\n/g;
/** Each read wakes another thread. */
const READ_BYTES = 2 ** 18;
/** V8 asks the system for fresh pages for each longer text. */
const TEXT_BYTES = 2 ** 16;
// Names that Python users know and the Encoding Standard lacks.
const ALIASES: Record<string, string> = {
  "utf-8-sig": "utf-8",
  "latin-1": "latin1",
  utf16: "utf-16",
  cp932: "shift_jis",
};

export const countLineEnds = (content: string): number => content.match(LINE_END)?.length ?? 0;

function decoderFor(encoding: string, fatal: boolean): TextDecoder {
  try {
    return new TextDecoder(ALIASES[encoding.toLowerCase()] ?? encoding, { fatal });
  } catch (cause) {
    throw new DiffError("USAGE", {
      problem: `There is no encoding called "${encoding}".`,
      remedy: "Use a name such as utf-8, utf-16le, windows-1252, iso-8859-15, shift_jis or gb18030.",
      cause,
    });
  }
}

export const isUtf8 = (encoding = "utf-8"): boolean => decoderFor(encoding, true).encoding === "utf-8";

async function* decoded(path: string, decoder: TextDecoder, onRead?: (bytes: number) => void): AsyncGenerator<string> {
  const stream = createReadStream(path, { highWaterMark: READ_BYTES });
  for await (const chunk of stream) {
    onRead?.(stream.bytesRead);
    for (let start = 0; start < chunk.length; start += TEXT_BYTES)
      yield decoder.decode(chunk.subarray(start, start + TEXT_BYTES), { stream: true });
  }
  yield decoder.decode();
}

async function firstUndecodableLine(path: string, encoding: string): Promise<number> {
  let line = 1;
  for await (const chunk of decoded(path, decoderFor(encoding, false))) {
    const bad = chunk.indexOf("\uFFFD");
    line += (bad < 0 ? chunk : chunk.slice(0, bad)).split("\n").length - 1;
    if (bad >= 0) break;
  }
  return line;
}

export const wrongEncoding = (label: string, line: number, encoding = "utf-8") =>
  badLine(
    label,
    line,
    `the text is not valid ${encoding.toUpperCase()}.`,
    "Name the file's encoding, such as --encoding windows-1252 (Excel's CSV) or --encoding utf-16le (Excel's Unicode text, PowerShell).",
  );

/** A file's text in chunks, less its byte-order mark. */
export async function* textOf(
  { label, path }: LocalFile,
  encoding = "utf-8",
  onRead?: (bytes: number) => void,
): AsyncGenerator<string> {
  try {
    yield* decoded(path, decoderFor(encoding, true), onRead);
  } catch (error) {
    if (codeOf(error) !== "ERR_ENCODING_INVALID_ENCODED_DATA") throw error;
    throw wrongEncoding(label, await firstUndecodableLine(path, encoding), encoding);
  }
}
