import { stringify } from "smol-toml";
import { isFile } from "../../../conf/arguments.js";
import { flagName, joinList, type Options, tomlKey } from "../../../conf/option.js";
import { SIDE_OPTIONS } from "../../../conf/options.js";
import { defaultName, parseRequest, type Settings } from "../../../conf/request.js";
import { type Config, isSide, isTable, mapTexts } from "../../../conf/toml.js";
import { shellWord } from "../../output/report/escape.js";
import { isSecret } from "../../runtime/secrets.js";
import { filledIn, optionsOf, queryOf, settingsOf, sideOptionsOf } from "./draft.js";
import { entriesOf, PAGE_OPTIONS } from "./form.js";
import type { Draft, DraftSource, Equivalent } from "./protocol.js";
import { SECRET_PLACES } from "./redact.js";

/** Text, with an environment variable wherever a secret was. */
type Pieces = (string | { variable: string })[];

function withVariables(address: string, side: number): Pieces {
  const pieces: Pieces = [];
  let from = 0;
  for (const { 0: secret, 1: key = "password", index } of address.matchAll(SECRET_PLACES)) {
    if (!isSecret(key, secret)) continue;
    pieces.push(address.slice(from, index), { variable: `DATADIFF_${side}_${key.replace(/\W/g, "_").toUpperCase()}` });
    from = index + secret.length;
  }
  return [...pieces, address.slice(from)].filter(Boolean);
}

const forShell = (pieces: Pieces) =>
  pieces.map((piece) => (typeof piece === "string" ? shellWord(piece) : `"$${piece.variable}"`)).join("");

/** The TOML file expands `${NAME}` and has no escape, so a dollar that only looks like one is given as a fallback. */
const unexpanded = (text: string) => text.replace(/\$(?=\{\w)/g, () => `\${DATADIFF_DOLLAR:-$}`);

const forToml = (pieces: Pieces) =>
  pieces.map((piece) => (typeof piece === "string" ? unexpanded(piece) : `\${${piece.variable}}`)).join("");

/** A word that the command could take for a flag or for `NAME=SOURCE`. */
const isMisleading = (word: string) => /^-|^[\w-]+=/.test(word);

function sourceWords(source: DraftSource, index: number): string {
  const { kind, address } = source;
  const isUnclear = isMisleading(address) || (kind === "file" && !isFile(address));
  const place = forShell(withVariables(isUnclear ? `./${address}` : address, index + 1));
  if (kind === "file") return place;
  const table = kind === "query" ? `(${queryOf(source)})` : source.table;
  return `${place} ${shellWord(isMisleading(table) ? `${defaultName(index)}=${table}` : table)}`;
}

const flagsOf = (settings: Settings, declared: Options, prefix = "") =>
  Object.entries(settings).flatMap(([name, given]) => {
    const flag = `--${prefix}${flagName(name)}`;
    if (typeof given === "boolean") return given ? flag : `${flag}=false`;
    const isList = declared[name]?.form === "list" && Array.isArray(given);
    return (isList ? [joinList(entriesOf(given))] : entriesOf(given)).map((one) => `${flag} ${shellWord(one)}`);
  });

const mapValues = (table: Settings, change: (value: Settings) => unknown) =>
  Object.fromEntries(Object.entries(table).map(([key, value]) => [key, change(value as Settings)]));

/** Settings by their TOML keys. */
function keysOf(settings: Settings, declared: Options): Settings {
  const entries = Object.entries(settings).flatMap(([name, given]) => {
    if (given === undefined) return [];
    if (isTable(given) && name === "tables") return [[name, mapValues(given, (own) => keysOf(own, PAGE_OPTIONS))]];
    if (isTable(given) && isSide(name)) return [[name, keysOf(given, SIDE_OPTIONS)]];
    const isNumber =
      typeof given === "string" &&
      /^(0|[1-9]\d{0,14})$/.test(given) &&
      declared[name]?.schema.safeParse(Number(given)).success;
    return [[tomlKey(name), isNumber ? Number(given) : mapTexts(given, unexpanded)]];
  });
  return Object.fromEntries(entries);
}

function locationKeys(source: DraftSource, place: string): Settings {
  if (source.kind === "file") return { path: place };
  const relation = source.kind === "query" ? { query: queryOf(source) } : { table: source.table };
  return { database: place, ...mapTexts(relation, unexpanded) };
}

/**
 * The command, for a POSIX shell, and the TOML run that do what the form does. Neither holds a secret. The run spells out
 * what it inherits, so it is the same in a file of its own and under the `run.default` that the page used.
 */
export function equivalentOf(draft: Draft, config: Config, conf?: string): Equivalent {
  // A malformed address is refused first, since its password could not be found and hidden.
  parseRequest(settingsOf(draft, config));
  const inherited = config.options(undefined);
  const scans = inherited.dryRun ? { dryRun: false } : {};
  const filled = { ...filledIn(draft.options, PAGE_OPTIONS, inherited), ...scans };
  const sides = draft.sources.map((source, index) => ({
    source,
    own: sideOptionsOf(source, index + 1, config),
    address: withVariables(source.address, index + 1),
  }));
  const words = [
    "datadiff diff",
    ...draft.sources.map(sourceWords),
    ...flagsOf(conf ? { conf, ...filled } : filled, PAGE_OPTIONS),
    ...sides.flatMap(({ own }, index) => flagsOf(own, SIDE_OPTIONS, `${index + 1}.`)),
  ];
  const tables = sides.map(({ source, own, address }, index) => [
    index + 1,
    { ...locationKeys(source, forToml(address)), ...keysOf(own, SIDE_OPTIONS) },
  ]);
  const comparison = {
    ...keysOf({ ...optionsOf(draft, config), ...scans }, PAGE_OPTIONS),
    ...Object.fromEntries(tables),
  };
  const named = config.databaseNames.filter((name) => sides.some(({ source }) => source.address === name));
  const further = [...config.defaultSideOptions().keys()].filter((side) => side > sides.length);
  const notes = [
    "datadiff --conf FILE --run comparison",
    ...(named.length > 0 ? [`The file needs its entry in [database] for ${JSON.stringify(named).slice(1, -1)}.`] : []),
    ...further.map(
      (side) => `Keep this out of a file whose run.default has a side ${side}, which would be compared too.`,
    ),
  ];
  return {
    command: words.join(words.join(" ").length > 100 ? " \\\n  " : " "),
    toml: notes.map((note) => `# ${note}\n`).join("") + stringify({ run: { comparison } }),
    variables: sides.flatMap(({ address }) =>
      address.flatMap((piece) => (typeof piece === "string" ? [] : piece.variable)),
    ),
  };
}
