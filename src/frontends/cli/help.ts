import yargs, { type Argv } from "yargs";
import { flagName, type Options } from "../../../conf/option.js";
import type { Command, CommandEntry } from "./command.js";
import { HEADINGS, spellingsOf } from "./flags.js";

// The published types lag behind yargs.
type Parser = Argv & { usageConfiguration(settings: object): Argv };

export interface HelpPage {
  readonly summary: string;
  /** Listed as further commands. */
  readonly others: Readonly<Record<string, CommandEntry>>;
  readonly width: number;
  /** Of a long list of options, show only the common ones. */
  readonly brief?: boolean;
}

/** So many options still fit two screens. */
const LONGEST_WHOLE_LIST = 20;

function parserFor(options: Options): Argv {
  const parser = yargs().detectLocale(false).help(false).version(false).exitProcess(false);
  parser.parserConfiguration({ "camel-case-expansion": false, "dot-notation": false });
  for (const [name, option] of Object.entries(options)) {
    const [flag = "", ...alias] = spellingsOf(name, option);
    const type = option.form === "switch" ? "boolean" : "string";
    parser.option(flag, { type, alias, describe: option.help, group: HEADINGS[option.group] });
  }
  return parser;
}

function commonOptions({ options }: Command): Argv {
  const common = Object.entries(options).filter(([, option]) => option.common);
  return parserFor(Object.fromEntries(common.map(([name, option]) => [name, { ...option, aliases: [] }])));
}

function allOptions({ options, sideOptions = {} }: Command): Argv {
  const sideOnly: Options = Object.fromEntries(
    Object.entries(sideOptions).flatMap(([name, option]) => (name in options ? [] : [[`1.${name}`, option]])),
  );
  const parser = parserFor({ ...options, ...sideOnly });
  const shared = Object.keys(sideOptions).flatMap((name) => (name in options ? `--1.${flagName(name)}` : []));
  return shared.length > 0
    ? parser.epilogue(`Sides count from 1. These options may also be set for one side: ${shared.join(", ")}.`)
    : parser;
}

/** Usage, the options grouped by task, and examples. */
export async function helpText(program: string, command: Command, page: HelpPage): Promise<string> {
  const isAbridged = page.brief && Object.keys(command.options).length > LONGEST_WHOLE_LIST;
  const options = await ((isAbridged ? commonOptions(command) : allOptions(command)) as Parser)
    .usageConfiguration({ "hide-types": true })
    .wrap(Math.min(page.width, isAbridged ? 100 : 120))
    .getHelp();
  const others = Object.entries(page.others).map(([name, { summary }]) => `  ${name.padEnd(12)}${summary}`);
  const parts = [
    page.summary,
    ["Usage:", ...command.usage.map((line) => `  ${program} ${line}`)].join("\n"),
    command.notes?.join("\n"),
    others.length > 0 && ["Commands, each with its own --help:", ...others].join("\n"),
    options.trim(),
    command.examples.length > 0 &&
      ["Examples:", ...command.examples.map(([line, purpose]) => `  # ${purpose}\n  ${program} ${line}`)].join("\n"),
    isAbridged && "These are the common options. --help-all lists them all.",
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
