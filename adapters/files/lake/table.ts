import { stat } from "node:fs/promises";
import { sqlName, withSqlNames } from "../../column-names.js";
import type { Table } from "../../contract.js";
import { columnsOf } from "../../duckdb/catalog.js";
import { at } from "../../errors.js";
import { allOf, join, name, type Sql, sql, text } from "../../sql.js";
import type { Stored } from "../identical/stored.js";
import { absentValue, hasIds, project, scalar, storedIndex, typeSql, type WantedField } from "../parquet/project.js";
import { bySchema, type ParquetFile, parquetScan } from "../parquet/schema.js";
import { seekableColumns } from "../parquet/seekable.js";
import { cell, distinctNames, pathList, pathLiteral, perFile, sum } from "../piece.js";
import { damaged, type Reading } from "../reading.js";
import { writeScratch } from "../scratch.js";
import { localFiles, parquetFooters } from "../storage/fetch.js";
import { unionAll } from "../unite.js";
import { deletedRowsCsv } from "./deletion-vector.js";
import { describeLakeFiles } from "./footers.js";
import type { EqualityDeletes, LakeFile, Snapshot } from "./snapshot.js";
import { storedFiles, withDeletes } from "./stored.js";

type NumberedFile = LakeFile & ParquetFile & { readonly number: number };

const POSITION_FIELDS: WantedField[] = [
  { name: "file_path", storedNames: ["file_path"], type: scalar("VARCHAR"), nullable: false },
  { name: "pos", storedNames: ["pos"], type: scalar("BIGINT"), nullable: false },
];
const AT_SAME_POSITION = sql`deleted on deleted.number = live.number and deleted.position = live.position`;

async function openAll(files: readonly LakeFile[], reading: Reading, fetch = localFiles): Promise<NumberedFile[]> {
  const places = files.map(({ place }) => ({ ...place, isImmutable: true }));
  const described = await describeLakeFiles(await fetch(places, reading), reading);
  const opened = files.map((file, number) => ({ ...file, ...at(described, number), number }));
  // Some writers count a file after its deletes, and some miscount. Engines go by the file.
  for (const { label, rows, listedRows = rows, vector } of opened) {
    if (listedRows !== rows && listedRows !== rows - (vector?.rows ?? 0))
      reading.warn(`${label} is listed with ${listedRows} rows and has ${rows}. It may have been replaced.`);
  }
  return opened;
}

function fieldValue(field: WantedField, alike: readonly NumberedFile[]): Sql {
  const stored = at(alike, 0).fields;
  // A partition's value comes before a column that only its name matches.
  const isPartition = !hasIds(stored) && alike.every(({ constants }) => constants.has(field.name));
  const index = isPartition ? -1 : storedIndex(stored, field);
  if (index >= 0) return project(cell(index), at(stored, index), field.type);
  if (!alike.some(({ constants }) => constants.has(field.name))) return absentValue(field);
  const values = alike.map(
    ({ constants }) => (constants.has(field.name) ? constants.get(field.name) : field.initial) ?? null,
  );
  return sql`cast(${perFile(values)} as ${typeSql(field.type)})`;
}

const fieldName = (index: number) => name(`f${index}`);

/** The files' rows as the fields f0, f1 and so on. With `tracksRows`, also where each row is from. */
function rowsOf(files: readonly NumberedFile[], fields: readonly WantedField[], tracksRows: boolean): Sql {
  const named = (values: Sql[]) => values.map((value, index) => sql`${value} as ${fieldName(index)}`);
  if (files.length === 0) return sql`(select ${join(named(fields.map(absentValue)))} where false)`;
  const scans = bySchema(files).map((alike) => {
    const each = (value: (file: NumberedFile) => unknown) => perFile(alike.map((file) => String(value(file))));
    const origin = () => sql`cast(${each((file) => file.number)} as bigint) as number, file_row_number as position,
      cast(${each((file) => file.sequence ?? 0)} as bigint) as sequence, ${each((file) => file.partition)} as part`;
    const values = [...named(fields.map((field) => fieldValue(field, alike))), ...(tracksRows ? [origin()] : [])];
    return sql`select ${join(values)} from ${parquetScan(pathList(alike.map(({ path }) => path)), at(alike, 0).fields.length)}`;
  });
  return sql`(${unionAll(scans)})`;
}

async function deleteFileRows(
  files: readonly LakeFile[],
  fields: readonly WantedField[],
  reading: Reading,
): Promise<Sql> {
  const opened = await openAll(files, reading);
  const lacking = opened.find((file) => fields.some((field) => storedIndex(file.fields, field) < 0));
  if (lacking) throw damaged(lacking.label, "a delete file", "it lacks a column that it deletes by");
  return rowsOf(opened, fields, true);
}

async function vectorJoins(files: readonly NumberedFile[], reading: Reading): Promise<Sql[]> {
  if (!files.some(({ vector }) => vector)) return [];
  const path = pathLiteral(await writeScratch(deletedRowsCsv(files, reading), "deleted.csv", reading));
  const deleted = sql`read_csv(${path}, auto_detect = false, header = false, hive_partitioning = false, columns = {number: 'bigint', position: 'bigint'})`;
  return [sql`(from ${deleted}) ${AT_SAME_POSITION}`];
}

