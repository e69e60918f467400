import * as z from "zod";
import { FILE_OPTIONS } from "../file-options.js";
import { list, type Options, repeated, schemaOf, value, words } from "../option.js";
import { MATERIALIZE_OPTIONS, OPTIONS } from "../options.js";
import { parseOptions, type Settings, splitSettings, usage } from "../request.js";
import { dateWindow } from "./window.js";

const group = "dbt";
const text = (help: string, ...aliases: string[]) => value(words.optional(), { group, help, aliases });
const selectors = z.union([z.string().transform((one) => [one]), z.array(z.string()).readonly()], "must be text");

/** Where a dbt project is, which of its models to compare, and where prod is. */
export const DBT_OPTIONS = {
  select: repeated(selectors.optional(), {
    group,
    short: "s",
    common: true,
    help: "Models to compare, in dbt's syntax (default: those of the last run)",
  }),
  exclude: repeated(selectors.default([]), { group, common: true, help: "Models to leave out" }),
  state: { ...text("Prod's manifest.json, or its folder"), common: true },
  prodDatabase: { ...text("The database that holds prod"), common: true },
  prodSchema: { ...text("The schema that holds prod"), common: true },
  prodCustomSchema: text("Prod's schema for a model with a custom one, such as prod_<custom_schema>"),
  prodTarget: text("The target that reaches prod, where dev's connection cannot"),
  window: value(dateWindow.optional(), {
    group,
    help: "Compare only the rows of these days: FROM[..TO], as 2030-01-31 or 30d",
  }),
  windowColumn: list({ group, help: "Columns that date a row, for models with no event_time" }),
  target: { ...text("The target that reaches dev (default: that of the last run)"), common: true },
  profile: text("The profile in profiles.yml (default: the project's)"),
  projectDir: text("The folder of dbt_project.yml (default: the nearest one above)", "dbtProjectDir"),
  profilesDir: text("The folder of profiles.yml (default: as dbt finds it)", "dbtProfilesDir"),
  targetPath: text("The folder of dev's manifest.json (default: the project's target-path)"),
} satisfies Options;

/** Options about files, patterns or one pair of tables. */
const UNSUITED = { ...FILE_OPTIONS, ...MATERIALIZE_OPTIONS, excludeTables: true, fuzzyMap: true, yes: true };

export type UnsuitedOption = keyof typeof UNSUITED;

/** The options of a comparison that apply to every model. */
export const MODEL_OPTIONS: Options = Object.fromEntries(
  Object.entries(OPTIONS).filter(([name]) => !Object.hasOwn(UNSUITED, name)),
);

const schema = schemaOf(DBT_OPTIONS);

export type DbtOptions = z.output<typeof schema>;
export type DbtInput = z.input<typeof schema>;

/** Checks the settings that are about the project, and gives back the rest. */
export function takeDbtOptions(given: Settings): [DbtOptions, Settings] {
  const unsuited = Object.keys(given).find((name) => Object.hasOwn(UNSUITED, name));
  if (unsuited) throw usage(`A dbt run has no option "${unsuited}".`, "Leave it out.");
  const [own, rest] = splitSettings(DBT_OPTIONS, given);
  return [parseOptions(DBT_OPTIONS, schema, own), rest];
}
