import { list, type Options } from "./option.js";

export const BREAKDOWN_OPTIONS = {
  by: list({
    group: "mode",
    help: "Break the differences down by these columns; COLUMN:day, :month or :year for a date",
  }),
  totals: list({ group: "mode", help: "Reconcile the exact sums of these columns" }),
} satisfies Options;

export const GRAINS = ["day", "month", "year"] as const;
export type Grain = (typeof GRAINS)[number];

/** An entry of `--by`. */
export function splitGrain(entry: string): { column: string; grain?: Grain } {
  const grain = GRAINS.find((one) => entry.toLowerCase().endsWith(`:${one}`));
  return grain ? { column: entry.slice(0, -grain.length - 1), grain } : { column: entry };
}
