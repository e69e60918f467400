import { once } from "node:events";
import * as z from "zod";
import { count, words as nonEmpty, schemaOf, value } from "../../../../conf/option.js";
import { parseOptions, usage } from "../../../../conf/request.js";
import { serve } from "../../ui/server.js";
import { type Command, EXIT } from "../command.js";
import { CONFIG_OPTIONS } from "../request.js";

const UI_OPTIONS = {
  port: value(count(0).pipe(z.number().max(65_535, "must be 65535 or less")).default(0), {
    group: "ui",
    help: "The port on 127.0.0.1 (default: any free one)",
  }),
  state: value(nonEmpty.optional(), {
    group: "ui",
    help: "Keep the form, saved runs and recent results here (default: under ~/.local/state/datadiff)",
  }),
  conf: { ...CONFIG_OPTIONS.conf, help: "A TOML file of databases and defaults (default: ./datadiff.toml)" },
};

export const uiCommand: Command = {
  usage: ["ui [options]"],
  options: UI_OPTIONS,
  examples: [
    ["ui", "Prints the address to open"],
    ["ui --port 8400 --conf team.toml", "On a fixed port, with the databases of a TOML file"],
  ],
  async run({ words, flags }, console) {
    if (words.length > 0) throw usage("datadiff ui takes no sources.", "Add them on the page.");
    const server = await serve(parseOptions(UI_OPTIONS, schemaOf(UI_OPTIONS), flags));
    try {
      await console.print(`${server.address}\n`);
      console.note("Open this address in a browser, and keep it to yourself. Ctrl-C stops the page.");
      if (!console.signal.aborted) await once(console.signal, "abort");
    } finally {
      await server.close();
    }
    return EXIT.same;
  },
};
