import * as z from "zod";
import { joinList, type Options } from "../../../conf/option.js";
import { OPTIONS, SIDE_OPTIONS } from "../../../conf/options.js";
import type { Settings } from "../../../conf/request.js";
import { type Config, isTable } from "../../../conf/toml.js";
import { HEADINGS } from "../cli/flags.js";
import type { Field, Setup, Values } from "./protocol.js";
import { inPageWords, labelOf } from "./words.js";

// These choose what a terminal prints. The page has buttons for them instead.
const { output: _output, json: _json, dryRun: _dryRun, ...ofPage } = OPTIONS;
export const PAGE_OPTIONS: Options = ofPage;

function choicesOf(schema: z.core.$ZodType): string[] | undefined {
  if (schema instanceof z.ZodDefault || schema instanceof z.ZodOptional) return choicesOf(schema.unwrap());
  return schema instanceof z.ZodEnum ? schema.options.map(String) : undefined;
}

const fieldsOf = (options: Options): Field[] =>
  Object.entries(options).map(([name, { help, form, group, schema }]) => ({
    name,
    label: labelOf(name),
    help: inPageWords(help).replace("; repeat for several", ""),
    form,
    group,
    choices: choicesOf(schema),
    usual: z.string().safeParse(schema.parse(undefined)).data,
  }));

/** The entries of a setting of the TOML file, as flags would give them. */
export function entriesOf(setting: unknown): string[] {
  if (isTable(setting)) return Object.entries(setting).map(([name, value]) => `${name}=${value}`);
  return [setting].flat().map((entry) => (isTable(entry) ? `${entry.left}=${entry.right}` : String(entry)));
}

/** Settings of the TOML file, as they would be typed. */
function valuesOf(settings: Settings, declared: Options): Values {
  const entries = Object.entries(settings).flatMap(([name, setting]) => {
    const form = declared[name]?.form;
    if (!form || setting === undefined) return [];
    if (typeof setting === "boolean" || typeof setting === "string") return [[name, setting]];
    return [[name, form === "list" ? joinList(entriesOf(setting)) : entriesOf(setting).join("\n")]];
  });
  return Object.fromEntries(entries);
}

/** The form, drawn from the declarations of the options. */
export function formOf(config: Config): Omit<Setup, "draft" | "shelf"> {
  const fields = fieldsOf(PAGE_OPTIONS);
  const groups = Object.entries(HEADINGS).map(([group, heading]) => ({
    heading: heading.replace(/:$/, ""),
    fields: fields.filter((field) => field.group === group),
  }));
  const sides = [...config.defaultSideOptions()].map(([side, own]) => [side, valuesOf(own, SIDE_OPTIONS)]);
  return {
    groups: groups.filter((group) => group.fields.length > 0),
    sideFields: fieldsOf(SIDE_OPTIONS),
    folder: process.cwd(),
    inherited: { options: valuesOf(config.options(undefined), PAGE_OPTIONS), sides: Object.fromEntries(sides) },
    connections: config.databaseNames,
  };
}
