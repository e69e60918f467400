import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import type { Context } from "../contract.js";
import { DiffError } from "../errors.js";
import { listNames } from "../names.js";
import { extensionOf, type FileFormat, formatNamed, formatOfPath, ICEBERG, type LakeFormat } from "./formats.js";
import { isHidden, lakeIn, plainFiles, warnOfRivalLog } from "./lake/detect.js";
import { ICEBERG_METADATA } from "./lake/iceberg-names.js";
import { badFile, type Host, type Reading } from "./reading.js";
import { writeScratch } from "./scratch.js";
import { type Found, listFiles, sizeOf } from "./storage/fetch.js";
import { localStore } from "./storage/local.js";
import { locate } from "./storage/locate.js";
import { labelOf, notFound, type Place, percentDecoded } from "./storage/store.js";

export interface DataFile extends Place {
  /** What the user calls a file that had to be copied before it could be read. */
  readonly label?: string;
  /** Absent if neither its name nor the user says. */
  readonly format: FileFormat | undefined;
  /** The Hive partitions that it lies in. */
  readonly partition: ReadonlyMap<string, string | null>;
}

export type Contents =
  | { readonly files: readonly DataFile[] }
  | { readonly lake: LakeFormat; readonly place: Place; readonly version?: string };

const GLOB = /[*?]|\[.+\]|\{.+,.*\}/;
const hasReadInput = new WeakSet<Context>();

function partitionOf(relative: string): Map<string, string | null> {
  const folders = relative.split("/").slice(0, -1);
  return new Map(
    folders.flatMap((folder) => {
      const [, column, value = ""] = /^([^=]+)=(.*)$/s.exec(folder) ?? [];
      return column
        ? [[percentDecoded(column), value === "__HIVE_DEFAULT_PARTITION__" ? null : percentDecoded(value)]]
        : [];
    }),
  );
}

const dataFile = (place: Place, given: FileFormat | undefined, relative = ""): DataFile => ({
  ...place,
  format: given ?? formatOfPath(place.key),
  partition: partitionOf(relative),
});

/** A pipe can be read once, and a comparison may need several passes. */
async function copied(label: string, stream: AsyncIterable<Buffer>, given: FileFormat | undefined, host: Host) {
  const key = await writeScratch(stream, "input", host);
  const place = { store: localStore, key, bytes: (await stat(key)).size };
  return { files: [{ ...dataFile(place, given ?? formatOfPath(label)), label }] };
}

function standardInput(given: FileFormat | undefined, host: Host): Promise<Contents> {
  if (hasReadInput.has(host.context) || process.stdin.isTTY) {
    const problem = process.stdin.isTTY
      ? "Nothing is piped to standard input."
      : "Standard input can be read only once.";
    throw new DiffError("USAGE", { problem, remedy: "For example: cat new.csv | datadiff old.csv - -k id" });
  }
  hasReadInput.add(host.context);
  return copied("standard input", process.stdin, given, host);
}

const noDataFiles = (label: string, others: readonly string[]) =>
  new DiffError("FILE_NOT_FOUND", {
    problem: `${label} holds no data files${others.length ? `, only ${listNames(others, 3)}` : ""}.`,
    remedy: "Check the path, or name the files' format with --format.",
  });

async function filesOfFolder(folder: Place, found: readonly Found[], given: FileFormat | undefined, reading: Reading) {
  const label = labelOf(folder);
  const unhidden = found.filter(({ relative }) => !isHidden(relative));
  const visible = await plainFiles(folder, folder, found, unhidden, reading);
  const formats = new Set(visible.flatMap(({ key }) => formatOfPath(key) ?? []));
  // A .txt file beside other formats is taken for a README.
  const candidates = [...formats].filter(({ name }) => name !== "txt" || formats.size === 1);
  if (!given && candidates.length > 1) {
    const names = candidates.map(({ name }) => name).join(" and ");
    throw badFile(
      `${label} holds ${names} files.`,
      "Choose one kind with --format, or name the files with a pattern such as 'FOLDER/*.csv'.",
    );
  }
  const format = given ?? candidates[0];
  const isNamed = format !== undefined && formats.has(format);
  const isData = ({ key }: Found) =>
    isNamed ? formatOfPath(key) === format : given !== undefined || extensionOf(key) === "";
  const others = visible.filter((file) => !isData(file)).map(({ relative }) => relative);
  if (others.length === visible.length) throw noDataFiles(label, others);
  if (others.length > 0) reading.warn(`${label}: left out as not being data files: ${listNames(others, 5)}.`);
  return visible.filter(isData).map((file) => dataFile(file, format, file.relative));
}

