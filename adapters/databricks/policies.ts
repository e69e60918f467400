import type { Ask } from "../batches.js";
import type { Row, Unseen } from "../contract.js";
import { maskingGap, POLICY_KINDS, policyGap, rowPolicyGap, unknownPolicyGap, unlessRefused } from "../policies.js";
import { type Sql, sql } from "../sql.js";

/**
 * A plan has a SecureView wherever a mask or a row filter applies to the login, by a tag and behind a view too. A
 * dedicated cluster sends such reads elsewhere, and a dynamic view asks who the login is.
 */
const GUARDED = /SecureView|RemoteSparkConnectScan|\b(is_?(account_?group_?)?member|current_user|session_user)\(/i;

/** The policies that are set on a table itself, from the lines of DESCRIBE TABLE EXTENDED that follow its columns. */
function declared(source: string, facts: readonly Row[]): Unseen[] {
  const start = facts.findIndex(([topic]) => topic === "# Column Masks");
  const section = start < 0 ? [] : facts.slice(start + 1);
  const end = section.findIndex(([, mask]) => !mask);
  const masked = (end < 0 ? section : section.slice(0, end)).map(([column]) => String(column));
  return [
    ...(start < 0 ? [] : [maskingGap(source, masked)]),
    ...(facts.some(([topic]) => topic === "Row Filter") ? [rowPolicyGap(source)] : []),
  ];
}

export async function policyGaps(ask: Ask, from: Sql, source: string, facts: readonly Row[] = []): Promise<Unseen[]> {
  const known = declared(source, facts);
  const others = POLICY_KINDS.filter((kind) => !known.some((gap) => gap.kind === kind));
  const plan = (await unlessRefused(ask(sql`explain extended select * from ${from}`)))?.join("\n") ?? "";
  if (GUARDED.test(plan)) {
    // The plan does not say which of the two it is.
    const finding = `A column mask, row filter or dynamic view guards ${source}`;
    return [...known, ...others.map((kind) => policyGap(kind, finding))];
  }
  // A failure to plan comes as text.
  if (plan.includes("== Physical Plan ==") && !/^[\w.]+(Exception|Error)\b/m.test(plan)) return known;
  return [...known, ...others.map((kind) => unknownPolicyGap(kind, source, "Use a login that may EXPLAIN it."))];
}
