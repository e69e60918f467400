import type { Table } from "../../../adapters/contract.js";
import { looseName } from "../../model/names.js";
import type { Pairing } from "../../source/columns.js";
import type { ColumnNamer } from "./expression.js";

/** The tables that a side is made of. */
export const membersOf = (table: Table): readonly Table[] => table.shards ?? [table];

/** Of these names, the one that a catalog's text means. A shard may spell a column otherwise than its union does. */
export const meantBy = (written: string, names: readonly string[]): string | undefined =>
  names.find((name) => name === written) ??
  names.find((name) => name.toLowerCase() === written.toLowerCase()) ??
  names.find((name) => looseName(name) === looseName(written));

/** Gives the columns of one side the names of their pairings. `unpaired` are its columns that are in none. */
export function columnNamer(pairings: readonly Pairing[], side: number, unpaired: readonly string[] = []): ColumnNamer {
  const paired = pairings.flatMap(({ name, columns }) => (columns[side] ? [[columns[side].name, name] as const] : []));
  const names = new Map([...unpaired.map((name) => [name, name] as const), ...paired]);
  return (written) => names.get(written) ?? names.get(meantBy(written, [...names.keys()]) ?? "");
}
