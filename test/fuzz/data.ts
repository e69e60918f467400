import { KINDS, type Kind, type KindName, later, type Value } from "./kinds.js";
import type { Random } from "./random.js";
import { isUnique, SIDE_TRAITS } from "./side-traits.js";
import type { Form, Store, Table } from "./stores/store.js";

export interface Column {
  name: string;
  kind: KindName;
  isKey: boolean;
  /** Where its values come from, if not from its kind. */
  values: Kind;
}

/** By the place of each column in `Data.columns`. */
export type Row = readonly Value[];

/** How one side keeps a column. */
export interface Field {
  name: string;
  kind: KindName;
  form: Form;
  scale: number;
  /** From a value to what is stored, in turn. */
  writers: ((value: string, row: number) => string)[];
  /** What is stored is another value, which the side's expr or timezone turns back. */
  isComputed?: boolean;
  isRespelled?: boolean;
  isSingle?: boolean;
}

export interface Side {
  name: string;
  store: Store;
  rows: Row[];
  fields: Field[];
  /** The places of the fields, in the order that they are stored. */
  order: number[];
  /** A column that no other side has. */
  extra?: string;
  /** Its names pair only with `--match-names loose`. */
  hasLooseNames?: boolean;
  index?: "primary key" | "index";
  /** The source's options. */
  options: Record<string, unknown>;
  /** Lines above the header, which the product has to find unless `skipRows` is set. */
  title?: string[];
  random: Random;
}

/** Tables with planted differences, and how they are to be stored. */
export interface Data {
  columns: Column[];
  sides: Side[];
  isLarge: boolean;
  /** Parquet files in no order, with more cells than a join may hold. */
  isInPasses: boolean;
  /** One program wrote both sides, so that most of their bytes are the same. */
  isOneExport: boolean;
}

const KEYS: { weight: number; kinds: KindName[] }[] = [
  { weight: 6, kinds: ["integer"] },
  { weight: 4, kinds: ["text"] },
  { weight: 2, kinds: ["uuid"] },
  { weight: 2, kinds: ["integer", "text"] },
  { weight: 1, kinds: ["text", "date"] },
  { weight: 2, kinds: ["boolean", "integer"] },
  { weight: 1, kinds: ["decimal"] },
  { weight: 1, kinds: ["date"] },
  { weight: 1, kinds: ["timestamp"] },
  { weight: 3, kinds: [] },
];

/** Large tables are cut at samples of these. */
const SAMPLED_KEYS = KEYS.filter(({ kinds }) => kinds[0] === "text" || kinds[0] === "uuid");

/** `cell` is the length of the texts in one column, so that rows cross the product's buffers. */
const SIZES: { weight: number; rows: [number, number]; cell?: number }[] = [
  { weight: 40, rows: [0, 2] },
  { weight: 700, rows: [3, 40] },
  { weight: 200, rows: [41, 400] },
  { weight: 20, rows: [1000, 5000] },
  { weight: 20, rows: [1, 30], cell: 5000 },
  { weight: 5, rows: [1, 20], cell: 70_000 },
  { weight: 1, rows: [30, 40], cell: 500_000 },
  { weight: 0.5, rows: [170, 400], cell: 100_000 },
  { weight: 1, rows: [1, 3], cell: 3_000_000 },
  { weight: 1, rows: [1, 2], cell: 10_000_000 },
  { weight: 0.5, rows: [200_000, 300_000] },
];

const SIZE_CLASSES = {
  any: SIZES,
  large: [
    { weight: 3, rows: [200_000, 300_000] },
    { weight: 1, rows: [530_000, 600_000] },
  ] as typeof SIZES,
  tiny: [
    { weight: 1, rows: [0, 2] },
    { weight: 3, rows: [3, 20] },
  ] as typeof SIZES,
  heavy: SIZES.filter(({ cell = 0 }) => cell >= 100_000),
};

export type SizeClass = keyof typeof SIZE_CLASSES;

const column = (name: string, kind: KindName, values: Partial<Kind> = {}, isKey = false): Column => ({
  name,
  kind,
  isKey,
  values: { ...KINDS[kind], ...values },
});

