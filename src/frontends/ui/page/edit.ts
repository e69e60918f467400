import { escapeRegExp } from "../../../../adapters/regexp.js";
import {
  type Advice,
  type Draft,
  type DraftSource,
  NOT_KEPT,
  type Place,
  type Setup,
  type Values,
} from "../protocol.js";

export const newSource = (): DraftSource => ({ kind: "file", address: "", table: "", options: {} });
export const emptyDraft = (): Draft => ({ sources: [newSource(), newSource()], options: {} });

export const idOf = ({ side, name }: Place) => (side ? `source-${side}-${name}` : `run-${name}`);

const isLocation = (name: string): name is "address" | "table" => name === "address" || name === "table";

/** What is typed in a field. */
export function typedAt({ sources, options }: Draft, { side, name }: Place): Values[string] | undefined {
  if (!side) return options[name];
  return isLocation(name) ? sources[side - 1]?.[name] : sources[side - 1]?.options[name];
}

/** What holds where nothing is typed. A key and "No key" displace each other. */
export function inheritedAt(
  { inherited }: Setup,
  { options }: Draft,
  { side, name }: Place,
): Values[string] | undefined {
  if (side) return inherited.sides[side]?.[name];
  const isDisplaced = (name === "key" && options.noKey) || (name === "noKey" && options.key);
  return isDisplaced ? undefined : inherited.options[name];
}

export const withSource = (draft: Draft, side: number, changed: Partial<DraftSource>): Draft => ({
  ...draft,
  sources: draft.sources.map((source, index) => (index === side - 1 ? { ...source, ...changed } : source)),
});

/** The form with a field set. With no value, the field is inherited again. */
export function withValue(draft: Draft, { side, name }: Place, value: Values[string] | undefined): Draft {
  const set = ({ [name]: _old, ...rest }: Values) =>
    value === undefined || value === "" ? rest : { ...rest, [name]: value };
  if (!side) return { ...draft, options: set(draft.options) };
  const options = draft.sources[side - 1]?.options ?? {};
  return withSource(draft, side, isLocation(name) ? { [name]: value } : { options: set(options) });
}

/** The form with a cause's option. In a field with a line for each column, the other columns keep theirs. */
export function withAdvice(setup: Setup, draft: Draft, { column, value, ...place }: Advice): Draft {
  if (column === undefined) return withValue(draft, place, value);
  const lines = String(typedAt(draft, place) || inheritedAt(setup, draft, place) || "").split("\n");
  const others = lines.filter((line) => line.trim() && line.split("=")[0]?.trim() !== column);
  return withValue(draft, place, [...others, `${column}=${value}`].join("\n"));
}

/** A stored text, or the one in the form if that is the same but for its secrets. */
function restoredText<Text>(stored: Text, typed: Text | undefined): Text {
  if (typeof stored !== "string" || typeof typed !== "string") return stored;
  const pieces = stored.split(NOT_KEPT).map(escapeRegExp);
  return new RegExp(`^${pieces.join(".+")}$`, "s").test(typed.trim()) ? typed : stored;
}

const restoredValues = (stored: Values, typed: Values = {}): Values =>
  Object.fromEntries(Object.entries(stored).map(([name, value]) => [name, restoredText(value, typed[name])]));

/** A stored form, with the secrets that have been typed for it since. */
export const restored = (stored: Draft, typed: Draft): Draft => ({
  sources: stored.sources.map(({ kind, address, table, options }, index) => ({
    kind,
    address: restoredText(address, typed.sources[index]?.address),
    table: restoredText(table, typed.sources[index]?.table),
    options: restoredValues(options, typed.sources[index]?.options),
  })),
  options: restoredValues(stored.options, typed.options),
});

const sorted = (values: Values) => Object.entries(values).sort(([a], [b]) => a.localeCompare(b));
const spelled = ({ sources, options }: Draft) =>
  JSON.stringify([sorted(options), sources.map((one) => [one.kind, one.address, one.table, sorted(one.options)])]);

export const isSameDraft = (a: Draft, b: Draft) => spelled(a) === spelled(b);
