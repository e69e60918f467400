import { columnsOf } from "../../duckdb/catalog.js";
import { at } from "../../errors.js";
import { type Sql, sql } from "../../sql.js";
import { cell, distinctNames, type Piece, pathList, type Reader, type Shape } from "../piece.js";
import type { Reading } from "../reading.js";
import { withDurations } from "./durations.js";
import { asStored, project } from "./project.js";
import { bySchema, describeParquet, isWideDecimal, leavesOf, type ParquetFile, parquetScan } from "./schema.js";
import { snapshotsAmong } from "./snapshot.js";

async function shapeOf({ label, path, fields: stored }: ParquetFile, reading: Reading): Promise<Shape> {
  const names = distinctNames(
    stored.map(({ name }) => name),
    label,
    reading,
  );
  const scan = (paths: Sql) => parquetScan(paths, stored.length);
  const fields = [];
  for (const [index, field] of stored.entries()) {
    const isDecoded = leavesOf(field).some(({ decode }) => decode);
    const value = isDecoded ? project(cell(index), field, asStored(field).type) : cell(index);
    const described = () =>
      columnsOf(reading.channel, sql`(select ${value} from ${scan(pathList([path]))})`, reading.signal);
    const { type } = isDecoded && field.type.parts ? at(await described(), 0) : field;
    fields.push({ name: at(names, index), type, nullable: field.nullable, value });
  }
  return { scan, fields };
}

export const readParquet: Reader = async (files, reading) => {
  const described = await withDurations(await describeParquet(files, reading), reading);
  const pieces = new Map<ParquetFile, Piece>();
  for (const [file, snapshot] of await snapshotsAmong(described, reading))
    pieces.set(file, { path: file.path, rows: file.rows, chunks: file.chunks, ...snapshot });
  for (const alike of bySchema(described.filter((file) => !pieces.has(file)))) {
    const mayLoseDigits = at(alike, 0)
      .fields.flatMap(leavesOf)
      .some((leaf) => leaf.physical === "INT96" || leaf.isFineUtcTime || isWideDecimal(leaf));
    const exact = mayLoseDigits ? await (await import("./exact.js")).exactCopies(alike, reading) : alike;
    const shape = await shapeOf(at(exact, 0), reading);
    for (const [index, { path, rows, chunks }] of exact.entries())
      pieces.set(at(alike, index), { path, shape, rows, chunks });
  }
  return described.map((file) => pieces.get(file));
};
