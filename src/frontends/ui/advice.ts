import { at } from "../../../adapters/errors.js";
import { listNames } from "../../../adapters/names.js";
import { apiName } from "../../../conf/toml.js";
import type { AnyResult } from "../../model/events.js";
import { groupBy } from "../../model/group.js";
import { adviceText } from "../../output/report/causes.js";
import { visible } from "../../output/report/escape.js";
import { comparisonsIn } from "../../output/report/listing.js";
import type { Advice } from "./protocol.js";
import { titleOf } from "./words.js";

const MOST_ADVICE = 8;

/** The options that a result's causes suggest, those that explain most first. */
export function adviceOf(result: AnyResult): Advice[] {
  const causes = comparisonsIn(result)
    .flatMap((table) => table.causes ?? [])
    .flatMap(({ setting, ...cause }) => (setting ? { ...cause, setting } : []))
    .sort((a, b) => (b.explains ?? 0) - (a.explains ?? 0));
  return [...groupBy(causes, ({ setting }) => JSON.stringify(setting)).values()].slice(0, MOST_ADVICE).map((alike) => {
    const first = at(alike, 0);
    const { key, value } = first.setting;
    const side = Number(key[0]) || undefined;
    const [option = "", column] = key.slice(side ? 1 : 0);
    const place = { side, name: apiName(option) };
    const sum = (count: "explains" | "breaks") => alike.reduce((rows, cause) => rows + (cause[count] ?? 0), 0);
    const columns = listNames([...new Set(alike.map((cause) => cause.column))], 3);
    const effect = adviceText({ ...first, explains: sum("explains"), breaks: sum("breaks") });
    return {
      ...{ ...place, column, value },
      label: visible(`${titleOf(place)}${value === true ? "" : ` ${column ? `${column}=` : ""}${value}`}`),
      note: visible(`${columns}: ${effect}`),
    };
  });
}
