import * as z from "zod";
import { duration } from "../option.js";

/** Days in UTC, both included. An absent end is open. */
export interface DateWindow {
  readonly from?: string;
  readonly to?: string;
}

const DAY_MS = 86_400_000;
const EXPECTED = "must be FROM, FROM..TO or ..TO, each a date such as 2030-01-31 or an age such as 30d";

const dayOf = (moment: number) => new Date(moment).toJSON()?.slice(0, 10);

export const dayAfter = (day: string): string => dayOf(Date.parse(day) + DAY_MS);

function readDay(given: string): string | undefined {
  const age = /[a-z]$/i.test(given) ? duration.safeParse(given).data : undefined;
  const day = dayOf(age === undefined ? Date.parse(given) : Date.now() - age * 1000);
  return /^[1-8]\d{3}-/.test(day ?? "") && (age !== undefined || day === given) ? day : undefined;
}

export const dateWindow = z.string(EXPECTED).transform((given, context): DateWindow => {
  const ends = given.split("..").map((end) => end.trim());
  const [from, to] = ends.map((end) => (end ? readDay(end) : undefined));
  const isRead = ends.length <= 2 && (from ?? to) && ends.every((end, index) => !end || [from, to][index]);
  if (!isRead) context.addIssue(EXPECTED);
  else if (from && to && from > to) context.addIssue("ends before it starts");
  return { ...(from && { from }), ...(to && { to }) };
});
