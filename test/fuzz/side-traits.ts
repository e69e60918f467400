import type { Data, Field, Side } from "./data.js";
import { fromThousandths, KINDS, later, thousandths, UNREADABLE } from "./kinds.js";
import type { Random } from "./random.js";

/** A way in which one side may keep its rows differently, with the source's options that make up for it. */
interface SideTrait {
  chance: number;
  fits(side: Side, data: Data): boolean;
  apply(side: Side, data: Data, random: Random): void;
}

export const hasTwins = (columns: readonly { name: string }[]): boolean =>
  new Set(columns.map(({ name }) => name.toLowerCase())).size < columns.length;

/** Whether some side gives the column its type, so that the other sides' text is read as that type. */
export const isTyped = ({ sides }: Data, place: number): boolean =>
  sides.some(({ fields, rows, store }) => {
    const isInferred = store.infersTypes && rows.every((row) => row[place] === null);
    return fields[place].form === "typed" && !isInferred && !store.isLoose;
  });

export const isAllCells = ({ sides }: Data): boolean => sides.every(({ store }) => store.formOf("text") === "cells");

const isDelimited = ({ store }: Side) => store.isDelimited === true;
const isDeclared = ({ store }: Side) => store.declaresTypes === true;
const has = ({ fields }: Side, ...kinds: string[]) => fields.some(({ kind }) => kinds.includes(kind));
const placesOf = ({ fields }: Side, test: (field: Field, place: number) => boolean) =>
  [...fields.keys()].filter((place) => test(fields[place], place));
const isNumber = ({ kind }: Field) => kind === "integer" || kind === "decimal" || kind === "float";

function rewrite(side: Side, place: number, change: (value: string, row: number) => string): void {
  side.rows = side.rows.map((row, index) => (row[place] === null ? row : row.with(place, change(row[place], index))));
}

export function isUnique({ rows }: Side, { columns }: Data): boolean {
  const keys = rows.map((row) => row.filter((_, place) => columns[place].isKey));
  return !keys.some((key) => key.includes(null)) && new Set(keys.map((key) => key.join("\0"))).size === keys.length;
}

const ZONES = { "Asia/Kolkata": 5.5 * 3600, "Etc/GMT+8": -8 * 3600, "+05:45": 5.75 * 3600, "-03": -3 * 3600 };

const DATE_FORMATS = [
  ["DD/MM/YYYY", "DD/MM/YYYY HH:mm:ss"],
  ["%d/%m/%Y", "%d/%m/%Y %H:%M:%S"],
  ["%d/%m/%Y", "%d/%m/%Y %T"],
];

