import { stat } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import type { Table } from "../contract.js";
import { at } from "../errors.js";
import type { ColumnType } from "../kinds.js";
import { listNames } from "../names.js";
import { type Sql, sql } from "../sql.js";
import type { DataFile } from "./find.js";
import { type FileFormat, formatOfContent } from "./formats.js";
import type { Stored } from "./identical/stored.js";
import type { HollowFile } from "./parquet/remote.js";
import { seekableColumns } from "./parquet/seekable.js";
import { groupBy, type Piece, pathList, perFile, signature, sum } from "./piece.js";
import { badFile, type LocalFile, type Reading } from "./reading.js";
import { readBytes } from "./scratch.js";
import { inParallel, localFile, localFiles, parquetFooters } from "./storage/fetch.js";
import { labelOf } from "./storage/store.js";
import { type Selection, unite } from "./unite.js";
import { unpacked } from "./unpack.js";

export type FileTable = Omit<Table, "keys"> & Partial<Pick<Table, "keys">>;

interface Fetched {
  readonly file: DataFile;
  readonly local: LocalFile;
  readonly format: FileFormat;
  readonly bytes: number;
  readonly fill?: HollowFile["fill"];
}

type Part = Piece & Pick<DataFile, "partition">;

const PARTITION: ColumnType = { kind: "untyped", native: "text" };
const POSITION: ColumnType = { kind: "integer", native: "BIGINT", bits: 64 };

async function copiesOf(files: readonly DataFile[], reading: Reading): Promise<(LocalFile & Partial<HollowFile>)[]> {
  const isParquet = files.every(({ format }) => format?.name === "parquet");
  if (isParquet && reading.describeOnly) return parquetFooters(files, reading);
  if (!isParquet || !reading.readsSomeColumns || !files.some(({ store }) => store.read))
    return localFiles(files, reading);
  const { hollowFile } = await import("./parquet/remote.js");
  return inParallel(files, async (file) => (await hollowFile(file, reading)) ?? localFile(file, reading));
}

function columnFetcher(fetched: readonly Fetched[], { context, channel }: Reading): Table["fetchColumns"] {
  const hollow = fetched.filter(({ fill }) => fill);
  if (hollow.length === 0) return undefined;
  return async (names, signal) => {
    await inParallel(hollow, async ({ local, fill }) => {
      await fill?.(names, { context, signal });
      channel.files.add({ ...local, format: "Parquet" }); // our own writing is no change
    });
  };
}

async function fetchAll(files: readonly DataFile[], reading: Reading): Promise<Fetched[]> {
  const copies = await copiesOf(files, reading);
  return inParallel([...files.entries()], async ([index, file]) => {
    const { label, path, fill } = at(copies, index);
    const local = await unpacked({ label: file.label ?? label, path }, reading);
    const format = file.format ?? formatOfContent(local.label, await readBytes(local.path, 0, 4096));
    return { file, local, format, fill, bytes: file.bytes ?? (await stat(path)).size };
  });
}

async function partsOf(fetched: readonly Fetched[], reading: Reading): Promise<Part[]> {
  const pieces = new Map<Fetched, Piece | undefined>();
  for (const alike of groupBy(fetched, ({ format }) => format.name)) {
    const read = await at(alike, 0).format.load();
    const found = await read(
      alike.map(({ local }) => local),
      reading,
    );
    for (const [index, each] of alike.entries()) pieces.set(each, found[index]);
  }
  return fetched.flatMap((each) => {
    const piece = pieces.get(each);
    if (each.fill && piece?.path !== each.local.path)
      throw new Error(`${each.local.label} was copied with holes in it.`);
    const hidden = [...each.file.partition.keys()].find((name) => piece?.lacks?.includes(name.toLowerCase()));
    if (hidden) {
      throw badFile(
        `${each.local.label} has "${hidden}" only as a partition, while another file has it in its records.`,
        "Compare the files with it and those without it apart.",
      );
    }
    return piece ? [{ ...piece, partition: each.file.partition }] : [];
  });
}

function scanOf(alike: readonly Piece[]): Sql {
  const { scan, where } = at(alike, 0).shape;
  return sql`${scan(pathList(alike.map(({ path }) => path)))}${where ? sql` where ${where}` : sql``}`;
}

/** A file's own column wins over a partition of the same name. */
function selectionOf(alike: readonly Part[], from = scanOf(alike)): Selection {
  const fields = at(alike, 0).shape.fields.map((field, place) => ({
    ...field,
    nullable: alike.some(({ shape }) => at(shape.fields, place).nullable),
  }));
  const own = new Set(fields.map(({ name }) => name.toLowerCase()));
  const names = [...at(alike, 0).partition.keys()].filter((name) => !own.has(name.toLowerCase()));
  const partitions = names.map((name) => {
    const value = perFile(alike.map(({ partition }) => partition.get(name) ?? null));
    return { name, type: PARTITION, nullable: true, value };
  });
  return { fields: [...fields, ...partitions], from };
}

/** Rows of empty cells count among the first, since they may cancel rows of NULLs among another file's first. */
async function firstRows(all: readonly Part[], wanted: number, { channel, signal }: Reading) {
  let left = wanted;
  const parts: Part[] = [];
  for (const part of all) {
    const { emptyRows = 0, shape } = part;
    const taken = Math.min(left, part.rows + emptyRows);
    left -= taken;
    // A plain LIMIT takes whichever rows the threads reach first. Numbering makes DuckDB read in order.
    const source = emptyRows > 0 ? shape.scan(pathList([part.path])) : scanOf([part]);
    const first = sql`(select * from ${source} qualify row_number() over () <= ${taken} limit ${taken}) file`;
    const where = emptyRows > 0 ? shape.where : undefined;
    const [[empty] = []] = where
      ? await channel.rows(sql`select count(*) from ${first} where not ${where}`, signal)
      : [];
    const counts = { rows: taken - Number(empty ?? 0), emptyRows: Number(empty ?? 0) };
    parts.push({ ...part, ...counts, shape: { ...shape, scan: () => first, where } });
  }
  const rows = sum(parts.map((part) => part.rows));
  const table = unite(parts.map((part) => selectionOf([part])));
  const known = { seekable: [], estimatedRows: rows, exactRows: rows, isPartial: left === 0 };
  return { ...table, ...known, ...emptyRowsOf(parts.map((part) => [part])), ...linesLeftOut(parts) };
}

