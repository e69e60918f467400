import { columnsFrom, defineCatalog, unenforcedKey } from "../catalog.js";
import { at, hasCode } from "../errors.js";
import { name, sql } from "../sql.js";
import { policyGaps } from "./policies.js";
import { columnType } from "./types.js";

// SHOW and DESCRIBE work in every catalog. Only Unity Catalog has an information_schema.
export const catalog = defineCatalog({
  pathLength: 3,
  async tables({ ask }, given) {
    const current = at(await ask(sql`select current_catalog() as a, current_database() as b`), 0).map(String);
    const schema = [given.at(-2) ?? at(current, 0), given.at(-1) ?? at(current, 1)].map((part) => part.toLowerCase());
    const tables = await ask(sql`show tables in ${name(...schema)}`).catch((error) =>
      hasCode(error, "QUERY_FAILED") && error.problem.includes("SCHEMA_NOT_FOUND") ? [] : Promise.reject(error),
    );
    return tables.map(([, table]) => [...schema, String(table)]);
  },
  describeQuery: async ({ ask }, from) => ({
    columns: columnsFrom(await ask(sql`describe query select * from ${from}`), columnType),
    gaps: await policyGaps(ask, from, "the query"),
  }),
  async describeTable({ ask }, { from, path }) {
    // The columns come first. Headings, which have no type, start the sections on partitions, storage and constraints.
    const lines = await ask(sql`describe table extended ${from}`);
    const end = lines.findIndex(([, native]) => !native);
    const columns = columnsFrom(end < 0 ? lines : lines.slice(0, end), columnType);
    const facts = lines.slice(columns.length);
    const declared = facts.map(([, fact]) => /^PRIMARY KEY \((.*?)\)/.exec(fact ?? "")?.[1]).find(Boolean);
    const key = declared?.split(",").map((part) => part.replace(/^\s*`?|`?( TIMESERIES)?$/g, "")) ?? [];
    const statistics = facts.find(([topic]) => topic === "Statistics")?.[1];
    return {
      columns,
      keys: key.every((part) => columns.some((column) => column.name === part)) ? unenforcedKey(key) : [],
      estimatedRows: Number(/(\d+) rows/.exec(statistics ?? "")?.[1]) || undefined,
      gaps: await policyGaps(ask, from, path.join("."), facts),
    };
  },
});
