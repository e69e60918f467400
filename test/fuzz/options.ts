import { type Data, keyPlaces, type Row, type Side } from "./data.js";
import { DAY, EPOCH, finestUnits, later, micros, thousandths, UNREADABLE } from "./kinds.js";
import type { Question } from "./model.js";
import type { Random } from "./random.js";
import { hasTwins, isAllCells, isTyped } from "./side-traits.js";

/** One comparison: what the product is told, and the same as the model is told it. */
export interface Run {
  data: Data;
  options: Record<string, unknown>;
  sideOptions: Record<string, unknown>[];
  question: Question;
}

/** An option of the product. `apply` sets it and says what it means, or does nothing where it makes no sense. */
interface Option {
  chance: number;
  apply(run: Run, random: Random): void;
}

/** The columns that the key leaves. Those of one run can only become fewer. */
const others = ({ question: { compared, key, ages } }: Run) =>
  compared.filter((place) => !key.includes(place) && place !== ages?.place);
const namesOf = ({ data }: Run, places: readonly number[]) => places.map((place) => data.columns[place].name);
const isPlain =
  ({ data }: Run) =>
  (place: number) =>
    /^\w+$/.test(data.columns[place].name);
const hasColumns = ({ rows, store }: Side) => rows.length > 0 || !store.infersTypes;

const RELATIONS: Record<string, (gap: bigint) => boolean> = {
  "<>": (gap) => gap !== 0n,
  "=": (gap) => gap === 0n,
  ">": (gap) => gap > 0n,
  "<=": (gap) => gap <= 0n,
};

/** A condition on a column that these sides can all filter by. */
function condition({ data }: Run, sides: readonly Side[], random: Random) {
  const isUsable = (side: Side, place: number) => {
    const { form, kind, isComputed, isRespelled } = side.fields[place];
    const isOrdered = kind === "date" ? !side.store.infersTypes : form !== "text";
    return (
      ["integer", "decimal", "date"].includes(kind) && isOrdered && !isComputed && !(isRespelled && form === "text")
    );
  };
  const places = [...data.columns.keys()].filter((place) => sides.every((side) => isUsable(side, place)));
  if (places.length === 0 || !sides.every(hasColumns)) return undefined;
  const place = random.pick(places);
  const isDate = data.columns[place].kind === "date";
  const [relation, holds] = random.pick(Object.entries(RELATIONS));
  const bound = isDate ? "2020-01-03" : random.pick(["0", "0", "1", "5", "0.3", "1.5", "100"]);
  const amount = isDate ? micros : thousandths;
  const orNull = random.chance(0.3);
  const compared = (name: string) => `${name} ${relation} ${isDate ? `'${bound}'` : bound}`;
  return {
    place,
    sql: (name: string) => (orNull ? `${compared(name)} or ${name} is null` : compared(name)),
    keeps: (row: Row) => (row[place] === null ? orNull : holds(amount(row[place]) - amount(bound))),
  };
}

/** The age, as of now, of noon on one of the days that the values fall on. */
function cutoff(day: number) {
  const moment = later(EPOCH, (day + 0.5) * DAY);
  return { moment, age: `${Math.round(Date.now() / 1000 - Number(micros(moment)) / 1e6)}s` };
}

const flag = (name: "ignoreCase" | "trim" | "emptyAsNull"): Option => ({
  chance: 0.1,
  apply({ options, question }) {
    options[name] = question[name] = true;
  },
});

const setting = (chance: number, name: string, values: readonly unknown[]): Option => ({
  chance,
  apply({ options }, random) {
    options[name] = random.pick(values);
  },
});

const abs = (count: bigint) => (count < 0n ? -count : count);

