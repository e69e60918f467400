import { resolve } from "node:path";
import type { Row } from "../../contract.js";
import { columnsOf } from "../../duckdb/catalog.js";
import { at } from "../../errors.js";
import type { Column, ColumnType } from "../../kinds.js";
import { type Sql, sql } from "../../sql.js";
import type { StoredChunks } from "../identical/stored.js";
import { cells, groupBy, pathList, sum } from "../piece.js";
import type { LocalFile, Reading } from "../reading.js";

/** A column or a part of one, as the file declares it and as DuckDB reads it. */
export interface ParquetField extends Column {
  readonly id: number | undefined;
  /** Its place in the footer's flat list of schema elements. */
  readonly element: number;
  readonly physical: string | null;
  readonly precision: number;
  readonly scale: number;
  /** A time of day in nanoseconds and in UTC, which DuckDB cuts to microseconds. */
  readonly isFineUtcTime: boolean;
  /** One for each of `type.parts.fields`. */
  readonly children: readonly ParquetField[];
  /** Turns the value into text, where DuckDB reads it as bytes or as a bare count. */
  readonly decode?: (stored: Sql) => Sql;
}

export interface ParquetFile extends LocalFile {
  readonly fields: readonly ParquetField[];
  readonly rows: number;
  readonly chunks: StoredChunks;
  /** The program that wrote it, in its own words. */
  readonly writer?: string;
}

interface Element extends Omit<ParquetField, "type" | "children"> {
  readonly repeated: boolean;
  readonly children: readonly Element[];
}

// Writers leave NaN out of their statistics, by which a filter would otherwise skip it.
export const parquetScan = (paths: Sql, width: number, extra: Sql = sql``): Sql =>
  sql`read_parquet(${paths}, hive_partitioning = false, can_have_nan = true${extra}) file(${cells(width)})`;

export const leavesOf = (field: ParquetField): ParquetField[] =>
  field.children.length ? field.children.flatMap(leavesOf) : [field];

export const isWideDecimal = ({ precision, type }: ParquetField): boolean => precision > 38 && type.kind === "float";

export const bySchema = <File extends ParquetFile>(files: readonly File[]): File[][] =>
  groupBy(files, ({ chunks }) => chunks.schema);

/** The footer lists the schema's tree depth first. */
function treeOf(rows: readonly Row[]): Element {
  let next = 0;
  function take(): Element {
    const element = next++;
    const [name, physical = null, repetition, count, scale, precision, id, , logical] = at(rows, element);
    return {
      name: name ?? "",
      id: id === null ? undefined : Number(id),
      element,
      physical,
      precision: Number(precision),
      scale: Number(scale),
      isFineUtcTime: /^TimeType\(isAdjustedToUTC=1.*NanoSeconds/.test(logical ?? ""),
      nullable: repetition !== "REQUIRED",
      repeated: repetition === "REPEATED",
      children: Array.from({ length: Number(count) }, take),
    };
  }
  return take();
}

const chunksIn = ({ children }: Element): number => (children.length > 0 ? sum(children.map(chunksIn)) : 1);

/** The elements behind the parts of a type. Lists have had three layouts over the years. */
function partsOf(element: Element, { parts }: ColumnType): readonly Element[] {
  if (!parts || parts.shape === "struct") return element.children;
  const entry = element.repeated ? element : at(element.children, 0);
  if (parts.shape === "map") return entry.children;
  const member = at(parts.fields, 0).type.parts;
  const isWrapper = entry !== element && entry.children.length === 1;
  const isItself =
    member?.shape === "struct" &&
    member.fields.length === 1 &&
    (entry.name === "array" || entry.name.endsWith("_tuple"));
  return isWrapper && !isItself ? entry.children : [{ ...entry, repeated: false }];
}

function fieldOf(element: Element, type: ColumnType): ParquetField {
  const parts = partsOf(element, type);
  const children = (type.parts?.fields ?? []).map((part, index) => fieldOf(parts[index] ?? element, part.type));
  return { ...element, type, children };
}

/** By path. Some writers leave the file's own count at 0, and then its row groups tell. */
async function countRows(
  paths: Sql,
  { channel, signal }: Reading,
): Promise<Map<string, Pick<ParquetFile, "rows" | "writer">>> {
  const counts = await channel.rows(
    sql`select file_name, num_rows, created_by from parquet_file_metadata(${paths})`,
    signal,
  );
  const uncounted = counts.filter(([, rows]) => rows === "0").map(([path]) => String(path));
  if (uncounted.length > 0) {
    const query = sql`select file_name, sum(row_group_num_rows) from parquet_metadata(${pathList(uncounted)}) where column_id = 0 group by all`;
    counts.push(...(await channel.rows(query, signal)));
  }
  return new Map(
    counts.map(([path, rows, writer]) => [resolve(String(path)), { rows: Number(rows), writer: writer ?? undefined }]),
  );
}

/** DuckDB cannot spill the lists of a query's schema elements, which take about 300 bytes each. */
const FILES_PER_QUERY = 100;

/** The paths of the files that declare each schema, whose elements are given as JSON. */
async function pathsBySchema(paths: readonly string[], { channel, signal }: Reading): Promise<Map<string, string[]>> {
  const found = new Map<string, string[]>();
  for (let start = 0; start < paths.length; start += FILES_PER_QUERY) {
    const schemas = await channel.rows(
      sql`select to_json(elements), to_json(list(file_name)) from (
          select file_name, list([name, type, repetition_type, num_children::varchar, scale::varchar, precision::varchar,
            field_id::varchar, converted_type, logical_type, type_length::varchar] order by column_id) as elements
          from parquet_schema(${pathList(paths.slice(start, start + FILES_PER_QUERY))}) group by file_name)
        group by elements`,
      signal,
    );
    for (const [declared, listed] of schemas) {
      const alike = found.get(String(declared)) ?? [];
      alike.push(...JSON.parse(String(listed)));
      found.set(String(declared), alike);
    }
  }
  return found;
}

/** Reads the footers of many files in each query, and asks one more for each schema among them. */
export async function describeParquet(files: readonly LocalFile[], reading: Reading): Promise<ParquetFile[]> {
  const { channel, signal } = reading;
  if (files.length === 0) return [];
  for (const file of files) channel.files.add({ ...file, format: "Parquet" });
  const paths = [...new Set(files.map(({ path }) => path))];
  const schemas = await pathsBySchema(paths, reading);
  const rowsByPath = await countRows(pathList(paths), reading);
  const schemaByPath = new Map<string, Pick<ParquetFile, "fields" | "chunks">>();
  for (const [declared, alike] of schemas) {
    const { children } = treeOf(JSON.parse(declared));
    const columns = await columnsOf(channel, parquetScan(pathList(alike.slice(0, 1)), children.length), signal);
    const fields = children.map((element, index) => fieldOf(element, at(columns, index).type));
    const columnOfChunk = children.flatMap((element, index) => Array<number>(chunksIn(element)).fill(index));
    const chunks = { schema: declared, columnOfChunk };
    for (const path of alike) schemaByPath.set(resolve(path), { fields, chunks });
  }
  return files.map((file) => ({
    ...file,
    ...(schemaByPath.get(resolve(file.path)) ?? { fields: [], chunks: { schema: "", columnOfChunk: [] } }),
    ...(rowsByPath.get(resolve(file.path)) ?? { rows: 0 }),
  }));
}
