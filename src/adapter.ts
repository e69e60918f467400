// The entry point "datadiff/adapter": what it takes to add an engine. `docs/adapters.md` is the guide.
import { parseRunOptions } from "../conf/request.js";
import { type DatabaseSettings, parseUri } from "../conf/uri.js";
import type { Diagnosis } from "./model/diagnosis.js";
import { withRuntime } from "./runtime/runtime.js";

export { type Ask, type BatchDriver, batchReader, type Running, textRow } from "../adapters/batches.js";
export { type CatalogDefinition, columnsFrom, defineCatalog, sessionOver } from "../adapters/catalog.js";
export type * from "../adapters/contract.js";
export { SQL_TYPES, type TypeTable, typeReader } from "../adapters/declaration.js";
export { connectDedicated, type DedicatedServer } from "../adapters/dedicated.js";
export {
  byKind,
  type Dialect,
  type DialectDefinition,
  defineDialect,
  doubling,
  standard,
  trimFraction,
} from "../adapters/dialect.js";
export { DiffError, engineError } from "../adapters/errors.js";
export { keysFrom } from "../adapters/keys.js";
export type { Column, ColumnType, Kind } from "../adapters/kinds.js";
export { findTable } from "../adapters/names.js";
export { type Nesting, nestedJson } from "../adapters/nested.js";
export { listAdapters, registerAdapter } from "../adapters/registry.js";
export { readSettings } from "../adapters/settings.js";
export { join, keyword, name, type Sql, sql, text, userSql } from "../adapters/sql.js";
export type * from "../adapters/structure.js";
export type { Diagnosis };

/** What `datadiff doctor` checks, for a connection of any registered engine. It only reads. */
export async function doctor(database: string | DatabaseSettings): Promise<Diagnosis> {
  const { diagnose } = await import("./workflows/doctor/doctor.js");
  const settings = typeof database === "string" ? parseUri(database) : database;
  return withRuntime(parseRunOptions({}), {}, (runtime) => diagnose(runtime, settings));
}
