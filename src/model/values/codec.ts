import { at } from "../../../adapters/errors.js";
import { type ColumnType, isTextual, POINTED_NUMBER } from "../../../adapters/kinds.js";
import { type Sql, sql, text } from "../../../adapters/sql.js";
import { plainAmount } from "./amount.js";
import { bitsReader, canonicalBytes, holdsBits } from "./bytes.js";
import { canonicalGeometry, mayStateSrid } from "./geometry.js";
import { canonicalJson, compactJson, type Schema } from "./json.js";
import { canonicalRange, canonicalSet, hstoreAsJson, nestedAsJson } from "./nested.js";
import { canonicalNumber, decimalAmongFloats, shortestFloat } from "./number.js";
import { withoutPaths } from "./paths.js";
import { type Comparison, type Loosening, ruleFor, STRICT } from "./rule.js";
import { canonicalDuration, canonicalInstant, formatInstant, parseInstant, withoutMidnight } from "./time.js";

/**
 * One rewriting of a value's text. Text that a step cannot read passes through unchanged, and so equals no value
 * that it can read.
 */
export interface Step {
  apply(text: string): string | null;
  /** The same in the judge's SQL, for texts that match the pattern, or for all. It spares the trip through JavaScript. */
  readonly shortcut?: {
    readonly pattern?: string;
    /** A limit in the pattern itself would make it slow to compile and to match. */
    readonly mostBytes?: number;
    rewrite(value: Sql): Sql;
  };
}

const unchanged = (pattern: string) => ({ pattern, rewrite: (value: Sql) => value });

const PLAIN_NUMBER = "-?(0|[1-9][0-9]*)(\\.[0-9]+)?";
export const FIFTEEN_DIGITS = "-?(0|[1-9][0-9]{0,8})(\\.[0-9]{1,6})?";
const PLAIN_CLOCK = "([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\\.[0-9]{0,8}[1-9])?";
const PLAIN_INSTANT = `[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}( ${PLAIN_CLOCK})?`;
const LOWER_UUID = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}";

// Trimming is slow, and most numbers have nothing to trim.
const trimZeros = (value: Sql) => sql`case when not suffix(${value}, '0') then ${value}
  when ltrim(${value}, '-0.') = '' then '0'
  when contains(${value}, '.') then rtrim(rtrim(${value}, '0'), '.') else ${value} end`;

const number: Step = {
  apply: canonicalNumber,
  shortcut: { pattern: PLAIN_NUMBER, mostBytes: 100, rewrite: trimZeros },
};

const isPlainNumber = new RegExp(`^${PLAIN_NUMBER}$`);
const cell: Step = {
  apply: (value) =>
    isPlainNumber.test(value) ? value.replace(/\.0*$|(\.\d*[1-9])0+$/, "$1").replace(/^-0$/, "0") : value,
  shortcut: {
    rewrite: (value) => sql`case when (contains(${value}, '.') or ${value} = '-0')
      and regexp_full_match(${value}, ${text(PLAIN_NUMBER)}) then ${trimZeros(value)} else ${value} end`,
  },
};

const booleanWord: Step = {
  apply: (value) => (/^(TRUE|True|FALSE|False)$/.test(value) ? value.toLowerCase() : value),
  shortcut: {
    rewrite: (value) =>
      sql`case when ${value} in ('TRUE', 'True', 'FALSE', 'False') then lower(${value}) else ${value} end`,
  },
};

const boolean: Step = {
  apply: (value) =>
    /^(t|true|y|yes|on)$/i.test(value) ? "1" : /^(f|false|n|no|off)$/i.test(value) ? "0" : canonicalNumber(value),
  shortcut: {
    pattern: "[01]|true|false|t|f",
    rewrite: (value) => sql`case when ${value} in ('1', 'true', 't') then '1' else '0' end`,
  },
};

const uuid: Step = {
  apply(value) {
    const digits = value.replace(/^\\x|^\{(.*)\}$/, "$1").toLowerCase();
    const groups = /^([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})$/.exec(digits);
    return groups ? groups.slice(1).join("-") : value;
  },
  shortcut: unchanged(LOWER_UUID),
};