export const NUMERIC_TEXT = "code";
const CODES = ["1.5", "1.50", "7", "007", "7.0", "1e3", "1000", "a"];

/** Each is the shortest spelling of a 32-bit float, and some are neighbours. */
const SINGLES = ["0", "0.1", "0.10000001", "-1.5", "1e-7", "1048576.2", "1048576.4", "1.2379401e+27", "12345.67"];

const COLUMNS: { chance: number; make(): Column[] }[] = [
  { chance: 0.5, make: () => [column("note", "text")] },
  { chance: 0.3, make: () => [column("qty", "integer")] },
  { chance: 0.5, make: () => [column("amount", "decimal")] },
  { chance: 0.15, make: () => [column("ratio", "float")] },
  {
    chance: 0.12,
    make: () => [column("weight", "float", { any: (random) => random.pick(SINGLES), near: (_, r) => r.pick(SINGLES) })],
  },
  { chance: 0.15, make: () => [column("paid", "boolean")] },
  { chance: 0.1, make: () => [column("token", "uuid")] },
  { chance: 0.25, make: () => [column("due", "date")] },
  { chance: 0.35, make: () => [column("seen", "timestamp")] },
  {
    chance: 0.1,
    make: () => [column("instant", "timestamp", { near: (value, random) => later(value, random.pick([1e-6, 0.5])) })],
  },
  {
    chance: 0.1,
    make: () => [column(NUMERIC_TEXT, "text", { any: (random) => random.pick(CODES), near: (_, r) => r.pick(CODES) })],
  },
  { chance: 0.1, make: () => [column("pH", "decimal"), column("PH", "integer")] },
  { chance: 0.05, make: () => [column('it\'s "odd"', "text")] },
  { chance: 0.02, make: () => Array.from({ length: 20 }, (_, index) => column(`wide${index}`, "integer")) },
];

const longText = (length: number) =>
  column("body", "text", {
    any(random) {
      const unit = random.pick(["x", "x", "lorem ipsum, ", 'a "b"\n', "é日"]);
      return unit.repeat((length * random.pick([1, 1, 1, 0.9])) / Buffer.byteLength(unit));
    },
  });

/** Other integer keys have gaps and outliers, and so never take the paths for keys that fill their range. */
function counting(random: Random): Column {
  const [first, step] = [random.pick([1n, 1n, 0n, -7n, 2n ** 31n - 9n, 2n ** 53n - 9n]), random.pick([1, 1, 2])];
  return column("id", "integer", { nth: (index) => String(first + BigInt(index * step)) }, true);
}

function columnsOf(random: Random, cell: number | undefined, isLarge: boolean, keys: typeof KEYS): Column[] {
  const { kinds } = keys.length > 1 && random.part("key") ? random.fork("key shape").weighted(keys) : keys[0];
  const columns = kinds.map((kind, index) => column(["id", "part"][index], kind, {}, true));
  for (const { chance, make } of COLUMNS) {
    const made = make();
    if (!(isLarge && columns.length + made.length > 4) && random.part(`column ${made[0].name}`, chance))
      columns.push(...made);
  }
  if (cell && random.part("long cells")) columns.push(longText(cell));
  // In a text file of one column, a NULL would be a blank line.
  while (columns.length < 2) columns.push(column(`filler${columns.length}`, "integer"));
  return columns;
}

function rowMaker(random: Random, columns: readonly Column[]): (index: number) => Value[] {
  const streams = columns.map(({ name }) => random.fork(name));
  const nulls = streams.map((stream) => stream.fork("nulls").pick([0, 0.1, 0.1, 0.1, 0.5, 0.5, 1]));
  const [repeats, nullKeys] = [random.part("duplicate keys", 0.15), random.part("NULL keys", 0.12)];
  const isCompound = columns[1].isKey;
  return (index) => {
    const nth = repeats?.fork(index).chance(0.3) ? Math.floor(index / 3) : index;
    return columns.map(({ isKey, values }, place) => {
      const own = streams[place].fork(isKey ? nth : index);
      if (!isKey) return own.chance(nulls[place]) ? null : values.any(own);
      if (nullKeys && nth < 500 && own.fork("null").chance(0.1)) return null;
      const part = isCompound && place === 0 ? nth >> 2 : nth;
      return values.nth(part, streams[place].fork(part));
    });
  };
}

