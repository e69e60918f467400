import { type Options, tomlKey } from "../option.js";
import { OPTIONS } from "../options.js";
import type { Settings } from "../request.js";
import { tableIn, textIn } from "./files.js";
import { metaOf, type Node } from "./manifest.js";

const PER_MODEL = ["key", "noKey", "columns", "ignoreColumns", "asText", "where", "map", "updateColumn"];

/** API names by the keys that may stand for them in `meta`: their TOML keys, and data-diff's words. */
const NAMES = new Map([
  ...Object.entries(OPTIONS as Options)
    .filter(([name, { group }]) => group === "loosening" || PER_MODEL.includes(name))
    .map(([name]) => [tomlKey(name), name] as const),
  ["filter", "where"],
  ["include_columns", "columns"],
  ["exclude_columns", "ignoreColumns"],
]);

/** A model's own options by API name, from `datadiff` or `datafold.datadiff` in its `meta`. */
export function settingsInMeta(node: Node): { settings: Settings; windowColumn?: string; unknown: string[] } {
  // Merged one by one, since `meta` and `config.meta` may each hold some.
  const metas = [node.meta ?? {}, metaOf(node)];
  const blocks = metas.flatMap((meta) => [tableIn(meta.datafold).datadiff, meta.datadiff]).map(tableIn);
  const { window_column, ...options } = Object.assign({}, ...blocks) as Settings;
  const entries = Object.entries(options).filter(([, value]) => (value ?? "") !== "");
  return {
    settings: Object.fromEntries(entries.flatMap(([key, value]) => (NAMES.has(key) ? [[NAMES.get(key), value]] : []))),
    windowColumn: textIn(window_column),
    unknown: entries.flatMap(([key]) => (NAMES.has(key) ? [] : key)),
  };
}
