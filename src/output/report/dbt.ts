import { listNames } from "../../../adapters/names.js";
import { type Exposure, type RunResult, type TableResult, wasCompared } from "../../model/result.js";
import { counted } from "../../model/words.js";

const MOST_IN_NOTE = 3;
const MOST_NAMED = 10;

/** Where a model's difference comes from, by the lineage. */
export function originOf({ dbt, result }: TableResult): string {
  if (!dbt?.origin) return dbt?.code_changed && result !== "new" ? "code changed" : "";
  const inherited = dbt.inherits_from && `inherits from ${listNames(dbt.inherits_from, MOST_IN_NOTE)}`;
  if (dbt.origin === "code") return inherited ? `code changed, and ${inherited}` : "code changed";
  if (inherited) return inherited;
  const unchecked =
    dbt.unchecked_upstream && ` or in ${listNames(dbt.unchecked_upstream, MOST_IN_NOTE)} (not compared)`;
  return `starts here${unchecked ?? ""}${dbt.code_changed === false ? ", code unchanged" : ""}`;
}

/** For a model's line in the summary of a run. */
export function modelNotes(table: TableResult): string[] {
  const { window_column, suggested_key } = table.dbt ?? {};
  return [
    originOf(table),
    window_column ? `window on ${window_column}` : "",
    suggested_key ? `no key, try ${suggested_key.join(", ")}` : "",
  ].filter(Boolean);
}

export function exposureText({ name, type, owner }: Exposure): string {
  const about = [type, owner].filter(Boolean).join(", ");
  return about ? `${name} (${about})` : name;
}

export const daysOf = ({ from, to }: NonNullable<RunResult["window"]>): string =>
  [from && `from ${from}`, to && `through ${to}`].filter(Boolean).join(" ");

/** What holds for a whole dbt run: its window, and the exposures that its differences reach. */
export function projectNotes({ window, tables }: RunResult): string[] {
  const notes: string[] = [];
  if (window) {
    const compared = tables.filter(wasCompared);
    const whole = compared.filter(({ dbt }) => !dbt?.window_column).map(({ name }) => name);
    const rest = whole.length > 0 ? ` Compared whole, for want of a date column: ${listNames(whole, MOST_NAMED)}.` : "";
    notes.push(
      `Window: only rows ${daysOf(window)} were compared, in ${counted(compared.length - whole.length, "model")}.${rest}`,
    );
  }
  const exposures = new Set(tables.flatMap(({ dbt }) => dbt?.exposures ?? []).map(exposureText));
  if (exposures.size > 0) notes.push(`Exposures downstream: ${listNames([...exposures], MOST_NAMED)}.`);
  return notes;
}