interface Edit {
  /** The copies that the side has of each row, to be changed in place. */
  copies: Row[][];
  at: number;
  place: number;
  columns: readonly Column[];
  random: Random;
}

const setCell = ({ copies, at, place }: Edit, value: (old: Value) => Value) => {
  copies[at] = copies[at].map((row, copy) => (copy === 0 ? row.with(place, value(row[place])) : row));
};

function nudge(edit: Edit) {
  const { values } = edit.columns[edit.place];
  setCell(edit, (old) => (old === null ? values.any(edit.random) : values.near(old, edit.random)));
}

const EDITS: { weight: number; apply(edit: Edit): void }[] = [
  { weight: 6, apply: nudge },
  { weight: 2, apply: (edit) => setCell(edit, () => edit.columns[edit.place].values.any(edit.random)) },
  { weight: 1, apply: (edit) => setCell(edit, (old) => (edit.columns[edit.place].isKey ? old : null)) },
  { weight: 4, apply: ({ copies, at }) => void copies.splice(at, 1, []) },
  { weight: 1, apply: ({ copies, at }) => void copies.fill([], at, at + Math.ceil(copies.length / 5)) },
  { weight: 0.1, apply: ({ copies }) => void copies.fill([]) },
  { weight: 0.7, apply: ({ copies, at }) => void copies.splice(at, 1, [...copies[at], ...copies[at]]) },
  {
    // Two rows trade a value, which leaves a careless checksum as it was.
    weight: 1,
    apply(edit) {
      const other = { ...edit, at: (edit.at + 1) % edit.copies.length };
      const [mine, theirs] = [edit, other].map(({ copies, at, place }) => copies[at][0]?.[place]);
      if (mine === undefined || theirs === undefined) return;
      setCell(edit, () => theirs);
      setCell(other, () => mine);
    },
  },
  {
    weight: 0.5,
    apply(edit) {
      const step = edit.random.pick([1, 2, 10]);
      for (let at = 0; at < edit.copies.length; at += step) nudge({ ...edit, at, random: edit.random.fork(at) });
    },
  },
];

function editedRows(random: Random, base: readonly Row[][], columns: readonly Column[], edits: number): Row[] {
  const copies = [...base];
  for (let number = 0; number < edits && base.length > 0; number++) {
    const own = random.part(`edit ${number}`);
    if (!own) continue;
    // Rows are lost at the ends more often than between.
    const at = own.pick([0, base.length - 1, ...[1, 2, 3, 4].map(() => own.integer(0, base.length - 1))]);
    const ranks = columns.map(({ name, isKey }) => own.fork(name).fraction() * (isKey ? 0.6 : 1));
    own.weighted(EDITS).apply({ copies, at, place: ranks.indexOf(Math.max(...ranks)), columns, random: own });
  }
  return copies.flat();
}

/** Changes or drops rows all through a table, as densely as makes a slice choose other buckets. */
function scattered(random: Random, base: readonly Row[][], columns: readonly Column[]): Row[][] {
  const copies = [...base];
  const [spacing, dropped] = [random.pick(base.length > 1000 ? [8, 40, 100, 600] : [8, 15]), random.pick([0, 0.3])];
  for (let at = 0; at < copies.length; at += random.integer(1, 2 * spacing)) {
    if (random.chance(dropped)) copies[at] = [];
    else nudge({ copies, at, place: columns.length - 1, columns, random: random.fork(at) });
  }
  return copies;
}

