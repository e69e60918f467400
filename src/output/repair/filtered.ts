import type { Row } from "../../../adapters/contract.js";
import { at } from "../../../adapters/errors.js";
import { allOf, sql } from "../../../adapters/sql.js";
import { numbered } from "../../diff/fetch.js";
import { canList, isListed } from "../../diff/live/key-filter.js";
import type { Outcome } from "../../diff/outcome.js";
import type { Plan } from "../../diff/plan/plan.js";
import { columnText } from "../../diff/plan/spelling.js";
import { applySteps, canonicalSteps } from "../../model/values/codec.js";
import { keyOf } from "./cells.js";
import { cannotRepair } from "./refusal.js";

const LISTED_AT_ONCE = 5000;

/** One of these keys of the other side that this side has too. */
async function sharedKey(plan: Plan, place: number, keys: readonly Row[]): Promise<Row | undefined> {
  const side = at(plan.sides, place);
  const steps = [0, 1].map((one) => plan.key.map((column) => canonicalSteps(column, one)));
  const idOf = (key: Row, one: number) =>
    JSON.stringify(at(steps, one).map((own, index) => applySteps(own, key[index] ?? null)));
  const valuesAt = (some: readonly Row[], index: number) => [...new Set(some.map((key) => key[index] ?? null))];
  const listable = [...plan.key.entries()].filter(([index, column]) => canList(column, valuesAt(keys, index)));
  const cells = numbered(plan.key.map((column) => columnText(plan, column, place)));
  const size = listable.length > 0 ? LISTED_AT_ONCE : keys.length;
  for (let start = 0; start < keys.length; start += size) {
    const some = keys.slice(start, start + size);
    const lists = listable.map(([index, column]) => isListed(plan, column, place, valuesAt(some, index)));
    const held = await side.link.rows(
      sql`select ${cells} from ${side.unfiltered ?? side.table.from}${lists.length > 0 ? sql` where ${allOf(lists)}` : sql``}`,
    );
    const ids = new Set(held.map((key) => idOf(key, place)));
    const shared = some.find((key) => ids.has(idOf(key, 1 - place)));
    if (shared) return shared;
  }
  return undefined;
}

/**
 * A change can move a row out of a filter on one side. It then looks added or removed, and is neither. Where the key is
 * unique only within the filter, the same key outside it is another row.
 */
export async function refuseHalfFiltered({ whole, result, differences }: Outcome): Promise<void> {
  const [isFirstFiltered, isFiltered] = whole.sides.map(({ restrictions }) => restrictions.includes("filter"));
  const isOneRow = whole.provenUnique[1] || (whole.provenUnique[0] && result.settings.where);
  if (!isFiltered || whole.key.length === 0 || !isOneRow) return;
  // With only the first side filtered, the second is meant to lack what that leaves out.
  const kinds = (isFirstFiltered ? (["added", "removed"] as const) : (["removed"] as const)).filter(
    (kind) => result.rows[kind] > 0,
  );
  for (const kind of kinds) {
    const [place, keys] = [kind === "added" ? 0 : 1, [] as Row[]];
    for await (const batch of differences.all("fetched")) {
      for (const one of batch) if (one.kind === kind) keys.push(one.rows[1 - place]?.slice(0, whole.key.length) ?? []);
    }
    const shared = await sharedKey(whole, place, keys);
    if (!shared) continue;
    const { name } = at(whole.sides, place);
    throw cannotRepair(
      `a row of ${at(whole.sides, 1).title}${keyOf(whole, shared)} would be ${kind === "added" ? "deleted" : "inserted"}, though ${name} has it outside the filter`,
      "Filter on columns that do not change, such as the key, or leave the filter out.",
    );
  }
}
