import { join } from "node:path";
import type { Product } from "../ways.js";
import { doubleQuoted, type Store } from "./store.js";

/** For each database, the snapshots that the product takes of its tables. */
export const snapshotStores = (product: Product, stores: readonly Store[]): Store[] =>
  stores
    .filter(({ name }) => ["duckdb", "postgresql", "mysql"].includes(name))
    .map(({ name, formOf, holds, hasIndexes, declaresTypes, write }) => ({
      ...{ name: `${name} snapshot`, weight: 2, quote: doubleQuoted, formOf, holds, hasIndexes, declaresTypes },
      async write(table, folder, random) {
        const path = join(folder, "table.parquet");
        await product.snapshot({ source: await write(table, folder, random), out: path });
        return { path };
      },
    }));