/** Of a few rows, which every side draws among, repeats some or takes a part of their key away. */
function withUnfitKeys(random: Random, base: readonly Row[][], columns: readonly Column[]): Row[][] {
  const copies = [...base];
  for (const at of [3, 4, 100].filter(() => random.chance(0.5))) {
    const edit = { copies, at, place: columns.length - 1, columns, random };
    if (random.chance(0.25)) setCell({ ...edit, place: columns[1].isKey ? random.integer(0, 1) : 0 }, () => null);
    else copies[at] = [...copies[at], ...copies[at]];
    if (random.chance(0.5)) nudge(edit);
  }
  return copies;
}

/** Changes so many rows that the engine of a join counts them. */
function nudged(random: Random, base: readonly Row[][], columns: readonly Column[]): Row[][] {
  const copies = [...base];
  for (const at of copies.keys()) nudge({ copies, at, place: columns.length - 1, columns, random: random.fork(at) });
  return copies;
}

/** Rows of empty cells have rules of their own in text files, so they are planted only on purpose. */
function withContent(row: Row, columns: readonly Column[], random: Random): Row {
  if (row.some((value) => value?.trim())) return row;
  return row.with(-1, columns[columns.length - 1].values.nth(1, random.fork("content")));
}

/** Those in which identical records, chunks or files cancel. One that is named twice is twice as likely. */
const CANCELLING_STORES = [
  "csv",
  "csv",
  "tsv",
  "jsonl",
  "parquet",
  "parquet",
  "parquet",
  "csv files",
  "parquet files",
  "delta",
  "iceberg",
];