async function filesOfPattern({ store, key }: Place, given: FileFormat | undefined, reading: Reading) {
  const parts = key.split("/");
  const fixed = parts.findIndex((part) => GLOB.test(part));
  const folder = { store, key: fixed === 0 ? "" : `${parts.slice(0, fixed).join("/")}/` };
  const pattern = parts.slice(fixed).join("/").replace(/\/$/, "/**");
  const matches = (await import("picomatch")).default(pattern, { nonegate: true, noextglob: true, dot: true });
  const isDeep = /\/|\*\*/.test(pattern);
  const found = await listFiles(folder, reading, isDeep);
  const wantsHidden = /(^|\/)[._]/.test(pattern);
  const matching = found.filter(({ relative }) => matches(relative) && (wantsHidden || !isHidden(relative)));
  const files = await plainFiles({ store, key }, folder, found, matching, reading);
  if (files.length === 0) {
    throw new DiffError("FILE_NOT_FOUND", {
      problem: `No file matches ${store.label(key)}.`,
      remedy: "Check the pattern: * stays within a folder, and ** crosses folders.",
    });
  }
  return files.map((file) => dataFile(file, given, file.relative));
}

/** What a source's path stands for. A name that exists is never taken for a pattern or a version. */
export async function findContents(path: string, reading: Reading): Promise<Contents> {
  const given = reading.options.format === undefined ? undefined : formatNamed(reading.options.format);
  const format = given && "load" in given ? given : undefined;
  const named = given && "loadLake" in given ? given : undefined;
  if (path === "-") return standardInput(format, reading);
  const place = await locate(path, reading);
  const { store, key } = place;
  const label = labelOf(place);
  const [, table, version] = /^(.+)@([\w.-]+)$/s.exec(key) ?? [];
  const earlier = table === undefined ? undefined : { store, key: table };

  if (!store.list && earlier && ICEBERG_METADATA.test(earlier.key)) return { lake: ICEBERG, place: earlier, version };
  if (!format && ICEBERG_METADATA.test(key)) return { lake: ICEBERG, place };
  if (!store.list) return named ? { lake: named, place, version } : { files: [dataFile(place, format)] };
  const bytes = await sizeOf(place, reading);
  if (bytes !== undefined) {
    if (named)
      throw badFile(
        `${label} is a file, not a ${named.name} table.`,
        "Name the table's folder, or leave --format out.",
      );
    const isPipe = store === localStore && !(await stat(key)).isFile();
    return isPipe
      ? copied(label, createReadStream(key), format, reading)
      : { files: [dataFile({ ...place, bytes }, format)] };
  }
  const lake = await lakeIn(place, reading);
  if (lake && format)
    throw badFile(
      `${label} is a ${lake.name} table, whose files are not all live.`,
      "Leave --format out, or set it for the other side alone.",
    );
  if (lake && !named) await warnOfRivalLog(place, lake, reading);
  if (lake) return { lake: named ?? lake, place };
  const found = await listFiles(place, reading);
  if (found.length > 0)
    return named ? { lake: named, place } : { files: await filesOfFolder(place, found, format, reading) };
  const versioned = earlier && (ICEBERG_METADATA.test(earlier.key) ? ICEBERG : await lakeIn(earlier, reading));
  if (earlier && versioned) return { lake: named ?? versioned, place: earlier, version };
  if (GLOB.test(key)) return { files: await filesOfPattern(place, format, reading) };
  if (/^\d+$/.test(version ?? ""))
    throw notFound(label, "Check the path. Only Delta Lake and Iceberg tables have versions.");
  if (store !== localStore)
    throw notFound(label, "Nothing has that key or prefix (HTTP 404). Check the address, whose letter case counts.");
  throw (await stat(key).catch(() => undefined)) ? noDataFiles(label, []) : notFound(label);
}
