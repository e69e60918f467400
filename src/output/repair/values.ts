import { at } from "../../../adapters/errors.js";
import { type ColumnType, isTextual } from "../../../adapters/kinds.js";
import type { PlannedColumn } from "../../model/shape.js";
import { bitWidth } from "../../model/values/bytes.js";
import { applySteps, canonicalSteps, type Step } from "../../model/values/codec.js";
import { abs, add, floor, formatDecimal, parseDecimal, whole } from "../../model/values/decimal.js";
import { STRICT } from "../../model/values/rule.js";
import { parseDuration } from "../../model/values/time.js";
import { needsRewriting, rewritten } from "./notations.js";

const placesIn = (spelling: string) => /\.(\d+)/.exec(spelling)?.[1]?.length ?? 0;

function fitsInteger(spelling: string, { bits, unsigned }: ColumnType): boolean {
  if (!/^-?\d+$/.test(spelling)) return false;
  const bound = bits && 2n ** BigInt(unsigned ? bits : bits - 1);
  return !bound || (BigInt(spelling) < bound && BigInt(spelling) >= (unsigned ? 0n : -bound));
}

function fitsDecimal(spelling: string, { precision, scale }: ColumnType): boolean {
  const number = parseDecimal(spelling);
  if (!number) return spelling === "NaN" || (spelling.endsWith("Infinity") && precision === undefined);
  if (scale === undefined || number.units === 0n) return true;
  return (
    -number.exponent <= scale && String(abs(number.units)).length + number.exponent <= (precision ?? Infinity) - scale
  );
}

function durationIn(spelling: string, { kind, scale = 6 }: ColumnType): string | undefined {
  const duration = parseDuration(spelling);
  if (!duration) return undefined;
  const { months, days, seconds } = duration;
  const size = { ...seconds, units: abs(seconds.units) };
  const count = floor(size);
  const fraction = formatDecimal(add(size, whole(-count))).slice(1);
  const parts = [count / 3600n, (count / 60n) % 60n, count % 60n].map((part) => String(part).padStart(2, "0"));
  const clock = `${seconds.units < 0n ? "-" : ""}${parts.join(":")}${fraction}`;
  if (placesIn(fraction) > scale) return undefined;
  if (kind === "interval") return `${months} months ${days} days ${clock}`;
  return months === 0n && days === 0n ? clock : undefined;
}

/** A value in its canonical text, as that type would have to be given it. Nothing if the type cannot hold it. */
function spelledFor(canonical: string, type: ColumnType, { rule }: PlannedColumn): string | undefined {
  const ifOnly = (fits: boolean, spelling = canonical) => (fits ? spelling : undefined);
  const { kind, scale = 6, maxLength = Infinity } = type;
  if (type.bitString && rule !== "text") {
    return /^\d+$/.test(canonical)
      ? BigInt(canonical)
          .toString(2)
          .padStart(bitWidth(type) ?? 0, "0")
      : undefined;
  }
  switch (kind) {
    case "integer":
      return ifOnly(fitsInteger(canonical, type));
    case "decimal":
      return ifOnly(fitsDecimal(canonical, type));
    case "float": {
      const isNumber = parseDecimal(canonical) !== undefined || /^(NaN|-?Infinity)$/.test(canonical);
      return ifOnly(isNumber, String(type.bits === 32 ? Math.fround(Number(canonical)) : Number(canonical)));
    }
    case "boolean":
      return { 0: "0", 1: "1", false: "0", true: "1" }[canonical];
    case "uuid":
      return ifOnly(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(canonical));
    case "binary": {
      const bytes = rule === "uuid" ? `\\x${canonical.replaceAll("-", "")}` : canonical;
      return ifOnly(/^\\x([\da-f]{2})*$/.test(bytes) && bytes.length / 2 - 1 <= maxLength, bytes);
    }
    case "date":
      return ifOnly(/^(\d{4}-\d\d-\d\d|-?infinity)$/.test(canonical));
    case "timestamp": {
      const isPlain = /^(\d{4}-\d\d-\d\d( [\d:.]+)?|-?infinity)$/.test(canonical) && placesIn(canonical) <= scale;
      return ifOnly(isPlain, canonical.replace(/^[\d-]{10}$/, "$& 00:00:00"));
    }
    case "time":
    case "interval":
      return durationIn(canonical, type);
    default:
      return ifOnly([...canonical].length <= maxLength && !(type.padded && canonical.endsWith(" ")));
  }
}

/** Turns the values of one column into what its second side must be given. */
export class Converter {
  readonly type: ColumnType;
  readonly #steps: readonly Step[][];

  /** `isAlike` says that both sides have one type of one engine, which takes any value in its own spelling. */
  constructor(
    readonly column: PlannedColumn,
    readonly isAlike: boolean,
  ) {
    this.type = at(column.types, 1);
    this.#steps = [0, 1].map((side) => canonicalSteps({ ...column, loosening: STRICT }, side));
  }

  /** For the text that a side gave. Nothing, if what would be stored is not equal to it. */
  convert(fetched: string, side: number): string | undefined {
    // Bytes that their character set assigns to nothing come with a mark, which is not the value.
    if (/\ufffd\\x[\da-f]+$/.test(fetched)) return undefined;
    const { column, type } = this;
    // Bytes that equal a bit string may be of another length than these.
    if (this.isAlike || (side === 1 && type.kind === "binary")) return fetched;
    const canonical = applySteps(at(this.#steps, side), fetched) ?? fetched;
    if (needsRewriting(column.rule, at(column.types, side), type)) return this.#rewritten(canonical);
    // A document keeps its own order of keys, and text its own spelling.
    const isVerbatim =
      type.kind === "json" ||
      column.rule === "geometry" ||
      (isTextual(type) && !type.bitString && column.rule !== "uuid");
    const spelling = spelledFor(isVerbatim ? fetched : canonical, type, column);
    if (spelling === undefined || type.bitString || (type.kind === "boolean" && canonical.length > 1)) return spelling;
    return this.canonical(spelling) === canonical ? spelling : undefined;
  }

  /** Whether the second side's type has a value with this spelling. */
  fits(spelling: string): boolean {
    return spelledFor(spelling, this.type, this.column) !== undefined;
  }

  #rewritten(canonical: string): string | undefined {
    const { column, type } = this;
    const spelling = rewritten(canonical, column.rule, type);
    if (spelling === undefined || this.canonical(spelling) !== canonical) return undefined;
    return type.bitString ? spelling : spelledFor(spelling, type, column);
  }

  /** Of a text of the second side. */
  canonical(stored: string | null): string | null {
    return applySteps(at(this.#steps, 1), stored);
  }
}
