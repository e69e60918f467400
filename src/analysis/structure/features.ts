import type { ColumnType } from "../../../adapters/kinds.js";
import type {
  Check,
  DeclaredColumn,
  ForeignKey,
  Index,
  Structure,
  StructureKind,
  Traits,
  Trigger,
} from "../../../adapters/structure.js";
import { meaningOfDefault } from "./defaults.js";
import { type ColumnNamer, columnsIn, conditionsOf, meaningOf, parseExpression, shown } from "./expression.js";

/** One key, index, default or the like, in terms that hold for every side. */
export interface Feature {
  readonly kind: StructureKind;
  readonly columns: readonly string[];
  /** Features of one kind and place are one thing, perhaps changed. */
  readonly place: string;
  /** If this differs, so do the features. Absent where only its own engine can tell what it means. */
  readonly meaning?: string;
  /** If this differs within one engine, so do the features. Between two it does not count. */
  readonly ownMeaning?: string;
  /** If this differs within one engine, so do the features. Between two, they cannot be compared. */
  readonly expression?: string;
  /** Code that is never known to differ. The features are the same only if one engine holds the same code. */
  readonly code?: string | null;
  /** Two engines may read its expression differently even where it looks the same. */
  readonly isEngineBound?: boolean;
  /** Where the engine made it by itself or cannot do without it, the other side need not have it. */
  readonly origin?: "implied" | "demanded";
  readonly text: string;
}

/** A foreign key's target, named as on the first side. */
export interface Target {
  readonly table: string;
  readonly columns: readonly string[];
}

/** How to read one side's structure. */
export interface Reading {
  readonly columnOf: ColumnNamer;
  typeOf(column: string): ColumnType | undefined;
  targetOf(key: ForeignKey): Target;
}

const key = (...parts: unknown[]) => JSON.stringify(parts);
const placeOf = (columns: readonly string[]) => key(...columns.toSorted());
const phrase = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join(" ");

const described = (text: string, { traits = [], ownTraits = [] }: Traits) => [text, ...traits, ...ownTraits].join(", ");

function indexFeature(index: Index, { columnOf }: Reading, hasDirections: boolean): Feature {
  const { kind, parts, where, method, traits = [], ownTraits = [], forForeignKey } = index;
  const parsed = parts.map(({ expression }) => parseExpression(expression, columnOf));
  const columns = [...new Set(parsed.flatMap(columnsIn))];
  const shapes = parsed.map((one, place) => [
    one.kind === "column" ? one.value : columnsIn(one).sort(),
    hasDirections && parts[place]?.isDescending === true,
    // A prefix changes which rows are unique. Otherwise it is how some engines index long text.
    (kind !== "index" && parts[place]?.prefix) || null,
  ]);
  const listed = parts.map(({ expression, prefix, isDescending }) =>
    phrase(shown(expression) + (prefix ? `(${prefix})` : ""), isDescending && "desc"),
  );
  const condition = where && meaningOf(parseExpression(where, columnOf));
  return {
    kind,
    columns,
    place: kind === "primary_key" ? "" : placeOf(columns),
    // Engines have no names in common for their special indexes, such as those for full text.
    meaning: key(method === undefined ? shapes : "special", where !== undefined, traits),
    ownMeaning: key(ownTraits, ...parts.map(({ prefix }) => prefix)),
    expression: key(parsed.map(meaningOf), condition, method),
    origin: forForeignKey && (forForeignKey === "implied" ? "implied" : "demanded"),
    text: described(
      phrase(`(${listed.join(", ")})`, method && `using ${method}`, where && `where ${shown(where)}`),
      index,
    ),
  };
}

