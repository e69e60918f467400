import { asDiffError, DiffError, hasCode } from "../../../../adapters/errors.js";
import { connectionIn } from "../../../../conf/arguments.js";
import { OPTIONS } from "../../../../conf/options.js";
import { parseRunOptions, usage } from "../../../../conf/request.js";
import { loadConfig } from "../../../../conf/toml.js";
import { CATALOG_DRIVER, parseUri } from "../../../../conf/uri.js";
import { doctorText } from "../../../output/report/text/doctor.js";
import { withRuntime } from "../../../runtime/runtime.js";
import { diagnose, failedDiagnosis } from "../../../workflows/doctor/doctor.js";
import { type Command, EXIT } from "../command.js";
import { CONFIG_OPTIONS } from "../request.js";

const { json, debug, threads, timeout, connectTimeout } = OPTIONS;

/** Users paste standard error too. Only the remedy for a missing driver is sure to name nothing of theirs. */
const withoutNames = (error: unknown) =>
  new DiffError(asDiffError(error).code, {
    problem: "The server could not be checked.",
    remedy: hasCode(error, "MISSING_DRIVER")
      ? error.remedy
      : "Add --debug for the whole message and its remedy. That output may name your host and login.",
  });

export const doctorCommand: Command = {
  usage: ["doctor CONNECTION [options]"],
  options: { json, debug, threads, timeout, connectTimeout, conf: CONFIG_OPTIONS.conf },
  examples: [
    [
      "doctor 'snowflake://ada@acme-prod/SHOP/PUBLIC?warehouse=SMALL&key=ada.p8'",
      "Check a server before relying on it",
    ],
    ["doctor warehouse --json", "A database named in datadiff.toml"],
  ],
  async run({ words, flags: { conf, ...flags } }, console) {
    const [word, extra] = words;
    const given = word && !extra ? connectionIn(word, loadConfig(conf as string | undefined).database) : undefined;
    if (!given)
      throw usage(
        "doctor takes one connection, and no table.",
        "Give a URI, or the name of a database in the TOML file.",
      );
    const options = parseRunOptions(flags);
    const settings = typeof given === "string" ? parseUri(given) : given;
    if (settings.driver === CATALOG_DRIVER)
      throw usage("doctor checks databases, not catalogs.", "Try it with: datadiff show CONNECTION NAMESPACE.TABLE");
    const diagnosis = await withRuntime(options, console.hooks(options), (runtime) =>
      diagnose(runtime, settings).catch(async (error) => {
        if (hasCode(error, "CANCELLED")) throw error;
        await console.answer(failedDiagnosis(settings, error), options, doctorText);
        throw options.debug ? error : withoutNames(error);
      }),
    );
    await console.answer(diagnosis, options, doctorText);
    return diagnosis.checks.some(({ status }) => status === "failed") ? EXIT.error : EXIT.same;
  },
};