/** The rows of empty cells, which `from` leaves out. */
function emptyRowsOf(groups: readonly (readonly Part[])[]): Pick<Table, "emptyRows"> {
  const rows = sum(groups.flat().map(({ emptyRows = 0 }) => emptyRows));
  if (rows === 0) return {};
  const selections = groups.map((alike) => {
    const { scan, where } = at(alike, 0).shape;
    const isEmpty = where && at(alike, 0).emptyRows ? sql`not ${where}` : sql`false`;
    return selectionOf(alike, sql`${scan(pathList(alike.map(({ path }) => path)))} where ${isEmpty}`);
  });
  return { emptyRows: { rows, from: unite(selections).from } };
}

function storedOf(groups: readonly (readonly Part[])[], from: Sql): Stored {
  const parts = groups.flat();
  const files = groups.flatMap((alike) => {
    const shared = at(alike, 0).rules ?? signature(at(alike, 0).shape);
    return alike.map(({ path, rows, records, chunks, partition }) => {
      return { path, rows, records, chunks, rules: shared + JSON.stringify([...partition]) };
    });
  });
  function fromPaths(paths: readonly (string | undefined)[]): Sql {
    const pathOf = new Map(parts.map((part, index) => [part, paths[index]]));
    const selections = groups.map((alike) => {
      const wanted = alike.flatMap((part) => {
        const path = pathOf.get(part);
        return path === undefined ? [] : { ...part, path };
      });
      if (wanted.length > 0) return selectionOf(wanted);
      // Each shape has a say in the columns' types, even with no rows.
      const first = alike.slice(0, 1);
      return selectionOf(first, sql`(select * from ${scanOf(first)} limit 0) file`);
    });
    return unite(selections).from;
  }
  function numbered(name: string): Sql {
    const selection = selectionOf(parts);
    const position = { name, type: POSITION, nullable: false, value: sql`file_row_number` };
    return unite([{ ...selection, fields: [...selection.fields, position] }]).from;
  }
  return { from, files, isOneScan: groups.length === 1, fromPaths, numbered };
}

async function allRows(parts: readonly Part[], isParquet: boolean, reading: Reading) {
  // One scan casts all its files to the stored types of the first.
  const groups = groupBy(parts, ({ shape, chunks, partition }) =>
    JSON.stringify([signature(shape), chunks?.schema, ...partition.keys()]),
  );
  const { from, columns } = unite(groups.map((alike) => selectionOf(alike)));
  const rows = sum(parts.map((part) => part.rows));
  const paths = parts.map(({ path }) => path);
  const seekable = isParquet && !reading.describeOnly ? await seekableColumns(paths, rows, columns, reading) : [];
  const stored = storedOf(groups, from);
  return { from, columns, seekable, stored, estimatedRows: rows, exactRows: rows, ...emptyRowsOf(groups) };
}

function linesLeftOut(parts: readonly Part[]): Pick<Table, "leftOut" | "guessedHeaders" | "advice"> {
  const { advice } = at(parts, 0);
  const leftOut = [
    { reason: "title", rows: sum(parts.map(({ titleLines = 0 }) => titleLines)) },
    { reason: "footer", rows: sum(parts.map(({ footerLines = 0 }) => footerLines)) },
    { reason: "padding", rows: sum(parts.map(({ emptyRows = 0 }) => emptyRows)) },
  ] as const;
  return {
    leftOut: leftOut.filter(({ rows }) => rows > 0),
    advice: advice && { ...advice, suspects: parts.flatMap((part) => part.advice?.suspects ?? []) },
    guessedHeaders: parts.flatMap(({ guessedHeader }) => guessedHeader ?? []),
  };
}

/** The key that all the files keep. Nothing has checked that it is unique. */
function keysOf(parts: readonly Part[]): Table["keys"] {
  const { key = [] } = at(parts, 0);
  const isShared = key.length > 0 && parts.every((part) => isDeepStrictEqual(part.key, key));
  return isShared ? [{ columns: key, primary: true, enforced: false }] : [];
}

/** Any number of files as one table. */
export async function stackFiles(files: readonly DataFile[], reading: Reading): Promise<FileTable> {
  const fetched = await fetchAll(files, reading);
  const parts = await partsOf(fetched, files.length === 1 ? reading : { ...reading, pairedBy: undefined });
  if (parts.length === 0) {
    const labels = listNames(
      files.map((file) => file.label ?? labelOf(file)),
      3,
    );
    throw badFile(
      `${labels} ${files.length > 1 ? "are" : "is"} empty, without even a header.`,
      "Check the program that wrote it.",
    );
  }
  const format = [...new Set(fetched.map((each) => each.format.name))].join(", ");
  const { head } = reading.options;
  const table =
    head === undefined ? await allRows(parts, format === "parquet", reading) : await firstRows(parts, head, reading);
  return {
    ...linesLeftOut(parts),
    ...table,
    keys: keysOf(parts),
    fetchColumns: columnFetcher(fetched, reading),
    file: { format, files: files.length, bytes: sum(fetched.map(({ bytes }) => bytes)) },
  };
}