function foreignKeyFeature(foreignKey: ForeignKey, { columnOf, targetOf }: Reading): Feature {
  const { onDelete, onUpdate, traits = [] } = foreignKey;
  const columns = foreignKey.columns.map((column) => columnOf(column) ?? column);
  const target = targetOf(foreignKey);
  const pairs = columns.map((column, place) => key(column, target.columns[place])).sort();
  // RESTRICT differs from NO ACTION only in when it is checked, which not every engine lets one choose.
  const actions = [onDelete, onUpdate].map((action) => (action === "restrict" ? "no action" : action));
  const text = phrase(
    `(${foreignKey.columns.join(", ")}) references ${foreignKey.target.join(".")} (${foreignKey.targetColumns.join(", ")})`,
    onDelete !== "no action" && `on delete ${onDelete}`,
    onUpdate !== "no action" && `on update ${onUpdate}`,
  );
  return {
    kind: "foreign_key",
    columns,
    place: placeOf(columns),
    meaning: key(target.table, pairs, actions, traits),
    ownMeaning: key(onDelete, onUpdate),
    text: described(text, foreignKey),
  };
}

/** `a and b` in one check is the same as in two. */
const checkFeatures = (check: Check, { columnOf }: Reading): Feature[] =>
  conditionsOf(parseExpression(check.expression, columnOf)).map((condition) => ({
    kind: "check",
    columns: columnsIn(condition),
    place: placeOf(columnsIn(condition)),
    meaning: key(check.traits ?? []),
    expression: meaningOf(condition),
    isEngineBound: true,
    text: described(shown(check.expression), check),
  }));

const triggerFeature = (trigger: Trigger): Feature => ({
  kind: "trigger",
  columns: [],
  place: `${trigger.timing} ${trigger.event}`,
  meaning: key(trigger.traits ?? []),
  ownMeaning: key(trigger.ownTraits ?? []),
  code: trigger.body?.replace(/\s+/g, " ").trim() ?? null,
  text: described(`${trigger.name} ${trigger.timing} ${trigger.event}`, trigger),
});

export const ON_UPDATE = "on update ";

function columnFeatures(column: DeclaredColumn, { columnOf, typeOf }: Reading): Feature[] {
  const name = columnOf(column.name) ?? column.name;
  const own = { columns: [name], place: key(name) };
  const { generated, counter } = column;
  function stores(code: string | undefined, when: string): Feature | undefined {
    const found = code && meaningOfDefault(parseExpression(code, columnOf), typeOf(column.name));
    if (!found) return undefined;
    const { portable: meaning, expression } = found;
    return { ...own, kind: "default", place: when + own.place, meaning, expression, text: when + shown(code) };
  }
  const features: (Feature | false | undefined)[] = [
    column.isRequired && { ...own, kind: "not_null", meaning: "", text: "not null" },
    stores(column.default, ""),
    stores(column.onUpdate, ON_UPDATE),
    generated && {
      ...own,
      kind: "generated",
      ownMeaning: key(generated.ownTraits),
      expression: meaningOf(parseExpression(generated.expression, columnOf)),
      isEngineBound: true,
      text: described(shown(generated.expression), generated),
    },
    counter && {
      ...own,
      kind: "sequence",
      meaning: "",
      ownMeaning: key(counter.ownTraits ?? []),
      origin: counter.isImplied ? "implied" : undefined,
      text: described("numbered automatically", counter),
    },
  ];
  return features.filter((feature) => feature !== false && feature !== undefined);
}

/** Unless every side's indexes keep directions, none is compared. */
export function featuresOf(structure: Structure, reading: Reading, hasDirections: boolean): Feature[] {
  const indexes = structure.indexes.map((index) => indexFeature(index, reading, hasDirections));
  const primary = indexes.find(({ kind }) => kind === "primary_key");
  const repeatsPrimary = ({ kind, meaning }: Feature) => kind === "unique" && meaning === primary?.meaning;
  return [
    ...indexes.filter((index) => !repeatsPrimary(index)),
    ...structure.foreignKeys.map((foreignKey) => foreignKeyFeature(foreignKey, reading)),
    ...structure.columns.flatMap((column) => columnFeatures(column, reading)),
    ...structure.checks.flatMap((check) => checkFeatures(check, reading)),
    ...structure.triggers.map(triggerFeature),
  ];
}
