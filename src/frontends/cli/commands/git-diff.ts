import { resolve, sep } from "node:path";
import { at } from "../../../../adapters/errors.js";
import { formatOfPath } from "../../../../adapters/files/formats.js";
import { FILE_OPTIONS } from "../../../../conf/file-options.js";
import { type Options, toggle } from "../../../../conf/option.js";
import { OPTIONS } from "../../../../conf/options.js";
import { parseRunOptions, type Settings, usage } from "../../../../conf/request.js";
import { loadConfig, overlay } from "../../../../conf/toml.js";
import { exitCode } from "../../../model/verdict.js";
import { visible } from "../../../output/report/escape.js";
import { textOf } from "../../../output/report/text/index.js";
import { failureLines, prefixed, tableWarnings } from "../../../output/report/words.js";
import { Secrets } from "../../../runtime/secrets.js";
import { compareVersions, type Version } from "../../../workflows/git-diff.js";
import type { Command } from "../command.js";
import type { Console } from "../console.js";
import { CONFIG_OPTIONS } from "../request.js";

const SHARED = [
  "key",
  "noKey",
  "ignoreColumns",
  "asText",
  "map",
  "mode",
  "by",
  "totals",
  "samples",
  "summary",
  "mask",
  "verbose",
  "debug",
];

const COMPARING: Options = Object.fromEntries(
  Object.entries(OPTIONS as Options).filter(([name, { group }]) => SHARED.includes(name) || group === "loosening"),
);

/** The mode of a version that does not exist. Its file is /dev/null, which Git's shell on Windows spells in other ways. */
const ABSENT = ".";
/** Git's modes for a symbolic link and a submodule. */
const NOT_FILES = ["120000", "160000"];

/** Git gives PATH, then FILE HEX MODE for each version, and for a rename or a copy NEW-PATH and a message. */
function changeIn(words: readonly string[]) {
  if (words.length < 7 || words.length > 9) {
    throw usage(
      "datadiff git-diff takes the arguments that git gives an external diff.",
      "Set it up with: git config diff.datadiff.command 'datadiff git-diff --'",
    );
  }
  const [path = "", oldFile, , oldMode = "", newFile, , newMode = "", newPath = path, message = ""] = words;
  const versions: Version[] = [
    { path, content: oldMode === ABSENT ? undefined : oldFile },
    { path: newPath, content: newMode === ABSENT ? undefined : newFile },
  ];
  const moves = message.split("\n").filter((line) => /^(similarity|rename|copy) /.test(line));
  const modes =
    oldMode === ABSENT
      ? [`new file mode ${newMode}`]
      : newMode === ABSENT
        ? [`deleted file mode ${oldMode}`]
        : oldMode === newMode
          ? []
          : [`old mode ${oldMode}`, `new mode ${newMode}`];
  return {
    versions,
    notes: [...modes, ...moves],
    areFiles: [oldMode, newMode].every((mode) => !NOT_FILES.includes(mode)),
  };
}

/** The report on one file, and whether its rows are known to be the same. */
async function reportOn(versions: readonly Version[], settings: Settings, console: Console) {
  const { tables: _tables, ...shared } = settings;
  const options = parseRunOptions(shared);
  // Git's copies have made-up paths, which mean nothing to the reader.
  const renamed = (message: string) =>
    versions.reduce((text, { path, content }, side) => {
      if (!content) return text;
      const name = () => `${"ab"[side]}/${path}`;
      return text.replaceAll(resolve(content).replaceAll(sep, "/"), name).replaceAll(resolve(content), name);
    }, message);
  try {
    const result = await compareVersions(versions, settings, console.hooks(options));
    const warnings = result.format === "datadiff.run" ? result.tables.flatMap(tableWarnings) : result.warnings;
    const text =
      textOf(result, { ...console.terminal, verbose: options.verbose }) +
      prefixed("Warning: ", [...new Set(warnings)].map(renamed));
    return { text, isSame: exitCode(result) === 0 && !(result.format === "datadiff.run" && result.gaps.length > 0) };
  } catch (thrown) {
    // Git would stop at a failure, so one file that cannot be compared would hide every file and commit after it.
    const error = new Secrets().cleanse(thrown);
    if (error.code === "CANCELLED") throw thrown;
    return { text: prefixed("", failureLines(error).map(renamed)), isSame: false };
  }
}

export const gitDiffCommand: Command = {
  usage: ["git-diff [options] -- PATH OLD-FILE OLD-HEX OLD-MODE NEW-FILE NEW-HEX NEW-MODE"],
  notes: [
    "Git runs this, once it is set up:",
    "  git config diff.datadiff.command 'datadiff git-diff --'",
    "  echo '*.csv diff=datadiff' >> .gitattributes",
    "It exits with 0 whatever differs, since git stops at any other code.",
  ],
  options: {
    ...COMPARING,
    ...FILE_OPTIONS,
    conf: { ...CONFIG_OPTIONS.conf, help: "A TOML file whose run.default has settings by file" },
    exitCode: toggle({
      group: "verdict",
      help: "For git's trustExitCode: exit with 0 if the same, else 1, and 2 on an error",
    }),
  },
  examples: [["git-diff -k id -x updated_at --", "Pair rows by id in the files that have it, and leave a column out"]],
  async run({ words, flags: { conf, exitCode: isTrusted, ...flags } }, console) {
    try {
      if (words.length === 1) {
        await console.print(`* Unmerged path ${visible(at(words, 0))}\n`);
        return isTrusted ? 1 : 0;
      }
      const { versions, notes, areFiles } = changeIn(words);
      // A repository's own datadiff.toml is not read unasked, since checking out a branch would then run its SQL.
      const settings = overlay(conf ? loadConfig(String(conf)).options(undefined) : {}, flags);
      const isData = areFiles && (settings.format !== undefined || versions.some(({ path }) => formatOfPath(path)));
      const { text, isSame } = isData
        ? await reportOn(versions, settings, console)
        : { text: "Not compared: it is not a data file. git diff --no-ext-diff shows it.\n", isSame: false };
      const title = `diff --datadiff a/${at(versions, 0).path} b/${at(versions, 1).path}`;
      await console.print(`${prefixed("", [title, ...notes])}${text}\n`);
      return isTrusted && !(isSame && notes.length === 0) ? 1 : 0;
    } catch (error) {
      if (!isTrusted) throw error;
      console.fail(new Secrets().cleanse(error), flags.debug === true);
      return 2;
    }
  },
};