const instant: Step = {
  apply: canonicalInstant,
  shortcut: {
    pattern: PLAIN_INSTANT,
    rewrite: (value) => sql`case when suffix(${value}, ' 00:00:00') then left(${value}, 10) else ${value} end`,
  },
};

const bitsAsNumber: Step = { apply: (value) => (/^0b[01]+$/.test(value) ? String(BigInt(value)) : value) };

/** A step for numbers that also reads amounts in text. What its shortcut takes is plain already. */
const orAmount = (step: Step, own: ColumnType): Step =>
  isTextual(own) ? { ...step, apply: (value) => step.apply(plainAmount(value, own.marksPoints)) } : step;

export const isSingle = ({ kind, bits }: ColumnType): boolean => kind === "float" && bits === 32;

/**
 * Whether a 32-bit float also equals its shortest spelling. Two wider sides could each equal it and yet differ, so beside
 * those it stands for its exact value alone.
 */
export const takesShortSingles = ({ types }: Comparison): boolean =>
  types.some(isSingle) && types.filter((type) => !isSingle(type)).length <= 1;

function float(comparison: Comparison, own: ColumnType): Step {
  const asSingle = takesShortSingles(comparison);
  return {
    apply: (value) =>
      own.kind === "float" ? canonicalNumber(shortestFloat(value, asSingle)) : decimalAmongFloats(value, asSingle),
    // Fifteen digits are always a double's shortest spelling.
    shortcut: asSingle ? undefined : { pattern: FIFTEEN_DIGITS, rewrite: trimZeros },
  };
}

function ruleSteps(comparison: Comparison, own: ColumnType): Step[] {
  // Among three sides, text may be set against a boolean as well as a number.
  const mayBeWord = isTextual(own) && !own.bitString && comparison.types.some(({ kind }) => kind === "boolean");
  const asNumber = mayBeWord ? [boolean] : own.bitString ? [bitsAsNumber] : [];
  switch (comparison.rule) {
    case "text":
      return [];
    case "cells":
      return comparison.types.some(({ hasBooleans }) => hasBooleans) ? [cell, booleanWord] : [cell];
    case "number":
      if (isTextual(own) && !own.bitString && comparison.types.some(({ isFlag }) => isFlag)) return [boolean];
      if (own.hasBooleans) return [boolean];
      return comparison.types.every(({ kind, spelled }) => kind === "integer" && !spelled)
        ? []
        : [...asNumber, orAmount(number, own)];
    case "float":
      return [...asNumber, orAmount(float(comparison, own), own)];
    case "boolean":
      if (own.kind === "boolean" && !own.spelled) return [];
      return comparison.types.some(holdsBits) ? [{ apply: bitsReader(comparison.types) }, boolean] : [boolean];
    case "uuid":
      return [uuid];
    case "instant":
      return [instant];
    case "duration":
      return [{ apply: canonicalDuration }];
    case "binary":
      return isTextual(own) ? [{ apply: (value) => canonicalBytes(value, comparison.types) }] : [];
    case "json":
      return [
        ...(comparison.types.some(({ kind }) => kind === "float") ? [float(comparison, own)] : []),
        json(comparison, own),
      ];
    case "bits":
      return [{ apply: bitsReader(comparison.types) }];
    case "set":
      return [{ apply: canonicalSet }];
    case "geometry": {
      const withSrid = comparison.types.filter(mayStateSrid).length > 1;
      return [{ apply: (value) => canonicalGeometry(value, withSrid) }];
    }
    case "range": {
      const bound = comparison.types.some(({ notation }) => notation === "time range") ? instant : number;
      return [{ apply: (value) => canonicalRange(value, (text) => bound.apply(text) ?? text) }];
    }
  }
}

