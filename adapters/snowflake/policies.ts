import type { Ask } from "../batches.js";
import type { ScopedReader } from "../catalog.js";
import type { Unseen } from "../contract.js";
import { at } from "../errors.js";
import { listNames } from "../names.js";
import {
  gapsBehind,
  type Inspection,
  maskingGap,
  POLICY_KINDS,
  policyGap,
  rowPolicyGap,
  unknownPolicyGap,
  unlessRefused,
} from "../policies.js";
import { referencesIn } from "../references.js";
import { join, name, type Sql, sql, text } from "../sql.js";
import { firstList, hasWords, type Token, tokenize } from "../tokens.js";
import { snowflake } from "./dialect.js";

// POLICY_REFERENCES shows nothing to a role that may only read. GET_DDL shows any role that there is a policy, if not its name.

type Path = readonly string[];

/** Table functions that read only their arguments. */
const COMPUTED = ["FLATTEN", "GENERATOR", "SPLIT_TO_TABLE", "STRTOK_SPLIT_TO_TABLE"];

const NAME_TEXT_OR_COMMENT = /("(?:[^"]|"")*")|('(?:[^'\\]|\\.|'')*'|\$\$.*?\$\$)|(?:--|\/\/)[^\n]*|\/\*.*?\*\//gs;

const tokensOf = (code: string) =>
  tokenize(code.replace(NAME_TEXT_OR_COMMENT, (_, quoted, literal) => quoted ?? (literal ? "''" : " ")));

const stored = ({ kind, value }: Token) => (kind === "name" ? value : value.toUpperCase());

const unknown = (source: string, remedy: string) => POLICY_KINDS.map((kind) => unknownPolicyGap(kind, source, remedy));

/** What a query reads, by full names. */
function readBy(tokens: readonly Token[], title: string, [database = "", schema = ""]: Path): Inspection<Path> {
  const references = referencesIn(tokens, stored).filter(({ path }) => !COMPUTED.includes(path.join(".")));
  const named = references.filter(({ path, isCall }) => path.length > 0 && !isCall);
  return {
    gaps: named.length < references.length ? unknown(`a function or stage in ${title}`, "Compare its tables.") : [],
    reads: named.map(({ path }) => [path.at(-3) ?? database, (path.at(-2) ?? schema) || "PUBLIC", at(path, -1)]),
  };
}

/** Whether POLICY_REFERENCES lists every masking policy for this role. */
async function seesAllMasks(ask: Ask): Promise<boolean> {
  const grants = (await unlessRefused(ask(sql`show grants on account`))) ?? [];
  // The privilege is second in a row, and the role sixth.
  const roles = grants.filter((row) => row[1] === "APPLY MASKING POLICY").map((row) => text(String(row[5])));
  if (roles.length === 0) return false;
  const isActive = roles.map((role) => sql`case when is_role_in_session(${role}) then 1 else 0 end`);
  return at(await ask(sql`select ${join(isActive)}`), 0).includes("1");
}

/** A tag, which a column may inherit from its table, schema or database, can bring a policy that the DDL does not show. */
async function maskingByTags(ask: Ask, path: Path, whole: Sql, declaresTags: boolean): Promise<Unseen[]> {
  const title = path.join(".");
  const columnsIn = async (column: Sql, call: Sql, filter = sql``) => {
    const query = sql`select distinct ${column} from table(${name(at(path, 0))}.information_schema.${call})${filter}`;
    return (await unlessRefused(ask(query)))?.map((row) => String(row[0])).sort();
  };
  const tagged = await columnsIn(sql`column_name`, sql`tag_references_all_columns(${whole}, 'table')`);
  if (tagged?.length === 0 && !declaresTags) return [];
  const references = (domain: string) =>
    columnsIn(
      sql`ref_column_name`,
      sql`policy_references(ref_entity_name => ${whole}, ref_entity_domain => ${text(domain)})`,
      sql` where policy_kind = 'MASKING_POLICY'`,
    );
  const masked = (await seesAllMasks(ask)) ? ((await references("table")) ?? (await references("view"))) : undefined;
  if (masked) return masked.length > 0 ? [maskingGap(title, masked)] : [];
  const remedy = "A role with APPLY MASKING POLICY on the account can tell.";
  if (!tagged?.length) return [unknownPolicyGap("masking", title, remedy)];
  return [policyGap("masking", `The tags on ${listNames(tagged)} of ${title} may bring a masking policy`, remedy)];
}

async function inspect(ask: Ask, path: Path): Promise<Inspection<Path>> {
  const title = path.join(".");
  const whole = text(name(...path).render(snowflake));
  const definition = (await unlessRefused(ask(sql`select get_ddl('table', ${whole})`)))?.[0]?.[0];
  if (!definition) return { gaps: unknown(title, "Use a role that may read its definition with GET_DDL.") };
  const tokens = tokensOf(definition);
  // The columns are in the first brackets, unless a clustering key comes before them.
  const columns = tokens.flatMap((token) => firstList([token]));
  const masked = columns.filter((column) => hasWords(column, "masking policy")).map((column) => stored(at(column, 0)));
  const declaresTags = [tokens, ...columns].some((part) => hasWords(part, "with tag"));
  // A dynamic table's query is not run when it is read.
  const isView = hasWords(tokens.slice(0, 8), "view");
  const behind = isView ? readBy(tokens, title, path) : { gaps: [] };
  const masking = masked.length > 0 ? [maskingGap(title, masked.sort())] : [];
  const filtering = hasWords(tokens, "row access policy") ? [rowPolicyGap(title)] : [];
  const byTags = await maskingByTags(ask, path, whole, declaresTags);
  return { ...behind, gaps: [...masking, ...byTags, ...filtering, ...behind.gaps] };
}

export const tablePolicies = ({ ask }: ScopedReader, path: Path): Promise<Unseen[]> =>
  gapsBehind([path], (next) => inspect(ask, next));

export async function queryPolicies({ ask, database = "", schema = "" }: ScopedReader, query: Sql): Promise<Unseen[]> {
  const { gaps, reads = [] } = readBy(tokensOf(query.render(snowflake)), "the query", [database, schema]);
  return [...gaps, ...(await gapsBehind(reads, (next) => inspect(ask, next)))];
}
