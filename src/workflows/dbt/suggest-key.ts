import { at, hasCode } from "../../../adapters/errors.js";
import { columnSql } from "../../analysis/profile/column-sql.js";
import { suggestKeys } from "../../analysis/profile/keys.js";
import { countDuplicates } from "../../analysis/profile/uniqueness.js";
import type { Outcome } from "../../diff/outcome.js";
import type { Plan } from "../../diff/plan/plan.js";
import { differingRows } from "../../model/result.js";
import { Scanner } from "../../source/scanner.js";
import { asDeclared } from "../../source/typed.js";

const ROWS_SEARCHED = 20_000;
const MOST_CONFIRMED = 3;

/** Searches dev's first rows, and confirms a find on the compared rows of both sides. */
async function search({ sides, columns }: Plan): Promise<string[] | undefined> {
  const inDev = columns.map((column) => at(column.columns, 1));
  const { keys } = await suggestKeys({ scanner: new Scanner(at(sides, 1)).first(ROWS_SEARCHED), columns: inDev });
  for (const names of keys.slice(0, MOST_CONFIRMED)) {
    const key = columns.filter((_, index) => names.includes(at(inDev, index).name));
    let repeated = 0;
    for (const [index, side] of sides.entries()) {
      const own = key.map((column) => columnSql(side, asDeclared(side, at(column.columns, index))));
      repeated ||= (await countDuplicates(new Scanner(side), own)).keys;
    }
    // All the columns together would pair no changed row.
    if (repeated === 0 && key.length < columns.length) return key.map(({ name }) => name);
  }
  return undefined;
}

/** Columns that could pair the rows of a model that was compared with no key. */
export async function suggestKey({ result, plan }: Outcome): Promise<string[] | undefined> {
  const isWorthScans =
    differingRows(result) > 0 || (result.rows.unchanged > 1 && result.rows.unchanged <= ROWS_SEARCHED);
  const isBilled = plan.sides.some(({ link }) => link.connection.billsByScan);
  if (!isWorthScans || isBilled || plan.columns.length < 2) return undefined;
  // The comparison stands without this advice.
  return search(plan).catch((error) => (hasCode(error, "CANCELLED") ? Promise.reject(error) : undefined));
}

export const keyAdvice = (key: readonly string[]): string =>
  `It has no key, so a changed row shows as removed and added. ${key.join(", ")} is unique on both sides: give it a unique test, or set primary-key: [${key.join(", ")}] in the model's meta.`;
