import { accessSync, constants, createReadStream, existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, extname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { text } from "node:stream/consumers";
import { FILE_EXTENSION } from "../../../conf/file-options.js";
import type { OutputFormat } from "../../../conf/options.js";
import { type RunOptions, type Source, usage } from "../../../conf/request.js";
import { type Chunks, writeFailed, writeWhole } from "../../runtime/write.js";
import { FORMATS } from "./formats.js";
import type { ReportInput } from "./listing.js";
import type { Screen } from "./report.js";

export const PAGE: Screen = { color: false, width: 160 };
/** These formats' extensions are used for many things, so `--output` overrides them. */
const LOOSE_FORMATS: readonly (OutputFormat | undefined)[] = [undefined, "text", "json", "jsonl"];

/** Standard output. */
export interface Terminal extends Screen {
  write(chunks: Chunks): Promise<void>;
}

export interface Target {
  readonly format: OutputFormat;
  readonly screen: Screen;
  /** Of a file that `--out` names. */
  readonly path?: string;
  /** Only a file, or a target that asks for a binary format, is given bytes. */
  write(chunks: Chunks | AsyncIterable<Uint8Array>): Promise<void>;
}

/** The files, folders and globs that sources are read from. */
export const pathsOf = (sources: readonly Source[]): string[] =>
  sources
    .map((source) => ("file" in source ? source.file.path : source.database.filepath))
    .filter((path) => typeof path === "string");

/** Whether two paths lead to one file, through any links. */
export function isSameFile(a: string, b: string): boolean {
  if (!existsSync(a) || !existsSync(b)) return resolve(a) === resolve(b);
  // Windows' file ids pass 2^53, where neighbours would be one number.
  const [first, second] = [statSync(a, { bigint: true }), statSync(b, { bigint: true })];
  return first.isFile() && first.ino === second.ino && first.dev === second.dev;
}

export function checkWritable(path: string, sources: readonly Source[]): void {
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing?.isDirectory()) throw new Error("it is a folder");
    accessSync(existing && !existing.isFile() ? path : dirname(path), constants.W_OK);
  } catch (cause) {
    throw writeFailed(path, cause);
  }
  const source = sources.find((one) => pathsOf([one]).some((read) => isSameFile(read, path)));
  if (source)
    throw usage(`${path} is the source "${source.name}", and would be overwritten.`, "Write to another path.");
}

const formatOfPath = (path: string) =>
  (Object.keys(FORMATS) as OutputFormat[]).find((format) =>
    FORMATS[format].extensions.includes(extname(path).toLowerCase()),
  );

/** The options that say where reports go. */
type Outputs = Pick<RunOptions, "out" | "output" | "json" | "verbose">;

/** The files of `--out`, and then the terminal, unless a file has taken its format. */
export function targetsOf({ out, output, json, verbose }: Outputs, terminal?: Terminal): Target[] {
  const asked = output ?? (json ? "json" : undefined);
  const files = out.map((path): Target => {
    const byExtension = formatOfPath(path);
    const givesWay = out.length === 1 && LOOSE_FORMATS.includes(byExtension);
    const format = (givesWay ? (asked ?? byExtension) : (byExtension ?? asked)) ?? "text";
    return { format, screen: { ...PAGE, verbose }, path, write: (chunks) => writeWhole(path, chunks) };
  });
  if (!terminal || files.some(({ format }) => format === asked)) return files;
  if (asked && FORMATS[asked].isBinary)
    throw usage(`-o ${asked} is not text, so it cannot be printed.`, `Name a file, as in: --out report.${asked}`);
  return [...files, { format: asked ?? "text", screen: { ...terminal, verbose }, write: terminal.write }];
}

const OPENING_BYTES = 16_384;

export async function holdsReport(path: string, format: OutputFormat): Promise<boolean> {
  const opening = await text(createReadStream(path, { end: OPENING_BYTES }));
  if (opening === "") return true;
  const report = await FORMATS[format].load();
  return FORMATS[format].opening.test("openingOf" in report ? await report.openingOf(path).catch(() => "") : opening);
}

const WILD_PART = /[^/\\]*[*?[{].*/s;

/** One spelling for each folder: links are followed, and macOS and Windows ignore letter case. */
const realFolder = (folder: string) =>
  existsSync(resolve(folder)) ? realpathSync.native(resolve(folder)) : resolve(folder);

/** The way to a path from a folder, or from the one that a glob starts from, if it lies there. */
function pathWithin(path: string, input: string): string | undefined {
  const folder = existsSync(input) ? input : input.replace(WILD_PART, "");
  const real = join(realFolder(dirname(path)), basename(path));
  const ways = [relative(folder, path), relative(realFolder(folder), real)];
  return ways.find((way) => way && !isAbsolute(way) && way.split(sep)[0] !== "..");
}

export const isInside = (path: string, input: string): boolean => pathWithin(path, input) !== undefined;

/** Whether a folder or a glob would read this file. */
async function isPartOf(path: string, input: string): Promise<boolean> {
  const way = pathWithin(path, input);
  if (way === undefined) return false;
  if (existsSync(input)) return FILE_EXTENSION.test(path);
  const { default: picomatch } = await import("picomatch");
  const pattern = WILD_PART.exec(input)?.[0].replaceAll(sep, "/").replace(/\/$/, "/**");
  return pattern !== undefined && picomatch.isMatch(way.replaceAll(sep, "/"), pattern, { nocase: true });
}

/** Whether a name promises a binary format that no report has. No program would open text under it. */
export const isForeign = (path: string): boolean =>
  /\.(xls[mb]?|ods|numbers|pdf|docx?|avro|orc|arrow|feather|duckdb|sqlite3?|zip|gz|bz2|xz|zst)$/i.test(path);

/** Refuses, before any scan, a file that cannot be written or that holds a source's data. */
export async function checkTargets(files: readonly Target[], sources: readonly Source[]): Promise<void> {
  for (const { path = "", format } of files) {
    checkWritable(path, sources);
    if (isForeign(path))
      throw usage(
        `No report is written as ${extname(path)}.`,
        "Name a file such as report.xlsx, .csv, .parquet or .html.",
      );
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) continue;
    for (const input of pathsOf(sources)) {
      if (!(await isPartOf(path, input)) || (await holdsReport(path, format))) continue;
      throw usage(`${path} is part of the source ${input}, and would be overwritten.`, "Write to another path.");
    }
  }
}

export const listsAll = (targets: readonly Target[]): boolean => targets.some(({ format }) => FORMATS[format].listsAll);

export const MOST_EMBEDDED = 10_000;

/** How many differences these reports hold beyond the result's own list. */
export const embeddedBy = (targets: readonly Target[], { boundsLists }: RunOptions): number =>
  !boundsLists && targets.some(({ format }) => format === "html") ? MOST_EMBEDDED : 0;

export async function deliver(findings: ReportInput, targets: readonly Target[]): Promise<void> {
  for (const { format, screen, write } of targets) await write((await FORMATS[format].load()).draw(findings, screen));
}
