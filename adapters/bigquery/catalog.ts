import type { TableField, TableMetadata } from "@google-cloud/bigquery";
import { tableOf, unenforcedKey } from "../catalog.js";
import type { Relation, Table, Unseen } from "../contract.js";
import { at, codeOf, DiffError } from "../errors.js";
import { findTable, matchName } from "../names.js";
import { name, type Sql, sql, userSql } from "../sql.js";
import { bigquery } from "./dialect.js";
import { dryRun, type Project, type Statistics } from "./jobs.js";
import { policyGaps, unlessRefused } from "./policies.js";
import { columnOf } from "./types.js";

// The catalog is read through the API and by dry runs, which are free, where INFORMATION_SCHEMA is billed.

const unlessMissing = <T>(request: Promise<T>) =>
  request.catch((error) => (codeOf(error) === "404" ? undefined : Promise.reject(error)));

function scopeOf({ settings, label }: Project, schema: readonly string[]) {
  const dataset = schema.at(-1) ?? settings.dataset;
  if (dataset) return { projectId: schema.at(-2) ?? settings.project, dataset };
  throw new DiffError("UNKNOWN_TABLE", {
    problem: `${label} has no default dataset.`,
    remedy: "Write the table as DATASET.TABLE, or the connection as bigquery://PROJECT/DATASET.",
  });
}

export async function listTables(project: Project, schema: readonly string[]): Promise<string[][]> {
  const { client } = project;
  const { projectId, dataset } = scopeOf(project, schema);
  async function tablesOf(id: string) {
    const [tables] = await client.dataset(id, { projectId }).getTables();
    return tables.map((table) => [projectId, id, table.id ?? ""]);
  }
  const exact = await unlessMissing(tablesOf(dataset));
  if (exact) return exact;
  const [datasets = []] = (await unlessMissing(client.getDatasets({ projectId }))) ?? [];
  const alike = matchName(dataset, datasets, ({ id }) => id ?? "")?.id;
  return alike ? tablesOf(alike) : [];
}

/** A name that is both a column and the table stands for the whole row, so such a table gets an alias. */
function sourceOf(relation: Sql, alias: string, fields: readonly TableField[]): Table {
  const columns = fields.map(columnOf);
  const isTaken = columns.some((column) => column.name.toLowerCase() === alias.toLowerCase());
  return tableOf(sql`${relation} ${name(isTaken ? "dd_source" : alias)}`, { columns });
}

/** A query whose result is in the cache would seem to read nothing. */
const inspect = (project: Project, relation: Sql, ending = sql``) =>
  dryRun(project, sql`select * from ${relation}${ending}`.render(bigquery), { useQueryCache: false });

const fieldsOf = (statistics: Statistics | undefined) => statistics?.query?.schema?.fields;

const staleGap = (view: string): Unseen => ({
  kind: "unreadable_column",
  detail: `This login cannot read all of ${view}, so its columns were taken from its stored schema, which may lack newer ones.`,
});

/** A view's stored schema is the one that it had when it was made. Its tables may have gained or changed columns since. */
async function currentFields(project: Project, view: Sql, statistics: Statistics | undefined) {
  // A table behind it may refuse a query that has no partition filter.
  return fieldsOf(statistics ?? (await unlessRefused(inspect(project, view, sql` where false limit 0`))));
}

async function describeTable(project: Project, typed: readonly string[]): Promise<Table> {
  const { projectId, dataset } = scopeOf(project, typed.slice(0, -1));
  async function metadataOf(path: readonly string[]): Promise<TableMetadata> {
    return (await project.client.dataset(at(path, 1), { projectId }).table(at(path, 2)).getMetadata())[0];
  }
  let path = [projectId, dataset, at(typed, -1)];
  // A name that no table can have is answered with 400.
  let metadata = await metadataOf(path).catch((error) =>
    /^40[04]$/.test(codeOf(error)) ? undefined : Promise.reject(error),
  );
  if (!metadata) {
    path = findTable(project.label, typed, await listTables(project, [projectId, dataset]), (found) => found);
    metadata = await metadataOf(path);
  }
  const title = path.join(".");
  const statistics = await unlessRefused(inspect(project, name(title)));
  const isView = metadata.type === "VIEW";
  const hasTablesBehind = isView || metadata.type === "MATERIALIZED_VIEW";
  const stored = metadata.schema?.fields ?? [];
  const fields = isView ? await currentFields(project, name(title), statistics) : stored;
  const table = hasTablesBehind ? undefined : { path, metadata };
  const gaps = await policyGaps(project.client, { title, statistics, table });
  const described = sourceOf(name(title), at(path, 2), fields ?? stored);
  // A mask may give NULL for a required column, which would drop its row from a checksum.
  const isMasked = gaps.some(({ kind }) => kind === "masking");
  return {
    ...described,
    columns: described.columns.map((column) => ({ ...column, nullable: column.nullable || isMasked })),
    path,
    keys: unenforcedKey(metadata.tableConstraints?.primaryKey?.columns ?? []),
    estimatedRows: Number(metadata.numRows) || undefined,
    gaps: fields ? gaps : [...gaps, staleGap(title)],
  };
}

export async function describe(project: Project, relation: Relation): Promise<Table> {
  if ("path" in relation) return describeTable(project, relation.path);
  const query = userSql(relation.query);
  const statistics = await inspect(project, query);
  const gaps = await policyGaps(project.client, { title: "the query", statistics });
  return { ...sourceOf(query, "source", fieldsOf(statistics) ?? []), gaps };
}
