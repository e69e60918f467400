import { at } from "../../../adapters/errors.js";
import { storedOf } from "../../source/side.js";
import type { Plan } from "../plan/plan.js";

/**
 * A text file's rows, if the index that was made while it was validated shows no key twice and none empty. That spares a
 * scan. The other side has to be typed, so that its own count still holds the engine to every row.
 */
export async function rowsWithFitKeys({ sides, key }: Plan, side: number): Promise<number | undefined> {
  const { link, name } = at(sides, side);
  const [file, ...more] = storedOf(at(sides, side))?.files ?? [];
  // Against an integer, a join reads the cell as it is written.
  const isAsWritten = key.every(({ types }) =>
    types.every(({ kind, marksPoints }, each) => kind === (each === side ? "untyped" : "integer") && !marksPoints),
  );
  if (!file?.records || more.length > 0 || !isAsWritten) return undefined;
  const { index, key: indexed = [] } = (await file.records(link.host.signal)) ?? {};
  const names = key.map(({ columns }) => at(columns, side).name);
  const isByKey = indexed.length === names.length && names.every((name) => indexed.includes(name));
  if (!index || !isByKey || index.hasEmptyKey || index.repeats.includes(1)) return undefined;
  link.host.log("info", `The keys of ${name} were checked while it was validated.`);
  return file.rows;
}
