import { flagName, type Options } from "../../../conf/option.js";
import { OPTIONS, SIDE_OPTIONS } from "../../../conf/options.js";
import type { Place } from "./protocol.js";

const DECLARED: Options = { ...OPTIONS, ...SIDE_OPTIONS };

const LABELS: Record<string, string> = {
  by: "Break down by",
  expr: "Expressions",
  timezone: "Time zone",
  toleranceAbs: "Absolute tolerance",
  toleranceRel: "Relative tolerance",
  topN: "Top N",
};

export const labelOf = (name: string): string =>
  LABELS[name] ?? name.charAt(0).toUpperCase() + flagName(name).slice(1).replaceAll("-", " ");

/** Quoted text is the user's own, so it is matched only to be passed over. */
const FLAG = /"[^"\n]*"|(?<![\w-])(?:--(?:(\d+)\.)?([a-z][a-z-]*[a-z])|-([a-z]))(?![\w-])/g;

function placeOf(side?: string, long?: string, short?: string): Place | undefined {
  const isNamed = (name: string) => (long ? flagName(name) === long : short && DECLARED[name]?.short === short);
  const name = Object.keys(DECLARED).find(isNamed);
  return name ? { name, ...(side && { side: Number(side) }) } : undefined;
}

/** The fields whose flags a message names. */
export const placesIn = (message: string): Place[] =>
  [...message.matchAll(FLAG)].flatMap(([, side, long, short]) => placeOf(side, long, short) ?? []);

export const titleOf = ({ name, side }: Place): string => `“${labelOf(name)}”${side ? ` of source ${side}` : ""}`;

/** A message that was written for the command, with the page's labels for its flags. */
export const inPageWords = (message: string): string =>
  message
    .replace(/, as in: -t \w+/, "")
    .replace(/(?<![\w-])-o (\w+)/g, (_, format: string) => `a report in ${format.toUpperCase()}`)
    .replace(/\brun datadiff keys\b/gi, "press “Suggest keys”")
    .replace(FLAG, (flag, side, long, short) => {
      const place = placeOf(side, long, short);
      return place ? titleOf(place) : flag;
    });
