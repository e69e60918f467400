import type { Ask } from "../batches.js";
import type { ScopedReader } from "../catalog.js";
import type { Row, Unseen } from "../contract.js";
import { at } from "../errors.js";
import { listNames } from "../names.js";
import {
  gapsBehind,
  type Inspection,
  maskingGap,
  POLICY_KINDS,
  type PolicyKind,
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

/** What a tag can bring. A projection policy may make a column NULL, and an aggregation policy the figures of small groups. */
const BY_TAGS: Record<PolicyKind, { policies: string[]; noun: string }> = {
  masking: { policies: ["MASKING POLICY", "PROJECTION POLICY", "AGGREGATION POLICY"], noun: "a masking policy" },
  row_security: { policies: ["ROW ACCESS POLICY"], noun: "a row access policy" },
};

const privilegesFor = (kind: PolicyKind) => BY_TAGS[kind].policies.map((policy) => `APPLY ${policy}`);

/** The kinds of which POLICY_REFERENCES lists every policy for this role. */
async function visibleKinds(ask: Ask): Promise<PolicyKind[]> {
  const wanted = POLICY_KINDS.flatMap(privilegesFor);
  // The privilege is second in a row, and the role sixth.
  const all = (await unlessRefused(ask(sql`show grants on account`))) ?? [];
  const grants = all.filter((row) => wanted.includes(String(row[1])));
  if (grants.length === 0) return [];
  const tests = grants.map((row) => sql`case when is_role_in_session(${text(String(row[5]))}) then 1 else 0 end`);
  const isActive = at(await ask(sql`select ${join(tests)}`), 0);
  const held = grants.filter((_, index) => isActive[index] === "1").map((row) => row[1]);
  return POLICY_KINDS.filter((kind) => privilegesFor(kind).every((privilege) => held.includes(privilege)));
}

/** A tag, which a column may inherit from its table, schema or database, can bring a policy that the DDL does not show. */
async function gapsByTags(ask: Ask, path: Path, whole: Sql, declaresTags: boolean): Promise<Unseen[]> {
  const title = path.join(".");
  const lookUp = (columns: Sql, call: Sql) =>
    unlessRefused(ask(sql`select distinct ${columns} from table(${name(at(path, 0))}.information_schema.${call})`));
  const namesIn = (rows: readonly Row[]) => [...new Set(rows.flatMap(([column]) => column ?? []))].sort();
  const tagged = await lookUp(sql`column_name`, sql`tag_references_all_columns(${whole}, 'table')`);
  if (tagged?.length === 0 && !declaresTags) return [];
  const referencesOf = (domain: string) =>
    lookUp(
      sql`ref_column_name, policy_kind`,
      sql`policy_references(ref_entity_name => ${whole}, ref_entity_domain => ${text(domain)})`,
    );
  const visible = await visibleKinds(ask);
  const references = visible.length > 0 ? ((await referencesOf("table")) ?? (await referencesOf("view"))) : undefined;
  return POLICY_KINDS.flatMap((kind) => {
    const { policies, noun } = BY_TAGS[kind];
    const found = references?.filter((row) => policies.includes(String(row[1]).replaceAll("_", " ")));
    if (found?.length) return kind === "masking" ? maskingGap(title, namesIn(found)) : rowPolicyGap(title);
    if (found && visible.includes(kind)) return [];
    const remedy = `A role with ${listNames(privilegesFor(kind))} on the account can tell.`;
    if (!tagged?.length) return unknownPolicyGap(kind, title, remedy);
    return policyGap(kind, `The tags on ${listNames(namesIn(tagged))} of ${title} may bring ${noun}`, remedy);
  });
}

const hasAny = (tokens: readonly Token[], ...phrases: string[]) => phrases.some((words) => hasWords(tokens, words));

async function inspect(ask: Ask, path: Path): Promise<Inspection<Path>> {
  const title = path.join(".");
  const whole = text(name(...path).render(snowflake));
  const definition = (await unlessRefused(ask(sql`select get_ddl('table', ${whole})`)))?.[0]?.[0];
  if (!definition) return { gaps: unknown(title, "Use a role that may read its definition with GET_DDL.") };
  const tokens = tokensOf(definition);
  // The columns are in the first brackets, unless a clustering key comes before them.
  const columns = tokens.flatMap((token) => firstList([token]));
  const masked = columns
    .filter((column) => hasAny(column, "masking policy", "projection policy"))
    .map((column) => stored(at(column, 0)));
  const declaresTags = [tokens, ...columns].some((part) => hasWords(part, "with tag"));
  // A dynamic table's query is not run when it is read.
  const isView = hasWords(tokens.slice(0, 8), "view");
  const behind = isView ? readBy(tokens, title, path) : { gaps: [] };
  // A privacy policy adds noise to counts and sums.
  const isBlurred = hasAny(tokens, "aggregation policy", "privacy policy");
  const masking = masked.length > 0 || isBlurred ? [maskingGap(title, masked.sort())] : [];
  const filtering = hasWords(tokens, "row access policy") ? [rowPolicyGap(title)] : [];
  const byTags = await gapsByTags(ask, path, whole, declaresTags);
  return { ...behind, gaps: [...masking, ...byTags, ...filtering, ...behind.gaps] };
}

export const tablePolicies = ({ ask }: ScopedReader, path: Path): Promise<Unseen[]> =>
  gapsBehind([path], (next) => inspect(ask, next));

export async function queryPolicies({ ask, database = "", schema = "" }: ScopedReader, query: Sql): Promise<Unseen[]> {
  const { gaps, reads = [] } = readBy(tokensOf(query.render(snowflake)), "the query", [database, schema]);
  return [...gaps, ...(await gapsBehind(reads, (next) => inspect(ask, next)))];
}
