import type { FieldDef } from "pg";
import type { Relation, Table, Unseen } from "../contract.js";
import { DiffError, hasCode } from "../errors.js";
import { maskingGap, rowPolicyGap, unknownPolicyGap, unlessRefused } from "../policies.js";
import { sql } from "../sql.js";
import type { Server } from "../transactions.js";
import { KEEP_CASE, USUAL_CASE } from "./letter-case.js";

// The views of policies show nothing to a login that may only read. But Redshift refuses any query that a policy applies
// to, behind views too, while a setting for letter case differs from its default, and its message names the kind.

const refusalIn = (error: unknown) =>
  hasCode(error, "QUERY_FAILED") ? /\b(RLS|DDM) protected relation/.exec(error.problem)?.[1] : undefined;

/** Starts an ordinary transaction. */
export const USUAL_SETTINGS = `${USUAL_CASE} reset enable_case_sensitive_super_attribute;`;

/** Starts one in which a policy shows itself. */
export const probingSettings = (superAttributeDefault: string): string =>
  `${KEEP_CASE} set enable_case_sensitive_super_attribute to ${!/^(on|true)$/i.test(superAttributeDefault)};`;

async function describeWith(server: Server<FieldDef>, prelude: string, relation: Relation, signal: AbortSignal) {
  const { session } = server.begin(prelude);
  try {
    const table = await session.describe(relation, signal);
    const explaining = session.rows(sql`explain select * from ${table.from}`, signal);
    const plan = await explaining.catch((error) =>
      refusalIn(error) ? Promise.reject(error) : unlessRefused(explaining),
    );
    // Lake Formation's filters show in the plan alone.
    return { table, isFiltered: plan && /\b(RLS|LF) SecureScan/.test(plan.join("\n")) };
  } finally {
    await session.close();
  }
}

/** Both columns would be read by one name. */
function refuseAlikeNames({ columns }: Table, source: string): void {
  if (new Set(columns.map(({ name }) => name.toLowerCase())).size === columns.length) return;
  throw new DiffError("UNSUPPORTED", {
    problem: `A policy applies to ${source}, so Redshift cannot tell apart its columns that differ only in letter case.`,
    remedy: "Compare a query that gives them other names.",
  });
}

/** A table with its gaps. A refusal ends a transaction, so this has transactions of its own. */
export async function describeWithPolicies(
  server: Server<FieldDef>,
  probing: string,
  relation: Relation,
  signal: AbortSignal,
): Promise<Table> {
  let refusal: string | undefined;
  const { table, isFiltered } = await describeWith(server, probing, relation, signal).catch((error) => {
    refusal = refusalIn(error);
    if (!refusal) throw error;
    return describeWith(server, USUAL_SETTINGS, relation, signal);
  });
  const source = table.path?.join(".") ?? "the query";
  if (refusal) refuseAlikeNames(table, source);
  const gaps: Unseen[] = [];
  if (refusal === "DDM") gaps.push(maskingGap(source));
  if (refusal === "RLS") gaps.push(unknownPolicyGap("masking", source, "Redshift names only its row policy."));
  if (refusal === "RLS" || isFiltered) gaps.push(rowPolicyGap(source));
  else if (isFiltered === undefined)
    gaps.push(unknownPolicyGap("row_security", source, "Use a login that may EXPLAIN it."));
  return { ...table, gaps };
}
