import { type Concentration, differingRows, type Result } from "../../model/result.js";
import { number, percent } from "../../model/words.js";
import { quotedIfUnclear } from "./escape.js";

function concentrationText(
  result: Result,
  { column, value = null, range, rows, sampled, table_share, is_bound, first_rows }: Concentration,
): string {
  const all = sampled ?? differingRows(result);
  const subject = rows === all ? `All ${number(all)}` : `${number(rows)} of the ${number(all)}`;
  const place = range
    ? `${column} ${range.from === range.to ? range.from : `${range.from} to ${range.to}`}`
    : `${column} = ${value === null ? "NULL" : quotedIfUnclear(value)}`;
  const share = `${is_bound ? "at most " : ""}${percent(table_share, 1)}`;
  const whole = first_rows ? `the first ${number(first_rows)} rows` : "the rows";
  return `${subject} differences${sampled ? " in a sample" : ""} are in ${place}, which holds ${share} of ${whole}.`;
}

export const concentrationRemarks = (result: Result): string[] =>
  (result.concentrations ?? []).map((one) => concentrationText(result, one));
