import * as z from "zod";
import { choice, count, duration, type Options, type schemaOf, toggle, value, words } from "./option.js";

/** Where `watch` records and `history` reads, unless they are told. */
export const DEFAULT_HISTORY = ".datadiff-history";

const someTime = duration.pipe(z.number().positive("must be more than 0"));

/** Options of any comparison. */
export const RECORDING_OPTIONS = {
  history: value(words.optional(), { group: "live", help: "Record the run in this folder, for datadiff history" }),
  historyKeep: value(someTime.default(90 * 86_400), {
    group: "live",
    help: "How long the history keeps runs and keys (default: 90d)",
  }),
} satisfies Options;

export const HISTORY_OPTIONS = {
  history: value(words.default(DEFAULT_HISTORY), {
    group: "rows",
    help: `The folder that runs were recorded in (default: ${DEFAULT_HISTORY})`,
  }),
  since: value(duration.optional(), {
    group: "rows",
    help: "Leave out older runs, and keys that healed before, such as 7d",
  }),
} satisfies Options;

export const HISTORY_REPORT_OPTIONS = {
  output: value(choice("text", "json", "html").optional(), {
    group: "output",
    short: "o",
    help: "text, json or html (default: text, or by the extension of --out)",
  }),
  json: toggle({ group: "output", help: "Short for -o json" }),
  out: value(words.optional(), { group: "output", help: "Write the report to this file" }),
  samples: value(count(0).default(20), {
    group: "output",
    help: "Verdicts and keys to list for each comparison, in text and HTML (default: 20)",
  }),
  debug: toggle({ group: "output", short: "d", help: "Print the stack of an error" }),
} satisfies Options;

const ADDRESS = "must be PORT or HOST:PORT, such as 9464";
const address = z.union([z.number(), z.string()], ADDRESS).transform((given, context) => {
  const [, bracketed, host, port] = /^(?:(?:\[([^\]]+)\]|([^:\s]*)):)?(\d+)$/.exec(String(given)) ?? [];
  if (Number(port) <= 65_535) return { host: bracketed || host || "127.0.0.1", port: Number(port) };
  context.addIssue(ADDRESS);
  return z.NEVER;
});

/** In a TOML file, other commands pass over these. */
export const WATCH_OPTIONS = {
  every: value(someTime.default(300), {
    group: "watch",
    common: true,
    help: "The time from the start of one cycle to the next (default: 5min)",
  }),
  metrics: value(address.optional(), {
    group: "watch",
    common: true,
    help: "[HOST:]PORT: serve /metrics and /health (default host: 127.0.0.1)",
  }),
  onChange: value(words.optional(), {
    group: "watch",
    common: true,
    help: "Run this shell command when a verdict changes, with the JSON result on its input",
  }),
  cycles: value(count(1).optional(), {
    group: "watch",
    common: true,
    help: "Stop after this many cycles, with the exit code of the last",
  }),
} satisfies Options;

export type WatchSettings = z.output<ReturnType<typeof schemaOf<typeof WATCH_OPTIONS>>>;