/** They are applied in this order, so a later one sees what the earlier ones did. */
export const SIDE_TRAITS: Record<string, SideTrait> = {
  "columns in another order": {
    chance: 0.15,
    fits: () => true,
    apply(side, _, random) {
      side.order = random.shuffled(side.order);
    },
  },
  "32-bit floats": {
    chance: 0.7,
    fits: (_, { sides, columns }) => sides.length === 2 && columns.some(({ name }) => name === "weight"),
    apply({ fields }) {
      for (const field of fields) field.isSingle = field.name === "weight";
    },
  },
  "names in capitals": {
    chance: 0.1,
    fits: (side, { columns }) => side.name !== "left" && !hasTwins(columns),
    apply({ fields }) {
      for (const field of fields) field.name = field.name.toUpperCase();
    },
  },
  "names in another style": {
    chance: 0.1,
    fits: (side, { columns }) => side.name !== "left" && !hasTwins(columns),
    apply(side, _, random) {
      const mark = random.pick(side.store.name === "avro" ? ["_"] : ["_", "-", " "]);
      for (const field of side.fields)
        field.name = field.name.replaceAll("_", "").replace(/^\w(?=\w+$)/, (first) => first.toUpperCase() + mark);
      side.hasLooseNames = true;
    },
  },
  "a renamed column": {
    chance: 0.1,
    fits: (side, { columns }) => side.name === "right" && !hasTwins(columns),
    apply({ fields }, _, random) {
      random.pick(fields).name = "renamed";
    },
  },
  "a column of its own": {
    chance: 0.05,
    // Where the rows give the columns, an empty table has none.
    fits: (side, { sides }) => sides.every(({ rows, store }) => rows.length > 0 || !store.infersTypes) && !side.extra,
    apply(side) {
      side.extra = `only_${side.name}`;
    },
  },
  "values kept as text": {
    chance: 0.1,
    fits: isDeclared,
    apply({ fields }, _, random) {
      random.pick(fields).form = "text";
    },
  },
  "booleans as integers": {
    chance: 0.3,
    fits: (side) => has(side, "boolean") && isDeclared(side),
    apply({ fields }, { sides }) {
      for (const [place, field] of fields.entries()) {
        const isBoolean = (other: Field) => other !== field && other.kind === "boolean" && other.form === "typed";
        if (field.kind !== "boolean" || field.form !== "typed") continue;
        if (!sides.some((side) => isBoolean(side.fields[place]) && isDeclared(side))) continue;
        Object.assign(field, { kind: "integer", isRespelled: true, isComputed: true });
        field.writers.push((value) => (value === "true" ? "1" : "0"));
      }
    },
  },
  "decimals of one place": {
    chance: 0.1,
    fits: (side, { sides }) => side.name === "right" && sides.length === 2 && sides.every(isDeclared),
    apply(side, { columns }, random) {
      const half = random.pick([0n, 50n]);
      for (const place of placesOf(side, ({ kind }, place) => kind === "decimal" && !columns[place].isKey)) {
        side.fields[place].scale = 1;
        rewrite(side, place, (value) => {
          const count = thousandths(value);
          return fromThousandths(((count + (count < 0n ? -half : half)) / 100n) * 100n);
        });
      }
    },
  },
  expr: {
    chance: 0.08,
    fits: isDeclared,
    apply(side, _, random) {
      const field = random.pick(side.fields);
      if (field.form !== "typed" || field.isComputed || !/^\w+$/.test(field.name)) return;
      const name = side.store.quote(field.name);
      if (field.kind === "text") {
        field.writers.push((value) => `#${value}`);
        side.options.expr = [`${field.name}=substr(${name}, 2)`];
      } else if (field.kind === "integer") {
        field.writers.push((value) => String(BigInt(value) + 7n));
        side.options.expr = [`${field.name}=${name} - 7`];
      } else return;
      field.isComputed = true;
    },
  },
  timezone: {
    chance: 0.1,
    fits: (side, data) =>
      has(side, "timestamp") &&
      (isDeclared(side) || isDelimited(side)) &&
      side.fields.every(({ kind }, place) => kind !== "timestamp" || isTyped(data, place)),
    apply(side, _, random) {
      const ofSide = random.pick(Object.entries(ZONES));
      const zones = [ofSide[0]];
      for (const field of side.fields.filter(({ kind }) => kind === "timestamp")) {
        const isOwn = /^[\w -]+$/.test(field.name) && random.chance(0.5);
        const [zone, offset] = isOwn ? random.pick(Object.entries(ZONES)) : ofSide;
        if (isOwn) zones.unshift(`${field.name}=${zone}`);
        field.writers.push((value) => later(value, offset));
        field.isComputed = true;
      }
      side.options.timezone = zones;
    },
  },
  "date format": {
    chance: 0.25,
    fits: (side) => isDelimited(side) && has(side, "date", "timestamp"),
    apply(side, _, random) {
      side.options.dateFormat = random.pick(DATE_FORMATS);
      for (const field of side.fields.filter(({ kind }) => kind === "date" || kind === "timestamp")) {
        field.writers.push((value) => value.replace(/^(\d{4})-(\d\d)-(\d\d)(?=( [\d:]+)?$)/, "$3/$2/$1"));
      }
    },
  },
  "other spellings": {
    chance: 0.3,
    fits: (side) => side.fields.some(({ form }) => form !== "typed"),
    apply(side, data, random) {
      for (const [place, field] of side.fields.entries()) {
        if (field.form === "typed" || field.kind === "text" || field.writers.length > 0) continue;
        const isPadded = isAllCells(data) && field.kind === "decimal";
        if (!isPadded && !isTyped(data, place)) continue;
        const stream = random.fork(field.name);
        const respell = isPadded ? (value: string) => value.replace(/\.\d\d?$/, "$&0") : KINDS[field.kind].respell;
        field.writers.push((value, row) => (stream.fork(row).chance(0.5) ? respell(value, stream.fork(~row)) : value));
        field.isRespelled = true;
      }
    },
  },
  "decimal comma": {
    chance: 0.2,
    // The option would turn the texts of the column "code" too, and it does not read exponents.
    fits: (side, { columns }) =>
      isDelimited(side) &&
      has(side, "decimal") &&
      !has(side, "float") &&
      !columns.some(({ name }) => name === "code") &&
      !side.fields.some((field) => isNumber(field) && field.isRespelled),
    apply(side) {
      side.options.decimal = ",";
      for (const field of side.fields.filter(isNumber)) field.writers.push((value) => value.replace(".", ","));
    },
  },
  amounts: {
    chance: 0.1,
    fits: (side) => isDelimited(side) && has(side, "decimal") && !side.fields.some((field) => field.isRespelled),
    apply(side) {
      side.options.units = ["€"];
      for (const field of side.fields.filter(({ kind }) => kind === "decimal"))
        field.writers.push((value) => `${value} €`);
    },
  },
  "an unreadable cell": {
    chance: 0.15,
    fits: (side) => side.name === "right" && isDelimited(side) && has(side, "decimal"),
    apply(side, { columns }, random) {
      const misspell = (value: string) =>
        side.options.decimal ? `${value}${value.includes(".") ? "" : "."}0000` : `${value} kg`;
      for (const place of placesOf(side, ({ kind }, place) => kind === "decimal" && !columns[place].isKey)) {
        const at = random.integer(0, side.rows.length - 1);
        rewrite(side, place, (value, row) => (row === at ? UNREADABLE + misspell(value) : value));
        const field = side.fields[place];
        const { writers } = field;
        field.isComputed = true;
        field.writers = [
          (value, row) =>
            value.startsWith(UNREADABLE) ? value.slice(1) : writers.reduce((text, write) => write(text, row), value),
        ];
      }
    },
  },
  "null values": {
    chance: 0.15,
    fits: isDelimited,
    apply(side, _, random) {
      side.options.nullValues = [random.pick(["NA", "(none)"])];
    },
  },
  delimiter: {
    chance: 0.25,
    fits: ({ store }) => store.name === "csv",
    apply(side, _, random) {
      side.options.delimiter = random.pick([";", "|", "\t", ",", "^"]);
    },
  },
  title: {
    chance: 0.15,
    fits: isDelimited,
    apply(side, _, random) {
      side.title = random.pick([["Monthly report"], ["Monthly report", ""], ["Report", "Made by finance", ""]]);
      if (random.chance(0.5) || side.rows.length === 0) side.options.skipRows = side.title.length;
    },
  },
  footer: {
    chance: 0.08,
    fits: isDelimited,
    apply(side, _, random) {
      side.options.skipFooter = random.integer(1, 3);
    },
  },
  "short rows": {
    chance: 0.08,
    fits: isDelimited,
    apply(side) {
      side.options.padRows = true;
    },
  },
  "rows of NULLs": {
    chance: 0.04,
    fits: (side, { sides }) => sides.length === 2 && !side.options.nullValues,
    apply(side, { columns, sides }, random) {
      const blank = columns.map(() => null);
      const able = sides.filter(({ options }) => !options.nullValues);
      for (const each of random.chance(0.6) ? able : [side]) {
        each.rows = each.rows.toSpliced(random.integer(0, each.rows.length), 0, blank);
      }
    },
  },
  index: {
    chance: 0.6,
    fits: ({ store }, { columns }) => store.hasIndexes === true && columns[0].isKey,
    apply(side, data, random) {
      side.index = random.chance(0.8) && isUnique(side, data) ? "primary key" : "index";
    },
  },
};