/** They are applied in this order, so a later one sees what the earlier ones did. */
const OPTIONS: Record<string, Option> = {
  "no key": {
    chance: 0.07,
    apply({ options, question }) {
      delete options.key;
      options.noKey = true;
      question.key = [];
    },
  },
  "key by the second side's names": {
    chance: 0.3,
    apply({ options, question, data }) {
      if (options.key && data.sides.every(hasColumns))
        options.key = question.key.map((place) => data.sides[1].fields[place].name);
    },
  },
  "key from the catalog": {
    chance: 0.4,
    apply({ options, data }) {
      if (options.key && data.sides[0].index === "primary key") delete options.key;
    },
  },
  where: {
    chance: 0.2,
    apply(run, random) {
      const { sides, columns } = run.data;
      const found = condition(run, sides, random);
      if (!found || hasTwins(columns)) return;
      const { name } = columns[found.place];
      if (sides.some(({ fields }) => fields[found.place].name !== name)) return;
      run.options.where = found.sql(name);
      for (const filters of run.question.filters) filters.push(found.keeps);
    },
  },
  "where on a side": {
    chance: 0.12,
    apply(run, random) {
      for (const [index, side] of run.data.sides.entries()) {
        const found = random.chance(0.7) && condition(run, [side], random);
        // To the SQL of a file, two names that differ in case are one.
        if (!found || (hasTwins(side.fields) && !side.store.isDatabase)) continue;
        run.sideOptions[index].where = found.sql(side.store.quote(side.fields[found.place].name));
        run.question.filters[index].push(found.keeps);
      }
    },
  },
  head: {
    chance: 0.06,
    apply({ data, sideOptions, question }, random) {
      const rows = random.pick([1, 3, 10, 100]);
      for (const [index, { store }] of data.sides.entries()) {
        if (store.keepsOrder) sideOptions[index].head = question.heads[index] = rows;
      }
    },
  },
  ages: {
    chance: 0.3,
    apply(run, random) {
      const { columns, sides } = run.data;
      // Text with an offset other than UTC's has no age, and a date that is spelled as its midnight is as old as that.
      const mayAgeOtherwise = ({ isComputed, isRespelled }) => isComputed || isRespelled;
      const hasAge = (place: number) =>
        ["date", "timestamp"].includes(columns[place].kind) &&
        sides.every(({ fields: { [place]: field } }) => field.form === "typed" || !mayAgeOtherwise(field));
      const places = others(run).filter(hasAge);
      if (places.length === 0 || !sides.every(hasColumns)) return;
      const place = random.pick(places);
      const day = random.integer(-1, 5);
      const [hasMin, hasMax] = random.pick([
        [true, false],
        [false, true],
        [true, true],
      ]);
      const [min, max] = [hasMin ? cutoff(day) : undefined, hasMax ? cutoff(day - random.integer(1, 3)) : undefined];
      Object.assign(run.options, { updateColumn: columns[place].name, minAge: min?.age, maxAge: max?.age });
      run.question.ages = { place, recentFrom: min?.moment, windowFrom: max?.moment };
    },
  },
  recheck: setting(0.15, "recheck", ["0s", "0.001s"]),
  // A tenth of a second's rows make a slice, so these give a few slices and hardly any wait.
  "rows per second": {
    chance: 0.12,
    apply({ options, data: { sides } }, random) {
      options.rowsPerSecond = Math.max(20, ...sides.map(({ rows }) => rows.length)) * random.pick([2, 3, 5, 1000]);
    },
  },
  columns: {
    chance: 0.12,
    apply(run, random) {
      const left = others(run).filter((place) => !isPlain(run)(place) || random.fork(place).chance(0.5));
      const chosen = run.question.compared.filter(
        (place) => !left.includes(place) && !run.question.key.includes(place),
      );
      if (chosen.length === 0) return;
      run.options.columns = namesOf(run, chosen);
      run.question.compared = run.question.compared.filter((place) => !left.includes(place));
      run.question.countsExtras = false;
    },
  },
  "ignore columns": {
    chance: 0.15,
    apply(run, random) {
      const left = others(run).filter((place) => isPlain(run)(place) && random.fork(place).chance(0.4));
      if (left.length === others(run).length || run.options.columns) return;
      run.options.ignoreColumns = [...namesOf(run, left), "only_%"];
      run.question.compared = run.question.compared.filter((place) => !left.includes(place));
      run.question.countsExtras = false;
    },
  },
  "auto-intersect": {
    chance: 0.1,
    apply({ options, question }) {
      options.autoIntersect = true;
      question.countsExtras = false;
    },
  },
  "ignore case": flag("ignoreCase"),
  trim: flag("trim"),
  "empty as null": flag("emptyAsNull"),
  tolerance: {
    chance: 0.15,
    apply(run, random) {
      const { data, question, options } = run;
      const places = others(run).filter(
        (place) =>
          ["integer", "decimal", "float", "timestamp"].includes(data.columns[place].kind) &&
          (isTyped(data, place) || isAllCells(data)),
      );
      if (places.length === 0 || question.key.length === 0) return;
      const place = random.pick(places);
      const { name, kind } = data.columns[place];
      if (kind === "timestamp") {
        options.toleranceAbs = [`${name}=1s`];
        question.nearness.push({ place, isNear: (a, b) => abs(micros(a) - micros(b)) <= 1_000_000n });
        return;
      }
      const bounds = kind === "float" ? ["1e-17", "4e-16", "1e-8", "0.1", "6.5"] : ["0.001", "0.01", "0.4", "1"];
      const [isRelative, bound] = [random.chance(0.3), random.pick(bounds)];
      options[isRelative ? "toleranceRel" : "toleranceAbs"] = [`${name}=${bound}`];
      const isNear = (...values: string[]) => {
        const [a, b, one] = [...values, "1"].map(finestUnits);
        const bases = isRelative ? [abs(a), abs(b)] : [one];
        return bases.some((base) => abs(a - b) * one <= finestUnits(bound) * base);
      };
      question.nearness.push({ place, isNear });
    },
  },
  "lowest precision": {
    chance: 0.5,
    apply(run) {
      const coarse = run.data.sides[1].fields;
      const places = others(run).filter((place) => coarse[place].scale === 1 && coarse[place].form === "typed");
      if (places.length === 0) return;
      run.options.precision = "lowest";
      const isNear = (...values: string[]) => {
        const [a, b] = values.map(thousandths);
        return [0n, a < 0n ? -50n : 50n].some((half) => ((a + half) / 100n) * 100n === b);
      };
      if (run.question.key.length > 0) run.question.nearness.push(...places.map((place) => ({ place, isNear })));
    },
  },
  "as text": {
    chance: 0.3,
    apply({ data, options, question }) {
      const place = data.columns.findIndex(({ name }) => name === "code");
      if (!question.compared.includes(place)) return;
      options.asText = ["code"];
      question.asText.push(place);
    },
  },
  mask: {
    chance: 0.08,
    apply(run, random) {
      const places = run.question.compared.filter((place) => isPlain(run)(place) && random.fork(place).chance(0.4));
      run.options.mask = namesOf(run, places);
      run.question.masked = places;
    },
  },
  sample: {
    chance: 0.15,
    apply({ options, data }, random) {
      options.sample = Math.max(1, Math.round(data.sides[0].rows.length * random.pick([0.1, 0.5, 0.8, 2])));
      options.seed = random.integer(0, 3);
    },
  },
  limit: setting(0.1, "limit", [1, 2, 5, 1000]),
  by: {
    chance: 0.2,
    apply(run, random) {
      const { columns, sides } = run.data;
      // A large table may have more groups than are allowed.
      if (sides.some(({ rows }) => rows.length > 20_000)) return;
      const places = random.shuffled(run.question.compared.filter(isPlain(run))).slice(0, random.pick([1, 1, 2]));
      run.question.by = places.map((place) => ({
        place,
        grain: /date|timestamp/.test(columns[place].kind)
          ? random.pick([undefined, "day", "month", "year"] as const)
          : undefined,
      }));
      run.options.by = run.question.by.map(({ place, grain }) => columns[place].name + (grain ? `:${grain}` : ""));
    },
  },
  totals: {
    chance: 0.25,
    apply(run, random) {
      const { columns, sides } = run.data;
      if (sides.length > 2 || run.options.limit) return;
      const isNumber = (place: number) => ["integer", "decimal", "float"].includes(columns[place].kind);
      run.question.totals = random.shuffled(run.question.compared.filter(isPlain(run)).filter(isNumber)).slice(0, 2);
      run.options.totals = namesOf(run, run.question.totals);
    },
  },
  samples: setting(0.1, "samples", [0, 1, 3, 20]),
  hashdiff: setting(0.25, "algorithm", ["hashdiff"]),
  joindiff: {
    chance: 0.3,
    apply({ options, data: { sides } }) {
      if (sides.every(({ store }) => store.isDatabase && store === sides[0].store)) options.algorithm = "joindiff";
    },
  },
  bisection: {
    chance: 0.4,
    apply({ options, data: { sides } }, random) {
      const isSmall = sides.every(({ rows }) => rows.length < 1000);
      options.bisectionFactor = random.pick(isSmall ? [2, 3, 10, 1000] : [10, 32, 1000]);
      options.bisectionThreshold = random.pick(isSmall ? [2, 3, 10, 50] : [50, 2000]);
    },
  },
  // Small tables are cut at sampled keys only with a threshold, and only if every server has an index.
  "sampled ranges": {
    chance: 0.7,
    apply({ options, data: { sides } }, random) {
      const isIndexed = sides.every(({ store, index }) => index && /sql$|mariadb/.test(store.name));
      if (isIndexed && options.algorithm !== "joindiff" && sides.every(({ rows }) => rows.length < 1000))
        options.bisectionThreshold = random.pick([2, 2, 3, 10]);
    },
  },
  // Buckets follow the density of the differences only in a large table that is hashed as the planner sees fit.
  "tuned by density": {
    chance: 0.6,
    apply({ options, data: { sides, isLarge } }) {
      if (!isLarge || !sides.every(({ index }) => index)) return;
      for (const name of ["bisectionFactor", "bisectionThreshold"]) delete options[name];
      options.algorithm = "hashdiff";
    },
  },
  // Integer keys are clamped only if no server has an index on them.
  "clamped keys": {
    chance: 0.7,
    apply({ options, data: { sides } }, random) {
      const isScanned = sides.every(({ store, index }) => !index && /sql$|mariadb/.test(store.name));
      if (isScanned && options.algorithm !== "joindiff" && sides.every(({ rows }) => rows.length < 1000))
        Object.assign(options, { algorithm: "hashdiff", bisectionThreshold: random.pick([2, 3, 10]) });
    },
  },
  // Unindexed tables are fetched whole only if the planner has the choice.
  "free choice": {
    chance: 0.4,
    apply({ options, data: { sides } }) {
      if (!sides.every(({ store, index }) => !index && /sql$|mariadb/.test(store.name))) return;
      for (const name of ["algorithm", "bisectionFactor", "bisectionThreshold"]) delete options[name];
    },
  },
  // DuckDB joins rows only against an engine that does so too, and in a table too large to be fetched.
  "joined as stored": {
    chance: 0.6,
    apply({ options, data: { sides } }, random) {
      const names = sides.map(({ store }) => store.name);
      const canJoin = names.includes("duckdb") && names.every((name) => /^(duckdb|postgresql|mysql)$/.test(name));
      if (canJoin && options.algorithm !== "joindiff" && sides.every(({ rows }) => rows.length < 1000))
        options.bisectionThreshold = random.pick([2, 3, 10]);
    },
  },
  structure: setting(0.15, "structure", [true]),
  threads: setting(0.4, "threads", [1, 1, 2, 3, 8]),
};

