import { at } from "../../../adapters/errors.js";
import { joinList } from "../../../conf/option.js";
import { parseShowRequest, parseSourceRequest, SOURCE_OPTIONS } from "../../../conf/profile-options.js";
import {
  parseRunOptions,
  type RequestInput,
  type Settings,
  splitPath,
  splitSettings,
  usage,
} from "../../../conf/request.js";
import type { Config } from "../../../conf/toml.js";
import { counted, percent } from "../../model/words.js";
import { visible } from "../../output/report/escape.js";
import { type Hooks, withRuntime } from "../../runtime/runtime.js";
import { runKeys, runShow } from "../../workflows/one-source.js";
import { suggestMapping } from "../library/tables.js";
import { connectionOf, optionsOf, settingsOf, sourceOf } from "./draft.js";
import { PAGE_OPTIONS } from "./form.js";
import type { Question, Suggestion } from "./protocol.js";

type Suggest = (question: Question, config: Config, hooks: Hooks) => Promise<Suggestion[]>;

/** The source that a question is about, which is the first unless it says. */
function subjectOf({ sources, subject = "1" }: Question) {
  const side = Number(subject);
  const source = sources[side - 1];
  if (!source) throw usage("There is no source to look at.", "Add one.");
  return { source, side };
}

/** The options for reading one source. The others may be half filled in, and a key need not be among the columns compared. */
function readingOptions({ options }: Question, config: Config): Settings {
  const isForReading = ([name]: [string, unknown]) => name in SOURCE_OPTIONS && name in PAGE_OPTIONS;
  const own = Object.fromEntries(Object.entries(options).filter(isForReading));
  const { columns: _columns, ignoreColumns: _ignored, ...rest } = optionsOf({ sources: [], options: own }, config);
  return splitSettings(SOURCE_OPTIONS, rest)[0];
}

const quoted = (part: string) => (/^[\w$-]+$/.test(part) ? part : `"${part.replaceAll('"', '""')}"`);

/** The tables of the schema that is typed before a dot, or else of the connection's own. */
export const tables: Suggest = (question, config, hooks) => {
  const { source, side } = subjectOf(question);
  const database = connectionOf(source, side, config);
  const schema = source.table ? splitPath(source.table.replace(/\.$/, ".*")).slice(0, -1) : [];
  return withRuntime(parseRunOptions(readingOptions(question, config)), hooks, async (runtime) => {
    const link = await runtime.link(database);
    const paths = await link.call((session, signal) => session.listTables(schema, signal));
    const within = (last: string) => [...schema.map(quoted), last].join(".");
    const names = paths.map((path) => at(path, -1)).sort((a, b) => a.localeCompare(b));
    const each = names.map((name) => ({ value: within(quoted(name)), label: visible(name), note: "" }));
    return each.length > 1 ? [...each, { value: within("*"), label: "*", note: "every table" }] : each;
  });
};

export const columns: Suggest = async (question, config, hooks) => {
  const { source, side } = subjectOf(question);
  // An expression or a zone may be what is being written.
  const { expr: _expr, timezone: _timezone, ...options } = source.options;
  const settings = { ...readingOptions(question, config), source: sourceOf({ ...source, options }, side, config) };
  const shown = await runShow(parseShowRequest({ ...settings, schema: true }), hooks);
  return shown.columns.map(({ name, type }) => ({ value: name, label: visible(name), note: type }));
};

export const keys: Suggest = async (question, config, hooks) => {
  const { source, side } = subjectOf(question);
  const request = parseSourceRequest({ ...readingOptions(question, config), source: sourceOf(source, side, config) });
  const found = await runKeys(request, hooks);
  const key = (names: string[], note: string) => ({ value: joinList(names), label: visible(names.join(" + ")), note });
  return [
    ...found.keys.map((names, index) => key(names, index < found.declared.length ? "declared" : "unique")),
    ...found.near_misses.map((miss) => key(miss.columns, counted(miss.duplicate_keys, "duplicate"))),
  ];
};

export const mapping: Suggest = async (question, config, hooks) => {
  const renames = await suggestMapping({ ...(settingsOf(question, config) as RequestInput), ...hooks });
  const share = (part: number) => percent(Math.round(part * 100), 100);
  return renames.map(({ left, right, similarity, equalValues }) => ({
    value: joinList([`${left}=${right}`]),
    label: visible(`${left} → ${right}`),
    note: equalValues ? `${share(equalValues)} equal values` : `names ${share(similarity)} alike`,
  }));
};
