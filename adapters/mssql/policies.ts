import type { Ask } from "../batches.js";
import type { Unseen } from "../contract.js";
import { at } from "../errors.js";
import { gapsBehind, type Inspection, rowPolicyGap, unknownPolicyGap, unlessRefused } from "../policies.js";
import { referencesIn } from "../references.js";
import { name, type Sql, sql, text } from "../sql.js";
import { tokenize } from "../tokens.js";
import { mssql } from "./dialect.js";

/** A server, database, schema and name, less those that were left out. The schema may be empty. */
type Path = readonly string[];

const unknown = (source: string, remedy: string) => ({ gaps: [unknownPolicyGap("row_security", source, remedy)] });

function readBy(code: string, database: string): Path[] {
  const references = referencesIn(tokenize(code, { hasBracketedNames: true }), ({ value }) => value);
  return references.flatMap(({ path }) =>
    path.length === 0 ? [] : [path.length > 2 ? path : [database, path.at(-2) ?? "", at(path, -1)]],
  );
}

/** Views and table functions, which have a definition. */
const MODULES = ["V", "IF", "TF"];

const REMOTE = /^open(query|rowset|datasource)$/i;

/** With no schema, a name may be a built-in function, a variable or a recursive WITH query. */
const MAY_BE_UNLISTED = /^(sys|information_schema)?$/i;

async function inspect(ask: Ask, path: Path): Promise<Inspection<Path>> {
  if (path.length > 3) return unknown(path.join("."), "Connect to that server itself.");
  const [database, schema, object] = [at(path, 0), at(path, 1), at(path, 2)];
  if (REMOTE.test(object)) return unknown(`what ${object} reads`, "Connect to that source itself.");
  // Without this permission, the catalog leaves policies out in silence.
  const permission = sql`select has_perms_by_name(${text(name(database).render(mssql))}, 'DATABASE', 'VIEW DEFINITION')`;
  const system = name(database, "sys");
  const objects = sql`select s.name, o.name, rtrim(o.type), m.definition, y.base_object_name,
      (select count(*) from ${system}.security_predicates p
        join ${system}.security_policies q on q.object_id = p.object_id
        where p.target_object_id = o.object_id and p.predicate_type = 0 and q.is_enabled = 1)
    from ${system}.objects o join ${system}.schemas s on s.schema_id = o.schema_id
    left join ${system}.sql_modules m on m.object_id = o.object_id
    left join ${system}.synonyms y on y.object_id = o.object_id
    where o.name = ${text(object)}${schema ? sql` and s.name = ${text(schema)}` : sql``}`;
  const found = (await ask(permission))[0]?.[0] === "1" && (await unlessRefused(ask(objects)));
  if (!found) return unknown(`tables in ${database}`, "Grant it VIEW DEFINITION on that database.");
  if (found.length === 0 && !MAY_BE_UNLISTED.test(schema))
    return unknown(path.join("."), "Grant it VIEW DEFINITION on that object.");
  const gaps: Unseen[] = [];
  const reads: Path[] = [];
  for (const [owner, own, type, definition, target, filters] of found) {
    const title = [database, owner, own].join(".");
    if (filters !== "0") gaps.push(rowPolicyGap(title));
    if (target) reads.push(...readBy(`select * from ${target}`, database));
    if (!MODULES.includes(String(type))) continue;
    if (definition) reads.push(...readBy(definition, database));
    else gaps.push(...unknown(`what ${title} reads`, "Its definition is encrypted; compare its tables.").gaps);
  }
  return { gaps, reads };
}

export const tablePolicies = (ask: Ask, path: Path): Promise<Unseen[]> =>
  gapsBehind([path], (next) => inspect(ask, next));

export async function queryPolicies(ask: Ask, query: Sql): Promise<Unseen[]> {
  const code = query.render(mssql);
  if (readBy(code, "").length === 0) return [];
  const database = String((await ask(sql`select db_name()`))[0]?.[0]);
  return gapsBehind(readBy(code, database), (next) => inspect(ask, next));
}
