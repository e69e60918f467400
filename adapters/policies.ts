import type { Unseen } from "./contract.js";
import { hasCode } from "./errors.js";
import { listNames } from "./names.js";

// The gaps that masking and row policies leave. A policy that could not be looked up leaves the same gap as one that is there.

export type PolicyKind = "masking" | "row_security";

export const POLICY_KINDS: readonly PolicyKind[] = ["masking", "row_security"];

const EFFECTS: Record<PolicyKind, string> = {
  masking: "values that differ may look alike to this login",
  row_security: "only rows that this login may see were compared",
};

/** `finding` is a clause, and `remedy` a sentence. */
export const policyGap = (kind: PolicyKind, finding: string, remedy?: string): Unseen => ({
  kind,
  detail: `${finding}: ${EFFECTS[kind]}.${remedy ? ` ${remedy}` : ""}`,
});

export const maskingGap = (source: string, columns: readonly string[] = []): Unseen =>
  policyGap("masking", `Masking applies to ${columns.length > 0 ? `${listNames(columns)} of ` : ""}${source}`);

export const rowPolicyGap = (source: string): Unseen =>
  policyGap("row_security", `Row-level security applies to ${source}`);

export const unknownPolicyGap = (kind: PolicyKind, source: string, remedy: string): Unseen => ({
  kind,
  detail: `This login cannot tell whether ${kind === "masking" ? "masking" : "row-level security"} applies to ${source}. ${remedy}`,
});

/** Nothing, if the server refuses a look-up. A lost connection is still an error. */
export const unlessRefused = <T>(lookUp: Promise<T>): Promise<T | undefined> =>
  lookUp.catch((error) => (hasCode(error, "QUERY_FAILED", "ACCESS_DENIED") ? undefined : Promise.reject(error)));

export interface Inspection<Relation> {
  readonly gaps: readonly Unseen[];
  /** What it reads, if it is a view. */
  readonly reads?: readonly Relation[];
}

/** The gaps of some relations and of all that lie behind them. Each is inspected once. */
export async function gapsBehind<Relation>(
  relations: readonly Relation[],
  inspect: (relation: Relation) => Promise<Inspection<Relation>>,
): Promise<Unseen[]> {
  const waiting = new Map(relations.map((relation) => [JSON.stringify(relation), relation]));
  const found = new Map<string, Unseen>();
  for (const relation of waiting.values()) {
    const { gaps, reads = [] } = await inspect(relation);
    for (const gap of gaps) found.set(gap.detail, gap);
    for (const next of reads) waiting.set(JSON.stringify(next), next);
  }
  return [...found.values()];
}
