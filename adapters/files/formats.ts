import { extname } from "node:path";
import { DiffError } from "../errors.js";
import { didYouMean } from "../names.js";
import type { Lake } from "./lake/snapshot.js";
import type { Reader } from "./piece.js";
import { unsupported } from "./reading.js";

interface Named {
  readonly name: string;
  readonly about: string;
}

export interface FileFormat extends Named {
  readonly extensions: readonly string[];
  load(): Promise<Reader>;
}

/** A folder with a log, rather than a kind of file. */
export interface LakeFormat extends Named {
  loadLake(): Promise<Lake>;
}

export const FILE_FORMATS: readonly FileFormat[] = [
  {
    name: "csv",
    extensions: [".csv"],
    about: "commas, semicolons, tabs or bars",
    load: async () => (await import("./text/csv.js")).readCsv,
  },
  {
    name: "tsv",
    extensions: [".tsv", ".tab"],
    about: "tabs",
    load: async () => (await import("./text/csv.js")).readTsv,
  },
  {
    name: "json",
    extensions: [".json", ".geojson"],
    about: "an array of records",
    load: async () => (await import("./json/read.js")).readJson,
  },
  {
    name: "jsonl",
    extensions: [".jsonl", ".ndjson"],
    about: "a record on each line",
    load: async () => (await import("./json/read.js")).readJsonLines,
  },
  {
    name: "txt",
    extensions: [".txt"],
    about: "a row for each line",
    load: async () => (await import("./text/lines.js")).readLines,
  },
  {
    name: "parquet",
    extensions: [".parquet", ".pq"],
    about: "nested types too",
    load: async () => (await import("./parquet/read.js")).readParquet,
  },
  {
    name: "avro",
    extensions: [".avro"],
    about: "logical types; deflate, snappy, zstandard, bzip2 and xz",
    load: async () => (await import("./avro/read.js")).readAvro,
  },
  {
    name: "xlsx",
    extensions: [".xlsx", ".xlsm"],
    about: "one sheet of an Excel workbook",
    load: async () => (await import("./xlsx/read.js")).readXlsx,
  },
];

export const DELTA: LakeFormat = {
  name: "delta",
  about: "a Delta Lake table's folder; PATH@VERSION for an earlier version",
  loadLake: async () => (await import("./lake/delta.js")).readDelta,
};

export const ICEBERG: LakeFormat = {
  name: "iceberg",
  about: "an Iceberg table's folder or metadata file, or iceberg://HOST NAMESPACE.TABLE; @SNAPSHOT for an earlier one",
  loadLake: async () => (await import("./lake/iceberg.js")).readIceberg,
};

export const LAKE_FORMATS = [DELTA, ICEBERG];

const COMPRESSED_EXTENSIONS = [".gz", ".gzip", ".zst", ".zstd"];

/** The extension that tells the format: `.csv` for `a.CSV.gz`. */
export function extensionOf(path: string): string {
  const last = extname(path).toLowerCase();
  return COMPRESSED_EXTENSIONS.includes(last) ? extensionOf(path.slice(0, -last.length)) : last;
}

export const formatOfPath = (path: string): FileFormat | undefined =>
  FILE_FORMATS.find(({ extensions }) => extensions.includes(extensionOf(path)));

export function formatNamed(given: string): FileFormat | LakeFormat {
  const wanted = given.toLowerCase();
  const format = LAKE_FORMATS.find(({ name }) => name === wanted) ?? formatOfPath(`file.${wanted}`);
  if (format) return format;
  const names = [...FILE_FORMATS, ...LAKE_FORMATS].map(({ name }) => name);
  throw new DiffError("USAGE", {
    problem: `There is no format called "${given}".`,
    remedy: `${didYouMean(given, names)}--format takes: ${names.join(", ")}. For the report's format, use --output.`,
  });
}

const SIGNATURES: readonly [RegExp, string][] = [
  [/^PAR1/, "parquet"],
  [/^Obj.[\s\S]*avro\./, "avro"],
  [/^PK[\s\S]*\.(xml|rels)/, "xlsx"],
];

/** For a file whose name does not say. Text is taken for JSON or CSV only if it has no extension at all. */
export function formatOfContent(label: string, start: Buffer): FileFormat {
  const content = start.toString("latin1");
  const isText = extensionOf(label) === "" && !/^ORC|^PK/.test(content);
  const asText = /^(\xEF\xBB\xBF)?\s*(\{\s*["}]|\[\s*[{\]])/.test(content) ? "json" : "csv";
  const name = SIGNATURES.find(([signature]) => signature.test(content))?.[1] ?? (isText ? asText : undefined);
  const format = FILE_FORMATS.find((each) => each.name === name);
  if (format) return format;
  throw unsupported(
    `${label} is not in a format that datadiff knows by its name or its content.`,
    `If it is one of ${FILE_FORMATS.map((each) => each.name).join(", ")}, say so with --format. Otherwise save it as one of them.`,
  );
}
