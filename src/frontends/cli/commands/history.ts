import { extname } from "node:path";
import { HISTORY_OPTIONS, HISTORY_REPORT_OPTIONS } from "../../../../conf/history-options.js";
import { schemaOf } from "../../../../conf/option.js";
import { parseOptions, usage } from "../../../../conf/request.js";
import { loadConfig } from "../../../../conf/toml.js";
import { historyText } from "../../../output/history/text.js";
import { PAGE } from "../../../output/report/deliver.js";
import { toJson } from "../../../output/report/escape.js";
import { writeWhole } from "../../../runtime/write.js";
import { loadHistory } from "../../../workflows/history/read.js";
import { type Command, EXIT } from "../command.js";
import { CONFIG_OPTIONS } from "../request.js";

const OWN = { ...HISTORY_OPTIONS, ...HISTORY_REPORT_OPTIONS };
const BY_EXTENSION: Record<string, string> = { ".json": "json", ".html": "html", ".htm": "html" };

/** The folder that the TOML file has these runs record in. */
function configuredFolder(conf: string | undefined, names: readonly string[]): unknown {
  const config = loadConfig(conf);
  const named = config.runNames.filter((run) => names.some((name) => `${name}/`.startsWith(`${run}/`)));
  const runs = named.length > 0 ? named : config.runNames.length > 0 ? config.runNames : [undefined];
  const folders = [...new Set(runs.flatMap((run) => config.options(run).history ?? []))];
  if (folders.length > 1)
    throw usage("The runs record in several folders.", `Name a run, or give --history one of: ${folders.join(", ")}.`);
  return folders[0];
}

export const historyCommand: Command = {
  usage: ["history [NAME…] [options]"],
  notes: ["A NAME is that of a run or a table, or a pattern with *."],
  options: {
    ...OWN,
    conf: { ...CONFIG_OPTIONS.conf, help: "A TOML file that names the folder (default: ./datadiff.toml)" },
    run: { ...CONFIG_OPTIONS.run, help: "The same as a NAME" },
  },
  examples: [
    ["history", "What datadiff watch has found in this folder"],
    ["history orders --history /var/lib/datadiff --since 7d", "One table's last week"],
    ["history --out history.html", "A page with charts"],
  ],
  async run({ words, flags: { conf, run = [], ...flags } }, console) {
    const names = [...words, ...(run as string[])];
    const given = { ...flags, history: flags.history ?? configuredFolder(conf as string | undefined, names) };
    const { history: folder, since, output, json, out, samples } = parseOptions(OWN, schemaOf(OWN), given);
    if (out && extname(out) === ".duckdb")
      throw usage(`${out} would be a report, not a database.`, "Name an .html, .json or .txt file.");
    const history = await loadHistory(folder, names, since);
    const format = output ?? (json ? "json" : BY_EXTENSION[extname(out ?? "").toLowerCase()]);
    const report =
      format === "html"
        ? (await import("../../../output/history/html.js")).historyToHtml(history, { samples })
        : format === "json"
          ? toJson(history)
          : historyText(history, out ? PAGE : console.terminal, samples);
    await (out ? writeWhole(out, [report]) : console.print(report));
    // Nothing was compared just now, so there is no verdict to exit with.
    return EXIT.same;
  },
};
