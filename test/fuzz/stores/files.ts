import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { ZipFile } from "yazl";
import { avroBytes, avroRecord } from "../../adapters/files/writers.js";
import { type KindName, micros, thousandths, type Value } from "../kinds.js";
import type { Random } from "../random.js";
import { hasTwins } from "../side-traits.js";
import { throughDuckdb, writeParquet } from "./duckdb.js";
import { doubleQuoted, type Store, split, type Table, typedExcept } from "./store.js";

export function save(path: string, content: string | Buffer): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

const saveText = (path: string, text: string, random: Random) =>
  random.part("gzip", 0.15) ? save(`${path}.gz`, gzipSync(text, { level: 1 })) : save(path, text);

function delimited({ columns, rows, title = [], options }: Table, usual: string, random: Random): string {
  const delimiter = (options.delimiter as string) ?? usual;
  const [nothing = ""] = (options.nullValues as string[]) ?? [];
  const quotesAll = random.part("every cell quoted", 0.15);
  const cell = (value: Value) =>
    value === null ? nothing : quotesAll || /^$|[",;|^\t\r\n]/.test(value) ? doubleQuoted(value) : value;
  // A row of only NULLs would become a blank line.
  const shortened = (row: Value[]) =>
    options.padRows && row.some((value) => value?.trim())
      ? row.slice(0, row.findLastIndex((value) => value !== null) + 1)
      : row;
  const footer = ["", 'Total "net', "Source: finance"].slice(3 - Number(options.skipFooter ?? 0));
  const lines = [columns.map(({ name }) => name), ...rows.map(shortened)].map((row) => row.map(cell).join(delimiter));
  // More of them than the reader looks at first.
  const hasEmptyTop = title.length === 0 && random.part("empty rows on top", 0.02);
  const above = hasEmptyTop ? Array(40_000).fill(columns.map(() => (quotesAll ? '""' : "")).join(delimiter)) : title;
  const end = random.part("CRLF", 0.2) ? "\r\n" : "\n";
  const last = random.part("no last line end", 0.2) ? "" : end;
  return (random.part("byte-order mark", 0.1) ? "\ufeff" : "") + [...above, ...lines, ...footer].join(end) + last;
}

/** The same value, with its first letter escaped or its zero signed. */
const respelledJson = (json: string, kind: KindName) =>
  kind === "integer"
    ? json.replace(/^0$/, "-0")
    : json.replace(/(?<=^")\w/, (letter) => `\\u00${letter.charCodeAt(0).toString(16)}`);

function records({ columns, rows }: Table, random: Random): string[] {
  const [respells, omitsNulls] = [random.part("other JSON spellings", 0.2), random.part("no null members", 0.3)];
  return rows.map((row, number) => {
    const member = (value: Value, at: number) => {
      const { name, kind } = columns[at];
      if (value === null && omitsNulls && number > 0) return [];
      const json = kind === "text" ? JSON.stringify(value) : String(value);
      return `${JSON.stringify(name)}:${respells && number % 3 === 1 ? respelledJson(json, kind) : json}`;
    };
    return `{${row.flatMap(member)}}`;
  });
}

function objects({ columns, rows }: Table, makers: Partial<Record<KindName, (value: string) => unknown>>): object[] {
  const make = (value: Value, kind: KindName) => (value === null ? null : (makers[kind] ?? String)(value));
  return rows.map((row) => Object.fromEntries(columns.map(({ name, kind }, at) => [name, make(row[at], kind)])));
}

const PLAIN = { integer: BigInt, float: Number, boolean: (value: string) => value === "true" };

function avro(table: Table, random: Random): Promise<Buffer> {
  const types = {
    ...{ integer: "long", float: "double", boolean: "boolean", text: "string" },
    decimal: { type: "bytes", logicalType: "decimal", precision: 21, scale: 3 },
    uuid: { type: "string", logicalType: "uuid" },
    date: { type: "int", logicalType: "date" },
    timestamp: { type: "long", logicalType: "timestamp-micros" },
  };
  const rows = objects(table, {
    ...PLAIN,
    decimal: (value) => Buffer.from(BigInt.asUintN(96, thousandths(value)).toString(16).padStart(24, "0"), "hex"),
    date: (value) => Date.parse(value) / 86_400_000,
    timestamp: micros,
  });
  const schema = avroRecord(Object.fromEntries(table.columns.map(({ name, kind }) => [name, ["null", types[kind]]])));
  return avroBytes(schema, rows, random.pick([256, 65_536]));
}

function workbook({ columns, rows }: Table): Promise<Buffer> {
  const escaped = (value: string) =>
    value.replace(/[&<>\r]/g, (mark) => `&#${mark.charCodeAt(0)};`).replaceAll("\x01", "_x0001_");
  function cell(value: Value, kind: KindName): string {
    if (value === null) return "<c/>";
    const isNumber = (kind === "integer" || kind === "decimal") && /^-?[\d.]{1,15}$/.test(value);
    return isNumber
      ? `<c><v>${value}</v></c>`
      : `<c t="inlineStr"><is><t xml:space="preserve">${escaped(value)}</t></is></c>`;
  }
  const lines = [
    columns.map(({ name }) => cell(name, "text")),
    ...rows.map((row) => row.map((value, at) => cell(value, columns[at].kind))),
  ];
  const relation = (type: string, target: string) =>
    `<Relationships><Relationship Id="r1" Type="http://example.org/${type}" Target="${target}"/></Relationships>`;
  const parts = {
    "_rels/.rels": relation("officeDocument", "xl/workbook.xml"),
    "xl/workbook.xml": '<workbook><sheets><sheet name="Data" r:id="r1"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": relation("worksheet", "sheet.xml"),
    "xl/sheet.xml": `<worksheet><sheetData>${lines.map((cells) => `<row>${cells.join("")}</row>`).join("")}</sheetData></worksheet>`,
  };
  const zip = new ZipFile();
  for (const [name, content] of Object.entries(parts)) zip.addBuffer(Buffer.from(content), name, { compress: false });
  zip.end();
  return buffer(zip.outputStream);
}

type WriteFile = (table: Table, stem: string, random: Random) => string | Promise<string>;
type Format = Omit<Store, "name" | "weight" | "write" | "quote"> & { file: WriteFile };

const cells = { formOf: () => "cells" as const };
const json = { formOf: typedExcept("uuid", "date", "timestamp"), infersTypes: true };

const FORMATS = {
  csv: {
    ...cells,
    isDelimited: true,
    file: (table, stem, random) => saveText(`${stem}.csv`, delimited(table, ",", random), random),
  },
  tsv: {
    ...cells,
    isDelimited: true,
    file: (table, stem, random) => saveText(`${stem}.tsv`, delimited(table, "\t", random), random),
  },
  json: { ...json, file: (table, stem, random) => saveText(`${stem}.json`, `[${records(table, random)}]`, random) },
  jsonl: {
    ...json,
    file: (table, stem, random) => saveText(`${stem}.jsonl`, records(table, random).join("\n"), random),
  },
  parquet: {
    ...throughDuckdb,
    file: (table, stem, random) =>
      writeParquet(
        table,
        `${stem}.parquet`,
        `compression ${random.pick(["snappy", "zstd"])}, row_group_size ${random.pick([2048, 30_000])}`,
      ),
  },
  avro: {
    formOf: () => "typed",
    holds: (columns) => columns.every(({ name }) => /^\w+$/.test(name)),
    file: async (table, stem, random) => save(`${stem}.avro`, await avro(table, random)),
  },
  xlsx: { ...cells, file: async (table, stem) => save(`${stem}.xlsx`, await workbook(table)) },
} satisfies Record<string, Format>;

function oneFile(name: keyof typeof FORMATS, weight: number): Store {
  const { file, ...format }: Format = FORMATS[name];
  return {
    ...format,
    ...{ name, weight, quote: doubleQuoted, keepsOrder: true },
    write: async (table, folder, random) => ({ path: await file(table, join(folder, "table"), random) }),
  };
}

function manyFiles(name: keyof typeof FORMATS, weight: number): Store {
  return {
    ...oneFile(name, weight),
    name: `${name} files`,
    // Files are merged by column name, ignoring case.
    holds: (columns) => !hasTwins(columns),
    async write(table, folder, random) {
      for (const [index, part] of split(table, random).entries()) {
        await FORMATS[name].file(part, join(folder, `part-${index}`), random.fork(index));
      }
      save(join(folder, "_SUCCESS"), "");
      return { path: random.part("glob", 0.5) ? join(folder, "part-*") : folder };
    },
  };
}

const memory: Store = {
  name: "rows",
  weight: 5,
  formOf: typedExcept("decimal", "uuid", "date", "timestamp"),
  quote: doubleQuoted,
  infersTypes: true,
  write: async (table) => ({ rows: objects(table, PLAIN) }),
};

/** The first is the plainest, and takes the place of any other when a case is shrunk. */
export const FILE_STORES: Store[] = [
  memory,
  oneFile("csv", 16),
  oneFile("tsv", 3),
  oneFile("json", 2),
  oneFile("jsonl", 4),
  oneFile("parquet", 8),
  oneFile("avro", 3),
  oneFile("xlsx", 3),
  manyFiles("csv", 3),
  manyFiles("jsonl", 1),
  manyFiles("parquet", 3),
];