/** Options under which nothing cancels before the join, and no file is joined in blocks. */
const AGAINST_CANCELLING = /^(where.*|head|ages|sample|hashdiff|bisection)$/;

export function makeRun(data: Data, random: Random): Run {
  const { columns, sides } = data;
  const key = keyPlaces(data);
  const renamed = sides[1].fields.findIndex(({ name }) => name === "renamed");
  const run: Run = {
    data,
    options: {
      ...(key.length > 0 && { key: key.map((place) => columns[place].name) }),
      ...(renamed >= 0 && { map: [`${columns[renamed].name}=renamed`] }),
      ...(sides.some(({ hasLooseNames }) => hasLooseNames) && { matchNames: "loose" }),
      ...(data.isInPasses && { memoryLimit: "100MB" }),
      samples: data.isLarge ? 20 : 100_000,
    },
    sideOptions: sides.map(({ options }) => ({ ...options })),
    question: {
      key,
      compared: [...columns.keys()],
      countsExtras: true,
      filters: sides.map(() => []),
      heads: sides.map(() => undefined),
      nearness: [],
      asText: [],
      masked: [],
    },
  };
  for (const [name, { chance, apply }] of Object.entries(OPTIONS)) {
    const own = random.part(
      name,
      (data.isOneExport || data.isInPasses) && AGAINST_CANCELLING.test(name) ? chance / 5 : chance,
    );
    if (own) apply(run, own);
  }
  return run;
}

/** The only errors that pass, and only for the runs that call for them. */
export const REFUSALS: { when(run: Run): unknown; problem: RegExp }[] = [
  { when: ({ options }) => options.memoryLimit, problem: /Out of Memory/ },
  {
    when: ({ options }) => options.includeUnchanged && options.limit,
    problem: /^--limit stops before/,
  },
  {
    when: ({ data, question }) =>
      data.sides.some(({ rows }) =>
        rows.some((row) => question.totals?.some((place) => row[place]?.startsWith(UNREADABLE))),
      ),
    problem: /has no sure sum|holds no plain number/,
  },
];
