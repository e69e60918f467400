import * as z from "zod";

/** A column's name or pattern, and its zone. No column stands for all the others. */
export type ColumnZone = readonly [column: string | undefined, zone: string];

const EXPECTED = "must be [COLUMN=]ZONE, with a time zone's name or an offset, such as Europe/Berlin or paid_at=+05:30";

/** The seconds by which an offset is ahead of UTC. As in ISO 8601, and unlike in POSIX, + is east of Greenwich. */
export function fixedOffset(zone: string): number | undefined {
  const [, sign, hours, minutes = 0] = /^([+-])(0?\d|1[0-5])(?::?([0-5]\d))?$/.exec(zone) ?? [];
  return sign ? (sign === "-" ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60) : undefined;
}

function isZone(timeZone: string): boolean {
  if (/^[+−-]/.test(timeZone)) return fixedOffset(timeZone) !== undefined;
  try {
    return Boolean(new Intl.DateTimeFormat("en-US", { timeZone }));
  } catch {
    return false;
  }
}

function split(entry: string): ColumnZone {
  const mark = entry.lastIndexOf("=");
  return [mark < 0 ? undefined : entry.slice(0, mark), entry.slice(mark + 1).trim()];
}

const isList = (given: unknown): given is readonly unknown[] => Array.isArray(given);

/** `ZONE`, `COLUMN=ZONE`, a list of those, or a table of zones by column. A lone zone stays text, as saved state has it. */
export const zones = z
  .union([z.string(), z.array(z.string()).readonly(), z.record(z.string(), z.string())], EXPECTED)
  .transform((given, context): string | readonly ColumnZone[] | undefined => {
    const listed = typeof given === "string" ? [given] : given;
    const entries: ColumnZone[] = isList(listed) ? listed.map(split) : Object.entries(listed);
    if (entries.some(([column, zone]) => column === "" || !isZone(zone))) context.addIssue(EXPECTED);
    return entries.some(([column]) => column !== undefined) ? entries : entries.at(-1)?.[1];
  })
  .optional();

export const zonesIn = (timezone: z.output<typeof zones>): readonly ColumnZone[] =>
  typeof timezone === "string" ? [[undefined, timezone]] : (timezone ?? []);
