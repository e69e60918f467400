import type { BigQuery, TableField, TableMetadata } from "@google-cloud/bigquery";
import type { Unseen } from "../contract.js";
import { codeOf } from "../errors.js";
import { listNames } from "../names.js";
import { maskingGap, POLICY_KINDS, policyGap, rowPolicyGap, unknownPolicyGap } from "../policies.js";
import { isTransient } from "./failures.js";
import type { Statistics } from "./jobs.js";

/** A dry run lists no more tables than this. */
const MOST_REFERENCED = 50;

export const unlessRefused = <T>(request: Promise<T>): Promise<T | undefined> =>
  request.catch((error) =>
    /^40[034]$/.test(codeOf(error)) && !isTransient(error) ? undefined : Promise.reject(error),
  );

const isTagged = ({ policyTags, dataPolicies, fields = [] }: TableField): boolean =>
  Boolean(policyTags?.names?.length || dataPolicies?.length) || fields.some(isTagged);

function maskingOf(title: string, metadata: TableMetadata | undefined): Unseen[] {
  if (!metadata) return [unknownPolicyGap("masking", title, "Grant it BigQuery Metadata Viewer on that table.")];
  const tagged = (metadata.schema?.fields ?? []).filter(isTagged).map(({ name }) => String(name));
  if (tagged.length === 0) return [];
  return [policyGap("masking", `A policy tag or data policy may mask ${listNames(tagged)} of ${title}`)];
}

/** The SDK has no method for this call. */
const rowPolicies = (client: BigQuery, [project, dataset, table]: readonly string[]) =>
  new Promise<unknown[]>((resolve, reject) => {
    const path = ["projects", project, "datasets", dataset, "tables", table, "rowAccessPolicies"];
    const uri = [client.baseUrl, ...path.map((part) => encodeURIComponent(part ?? ""))].join("/");
    client.request({ uri }, (error, body) => (error ? reject(error) : resolve(body.rowAccessPolicies ?? [])));
  });

async function filteringOf(client: BigQuery, path: readonly string[]): Promise<Unseen[]> {
  const policies = await unlessRefused(rowPolicies(client, path));
  if (policies) return policies.length > 0 ? [rowPolicyGap(path.join("."))] : [];
  return [unknownPolicyGap("row_security", path.join("."), "Grant it bigquery.rowAccessPolicies.list on that table.")];
}

export interface Inspected {
  readonly title: string;
  /** Of a dry run that reads all of it, unless that was refused. */
  readonly statistics: Statistics | undefined;
  /** If it is a table, and so has nothing behind it. */
  readonly table?: { readonly path: readonly string[]; readonly metadata: TableMetadata };
}

export async function policyGaps(client: BigQuery, { title, statistics, table }: Inspected): Promise<Unseen[]> {
  const referenced = statistics?.query?.referencedTables ?? [];
  const paths = table ? [table.path] : referenced.map((one) => [one.projectId, one.datasetId, one.tableId].map(String));
  // Few logins may list row policies. But BigQuery hides the size of any query that meets one.
  const isSized = Number(statistics?.totalBytesProcessed) > 0;
  async function gapsOf(path: readonly string[]) {
    const [projectId, dataset = "", id = ""] = path;
    const metadata =
      table?.metadata ?? (await unlessRefused(client.dataset(dataset, { projectId }).table(id).getMetadata()))?.[0];
    const canBeFiltered = !isSized && metadata?.type !== "VIEW";
    return [...maskingOf(path.join("."), metadata), ...(canBeFiltered ? await filteringOf(client, path) : [])];
  }
  const gaps = (await Promise.all(paths.map(gapsOf))).flat();
  const lacks = (kind: string) => !gaps.some((gap) => gap.kind === kind);
  if (statistics?.dataMaskingStatistics?.dataMaskingApplied && lacks("masking")) gaps.push(maskingGap(title));
  if (statistics?.rowLevelSecurityStatistics?.rowLevelSecurityApplied && lacks("row_security"))
    gaps.push(rowPolicyGap(title));
  if (table || (statistics && referenced.length < MOST_REFERENCED)) return gaps;
  const remedy = "BigQuery did not list all the tables behind it; compare those.";
  return [...gaps, ...POLICY_KINDS.filter(lacks).map((kind) => unknownPolicyGap(kind, title, remedy))];
}
