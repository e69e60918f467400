import { at } from "../../../adapters/errors.js";
import type { Outcome } from "../../diff/outcome.js";
import { groupBy } from "../../model/group.js";
import { cannotRepair, LEAVE_OUT } from "./refusal.js";
import type { MendedTable } from "./statements.js";

const idOf = (path: readonly string[] = []) => JSON.stringify(path.slice(-2));
const targetOf = ({ whole }: Outcome) => at(whole.sides, 1);

/** A row that two comparisons hold would be mended twice, or mended for one and spoilt for the other. */
export function refuseOverlaps(tables: readonly MendedTable[], outcomes: readonly Outcome[]): void {
  const compared = groupBy(outcomes, (outcome) => idOf(targetOf(outcome).table.path));
  const written = new Map<string, Outcome>();
  for (const { outcome, side, path, target } of tables) {
    if (compared.get(idOf(path))?.some((one) => one !== outcome)) {
      throw cannotRepair(`${side.title} is in more than one comparison`, "Write a script for each, one after another.");
    }
    for (const part of (target.parts ?? []).map(idOf)) {
      const other = compared.get(part)?.[0] ?? written.get(part);
      if (other) throw cannotRepair(`${side.title} may share rows with ${targetOf(other).title}`, LEAVE_OUT);
      written.set(part, outcome);
    }
  }
}