export function makeData(random: Random, stores: readonly Store[], sizeClass: SizeClass): Data {
  const size = random.fork("size").weighted(SIZE_CLASSES[sizeClass]);
  // A slice has several runs of unequal buckets to fetch as ranges only in a table of some length.
  const hasManyRanges = sizeClass === "any" && size.rows[1] === 400 && !size.cell && random.part("many ranges", 0.15);
  // So does a join that sets rows apart, since they have to be few among the others.
  const isMiddling = sizeClass === "any" && size.rows[1] === 400 && !size.cell && !hasManyRanges;
  const hasUnfitKeys = isMiddling ? random.part("a few unfit keys", 0.2) : undefined;
  const count = (hasManyRanges || hasUnfitKeys)?.integer(600, 990) ?? random.fork("rows").integer(...size.rows);
  const isLarge = count > 100_000;
  // Slices need a key with ranges and an index on every side, which chance alone seldom gives.
  const indexed = stores.filter(({ hasIndexes }) => hasIndexes);
  const parquet = stores.filter(({ name }) => ["parquet", "parquet files", "delta"].includes(name));
  const isInPasses = count > 500_000 && parquet.length > 0 && random.fork("passes").chance(0.7);
  const isSliced = isLarge && !isInPasses && indexed.length > 0 && random.fork("sliced").chance(0.6);
  const isSampled = hasManyRanges || (isSliced && random.fork("sampled").chance(0.5));
  const keys = isSampled ? SAMPLED_KEYS : isSliced || isInPasses ? KEYS.slice(0, 1) : KEYS;
  const columns = columnsOf(random, size.cell, isLarge, keys);
  const counter = random.part("counting keys", isInPasses ? 0.9 : 0.35);
  if (counter && columns[0].isKey && columns[0].kind === "integer") columns[0] = counting(counter);
  while (isInPasses && columns.length < 7) columns.push(column(`filler${columns.length}`, "boolean"));
  const rowAt = rowMaker(random, columns);
  const block = Math.ceil(count / 16);
  const isKept = (index: number) =>
    random.parts.keeps(`rows from ${index - (index % block)}`) &&
    (block === 1 || count > 500 || random.parts.keeps(`row ${index}`));
  const base = Array.from({ length: count }, (_, index) => (isKept(index) ? [rowAt(index)] : []));

  // Nor does it often give a primary key on a server on every side, whose buckets are read as ranges.
  const servers = stores.filter(
    ({ name, holds }) => ["postgresql", "mysql"].includes(name) && (holds?.(columns, size.cell ?? 0) ?? true),
  );
  const isRanged =
    servers.length > 0 && columns[0].isKey && random.part("primary keys", isSampled ? 0.9 : 0.1) !== undefined;
  const holding = (some: readonly Store[]) => some.filter((store) => store.holds?.(columns, size.cell ?? 0) ?? true);
  const wanted = holding(isInPasses ? parquet : isRanged ? servers : isSliced ? indexed : stores);
  const able = wanted.length > 0 ? wanted : holding(stores);
  if (able.length === 0) throw new Error("None of the stores can hold this case's columns. Add csv to --stores.");
  const files = CANCELLING_STORES.flatMap((one) => able.filter(({ name }) => name === one));
  const oneExport = files.length > 0 && random.part("one export", 0.25) ? random.within("both") : undefined;
  const names = ["left", "right", ...(!oneExport && random.part("third source", 0.12) ? ["source3"] : [])];
  const one = random.fork("one store").chance(hasUnfitKeys ? 0.9 : 0.3)
    ? random.fork("store").weighted(able)
    : undefined;
  const shared = oneExport?.fork("store").pick(files) ?? one;
  const isCopy = random.fork("copy").chance(0.15);
  const shuffling = ({ name }: Store) => (isInPasses ? 1 : oneExport && name !== "csv" ? 0 : 0.3);
  const sides = names.map((name, index): Side => {
    const own = random.within(name);
    const store = own.part("store") ? (shared ?? own.fork("which store").weighted(able)) : stores[0];
    const edits = isCopy ? 0 : own.integer(0, (index === 0 ? 2 : 6) / (oneExport ? 2 : 1));
    const scatter = (isSliced || isRanged) && index === 1 ? own.part("scattered", 0.6) : undefined;
    const everywhere = isLarge && index === 1 ? own.part("nearly every row differs", 0.2) : undefined;
    const spread = everywhere ? nudged(everywhere, base, columns) : scatter ? scattered(scatter, base, columns) : base;
    const rows = editedRows(
      own,
      hasUnfitKeys ? withUnfitKeys(own.fork("unfit"), spread, columns) : spread,
      columns,
      edits,
    );
    return {
      name,
      store,
      rows: (own.part("shuffled", shuffling(store))?.shuffled(rows) ?? rows).map((row) =>
        withContent(row, columns, random),
      ),
      fields: columns.map(({ name, kind }) => ({ name, kind, form: store.formOf(kind), scale: 3, writers: [] })),
      order: [...columns.keys()],
      index: isSliced ? "index" : undefined,
      options: {},
      random: oneExport ?? own,
    };
  });
  const data = { columns, sides, isLarge, isInPasses, isOneExport: oneExport !== undefined };
  for (const [name, { chance, fits, apply }] of Object.entries(SIDE_TRAITS)) {
    if (oneExport && !sides.every((side) => fits(side, data))) continue;
    for (const side of sides) {
      const own = fits(side, data) && side.random.part(name, oneExport ? chance / 3 : chance);
      if (own) apply(side, data, own);
    }
  }
  for (const side of isRanged ? sides : []) if (isUnique(side, data)) side.index = "primary key";
  return data;
}

export const keyPlaces = ({ columns }: Data): number[] => [...columns.keys()].filter((place) => columns[place].isKey);

/** The side as its store is to write it. */
export function tableOf(side: Side, data: Data, rows = side.rows): Table {
  const { fields, order, extra } = side;
  const written = (value: Value, { writers }: Field, row: number) =>
    value === null ? null : writers.reduce((text, write) => write(text, row), value);
  const more = extra ? [{ name: extra, kind: "integer" as const, scale: 0, isKey: false }] : [];
  return {
    name: side.name,
    columns: [
      ...order.map((place) => {
        const { name, kind, form, scale, isSingle } = fields[place];
        return { name, kind: form === "text" ? "text" : kind, scale, isSingle, isKey: data.columns[place].isKey };
      }),
      ...more,
    ],
    key: keyPlaces(data).map((place) => fields[place].name),
    index: side.index,
    rows: rows.map((row, index) => [
      ...order.map((place) => written(row[place], fields[place], index)),
      ...more.map(() => (row.some((value) => value !== null) ? "1" : null)),
    ]),
    title: side.title,
    options: side.options,
  };
}
