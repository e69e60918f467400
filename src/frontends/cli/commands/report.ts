import { OPTIONS } from "../../../../conf/options.js";
import { parseRunOptions, usage } from "../../../../conf/request.js";
import { redraw } from "../../../workflows/redraw.js";
import { type Command, EXIT } from "../command.js";

const { output, json, out, samples, summary, topN, mask, verbose, debug } = OPTIONS;

export const reportCommand: Command = {
  usage: ["report SAVED [options]"],
  options: { output, json, out, samples, summary, topN, mask, verbose, debug },
  examples: [
    ["report run.jsonl --out report.html", "A page from a saved stream, with up to 10,000 of its differences"],
    ["report result.json -o markdown --mask email", "A comment from a saved result, less one column's values"],
    ["report - -o csv", "Every difference of a stream on standard input"],
  ],
  async run({ words: [path, ...others], flags }, console) {
    if (path === undefined || others.length > 0) {
      throw usage(
        "datadiff report takes one saved file.",
        "Give a file written with -o json or -o jsonl, or - for standard input.",
      );
    }
    const options = parseRunOptions(flags);
    const limits = {
      samples: options.summary ? 0 : "samples" in flags ? options.samples : undefined,
      topN: "topN" in flags ? options.topN : undefined,
    };
    const result = await redraw(path === "-" ? process.stdin : path, options, limits, {
      ...console.hooks(options),
      onWarning: (warning) => console.warn(warning),
    });
    console.warnOfGaps(result, options);
    // Nothing was compared just now, so there is no verdict to exit with.
    return EXIT.same;
  },
};