function schemaOf(type: ColumnType): Schema | undefined {
  if (type.parts) {
    const { shape, fields } = type.parts;
    const parts = fields.map((field) => schemaOf(field.type));
    if (shape !== "struct") return { key: shape === "map" ? parts[0] : undefined, part: () => parts.at(-1) };
    return {
      part: (place) => parts[typeof place === "number" ? place : fields.findIndex(({ name }) => name === place)],
    };
  }
  if (["text", "boolean", "json"].includes(type.kind) || type.notation === "hstore") return undefined;
  const cell: ColumnType = { kind: "text", native: "text" };
  const steps = ruleSteps({ rule: ruleFor([type, cell]) ?? "text", types: [type, cell], loosening: STRICT }, cell);
  const string = (value: string) => applySteps(steps, value) ?? value;
  // An array may have more dimensions than its type declares.
  const schema: Schema = { string, number: type.kind === "float" ? string : undefined, part: () => schema };
  return schema;
}

function json({ types }: Comparison, own: ColumnType): Step {
  const nested = types.every(({ parts }) => parts) ? undefined : types.find(({ parts }) => parts);
  const schema = nested && schemaOf(nested);
  const readsNested = nested && types.some(isTextual) && (isTextual(own) || own.parts);
  const readsHstore = isTextual(own) && types.some(({ notation }) => notation === "hstore");
  const isString = isTextual(own) && !nested && types.some(({ inJsonFile }) => inJsonFile);
  return {
    apply(value) {
      const document = readsHstore ? hstoreAsJson(value) : value;
      return canonicalJson(
        readsNested ? nestedAsJson(document, nested) : document,
        isString ? JSON.stringify : String,
        schema,
      );
    },
  };
}

const ASCII = "[ -~]*";
const trim: Step = {
  apply: (value) => value.trim(),
  shortcut: { pattern: ASCII, rewrite: (value) => sql`trim(${value})` },
};
const lowerCase: Step = {
  apply: (value) => value.toLowerCase().replaceAll("ς", "σ"),
  shortcut: { pattern: ASCII, rewrite: (value) => sql`lower(${value})` },
};
const emptyAsNull: Step = {
  apply: (value) => value || null,
  shortcut: { rewrite: (value) => sql`nullif(${value}, '')` },
};

function looseningSteps({ rule }: Comparison, loosening: Loosening, own: ColumnType): Step[] {
  const isBlankNull = loosening.trim && own.blankIsNull && rule !== "text";
  return [
    ...(loosening.trim ? [trim] : []),
    ...(loosening.emptyAsNull || isBlankNull ? [emptyAsNull] : []),
    ...(loosening.ignoreCase && (rule === "text" || rule === "cells") ? [lowerCase] : []),
  ];
}

/** Naming a path in a text column also says that its objects and arrays are documents. */
function pathSteps({ rule, loosening: { paths = [] } }: Comparison): Step[] {
  const ignored = paths.filter(({ isIgnored }) => isIgnored).map(({ pattern }) => pattern);
  return (rule === "json" ? ignored : paths).length > 0 ? [{ apply: (value) => withoutPaths(value, ignored) }] : [];
}

/** What turns one side's text into a form that is equal exactly when the values are. */
export function canonicalSteps(comparison: Comparison, side: number): Step[] {
  const own = at(comparison.types, side);
  return [
    ...(isTextual(own) ? looseningSteps(comparison, comparison.loosening, own) : []),
    ...ruleSteps(comparison, own),
    ...pathSteps(comparison),
  ];
}

/** An exact number among floats is equal to one in the float's spelling, but must be summed in its own. */
export const isSummedApart = ({ rule, types }: Comparison): boolean =>
  rule === "float" && types.some(({ kind }) => kind !== "float");

/** What turns one side's text into the amount that it adds to a sum. */
export function amountSteps(comparison: Comparison, side: number): Step[] {
  const isExact = isSummedApart(comparison) && at(comparison.types, side).kind !== "float";
  return canonicalSteps(isExact ? { ...comparison, rule: "number" } : comparison, side);
}

function printedTimestamp(zone: string): Step {
  return {
    apply(value) {
      const parsed = parseInstant(value);
      return parsed ? formatInstant(parsed).replace(" ", "T") + zone : value;
    },
    shortcut: {
      pattern: `[1-9][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01]) ${PLAIN_CLOCK}`,
      rewrite: (value) => sql`replace(${value}, ' ', 'T') || ${text(zone)}`,
    },
  };
}