/** A query for the number of a file and the position of a row, if there are such deletes. */
async function deletedPositions(
  files: readonly NumberedFile[],
  deletes: readonly LakeFile[],
  reading: Reading,
): Promise<Sql[]> {
  if (deletes.length === 0) return [];
  const targets = files.map(
    ({ recordedPath = "", number, sequence = 0 }) => sql`(${text(recordedPath)}, ${number}, ${sequence})`,
  );
  const deleted = sql`select target.number, listed.f1 as position from ${await deleteFileRows(deletes, POSITION_FIELDS, reading)} listed
    join (values ${join(targets)}) target(path, number, sequence) on listed.f0 = target.path and listed.sequence >= target.sequence`;
  return [deleted];
}

const leafOf = (value: Sql, { type }: WantedField): Sql =>
  type.shape === "struct"
    ? leafOf(sql`struct_extract(${value}, ${text(at(type.fields, 0).name)})`, at(type.fields, 0))
    : value;

async function equalityJoin({ fields, files }: EqualityDeletes, firstField: number, reading: Reading): Promise<Sql> {
  const conditions = fields.map(
    (field, index) =>
      sql`${leafOf(sql`deleted.${fieldName(index)}`, field)} is not distinct from ${leafOf(sql`live.${fieldName(firstField + index)}`, field)}`,
  );
  const scope = at(files, 0).partition === undefined ? [] : [sql`deleted.part = live.part`];
  return sql`${await deleteFileRows(files, fields, reading)} deleted on ${allOf([...conditions, ...scope, sql`deleted.sequence > live.sequence`])}`;
}

/** A snapshot's live rows, in its schema. */
export async function lakeTable(
  format: string,
  label: string,
  snapshot: Snapshot,
  reading: Reading,
): Promise<Omit<Table, "warnings">> {
  const { fields, key, positionDeletes = [], equalityDeletes = [] } = snapshot;
  const { channel, signal, options } = reading;
  const isCounted = positionDeletes.length + equalityDeletes.length === 0;
  const isFooterEnough = reading.describeOnly && isCounted;
  const files = await openAll(snapshot.files, reading, isFooterEnough ? parquetFooters : localFiles);
  const isScanned = files.length > 0 && !isFooterEnough;

  const deleted = isScanned ? await deletedPositions(files, positionDeletes, reading) : [];
  const antiJoins = isScanned
    ? [...(await vectorJoins(files, reading)), ...deleted.map((rows) => sql`(${rows}) ${AT_SAME_POSITION}`)]
    : [];
  const needed = [...fields];
  for (const deletes of isScanned ? equalityDeletes : []) {
    const joined = await equalityJoin(deletes, needed.length, reading);
    antiJoins.push(joined);
    needed.push(...deletes.fields);
    deleted.push(sql`select live.number, live.position from ${rowsOf(files, needed, true)} live semi join ${joined}`);
  }
  const head =
    isScanned && options.head !== undefined
      ? sql` order by live.number, live.position limit ${options.head}`
      : undefined;
  const names = distinctNames(
    fields.map((field) => field.name),
    label,
    reading,
  );
  const named = withSqlNames(names.map((each) => ({ name: each })));
  const values = named.map((column, index) => sql`live.${fieldName(index)} as ${sqlName(column)}`);
  function fromFiles(some: readonly NumberedFile[]): Sql {
    const joins = some.length > 0 ? antiJoins : [];
    const live = joins.reduce(
      (rows, antiJoin) => sql`(select live.* from ${rows} live anti join ${antiJoin})`,
      rowsOf(some, needed, joins.length > 0 || head !== undefined),
    );
    return sql`(select ${join(values)} from ${live} live${head ?? sql``}) source`;
  }
  const from = fromFiles(files);

  const columns = (await columnsOf(channel, from, signal)).map((column, index) => ({
    ...column,
    ...at(named, index),
    nullable: at(fields, index).nullable,
  }));
  const rows = Math.min(options.head ?? Infinity, sum(files.map((file) => file.rows - (file.vector?.rows ?? 0))));
  const paths = files.map(({ path }) => path);
  const sizes = await Promise.all(files.map(async ({ place, path }) => place.bytes ?? (await stat(path)).size));
  const stored: Stored = {
    from,
    files: storedFiles(snapshot, files),
    isOneScan: antiJoins.length === 0 && bySchema(files).length === 1,
    withDeletes: deleted.length > 0 ? (ask) => withDeletes(stored.files, deleted, ask) : undefined,
    fromPaths: (given) =>
      fromFiles(files.flatMap((file, index) => (given[index] ? { ...file, path: given[index] } : []))),
  };
  return {
    from,
    columns,
    stored: isScanned && !head ? stored : undefined,
    keys: key?.length ? [{ columns: key, primary: true, enforced: false }] : [],
    seekable: isScanned && !head && antiJoins.length === 0 ? await seekableColumns(paths, rows, columns, reading) : [],
    estimatedRows: rows,
    exactRows: isCounted ? rows : undefined,
    file: { format, files: files.length, bytes: sum(sizes) },
  };
}