const MARKED = `^'(${POINTED_NUMBER})$`;
const isMarked = new RegExp(MARKED, "u");
export const withoutMark = (value: Sql): Sql => sql`regexp_replace(${value}, ${text(MARKED)}, '\\1')`;
const unmark: Step = { apply: (value) => value.replace(isMarked, "$1"), shortcut: { rewrite: withoutMark } };

/** Against text that was not respelled, 1.2 is a version or a code on both sides, and is read without its mark. */
export const dropsMarks = ({ rule, types }: Comparison): boolean =>
  rule === "text" && !types.every(({ marksPoints }) => marksPoints);

/** Beside a side with marks, a cell that is written with an apostrophe gains a second, or it would pass for marked. */
export const guardsMarks = ({ rule, types }: Comparison, side: number): boolean =>
  rule === "cells" && !at(types, side).marksPoints && types.some(({ marksPoints }) => marksPoints);

/** What turns the text that was fetched from a side into the form that reports show. */
export const printingOn = (comparison: Comparison, side: number): Step[] =>
  guardsMarks(comparison, side)
    ? [unmark]
    : printingSteps(at(comparison.types, side)).filter((step) => step !== unmark || !dropsMarks(comparison));

/** What turns a column's text into the form that reports show. */
export function printingSteps(type: ColumnType): Step[] {
  if (type.marksPoints) return [unmark];
  if (type.notation === "geometry") return [{ apply: (value) => canonicalGeometry(value) }];
  switch (type.kind) {
    case "boolean":
      return [
        {
          apply: (value) => (value === "1" ? "true" : value === "0" ? "false" : value),
          shortcut: {
            rewrite: (value) => sql`case ${value} when '1' then 'true' when '0' then 'false' else ${value} end`,
          },
        },
      ];
    case "float":
      return [
        {
          apply: (value) => shortestFloat(value, type.bits === 32),
          shortcut: type.bits === 32 ? undefined : unchanged("0|-?[1-9][0-9]{0,8}(\\.[0-9]{0,5}[1-9])?"),
        },
      ];
    case "uuid":
      return [uuid];
    case "date":
      return [{ apply: (value) => withoutMidnight(canonicalInstant(value)), shortcut: instant.shortcut }];
    case "timestamp":
      return [printedTimestamp(type.zoned ? "Z" : "")];
    case "interval":
      return [{ apply: canonicalDuration }];
    case "json":
      return [{ apply: compactJson }];
    default:
      return [];
  }
}

export const applySteps = (steps: readonly Step[], value: string | null): string | null =>
  steps.reduce<string | null>((current, step) => (current === null ? null : step.apply(current)), value);

function stepInSql({ shortcut }: Step, value: Sql, slow: () => Sql): Sql {
  if (!shortcut) return slow();
  const { pattern, mostBytes, rewrite } = shortcut;
  const isShort = mostBytes ? sql`strlen(${value}) <= ${mostBytes} and ` : sql``;
  const quick = pattern === undefined ? sql`true` : sql`${isShort}regexp_full_match(${value}, ${text(pattern)})`;
  const otherwise = pattern === undefined ? sql`null` : slow();
  return sql`case when ${value} is null then null when ${quick} then ${rewrite(value)} else ${otherwise} end`;
}

/** DuckDB's SQL that applies the steps to a text. `slow` is for one that no shortcut takes, which otherwise gives NULL. */
export function stepsInSql(steps: readonly Step[], value: Sql, slow = (_step: Step, _input: Sql) => sql`null`): Sql {
  const applied = (step: Step, input: Sql) => stepInSql(step, input, () => slow(step, input));
  // A step mentions its input several times, so a lambda names each result for the next.
  return steps.reduce(
    (previous, step, index) =>
      index === 0
        ? applied(step, previous)
        : sql`list_transform([${previous}], lambda step_input: ${applied(step, sql`step_input`)})[1]`,
    value,
  );
}
