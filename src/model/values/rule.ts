import { type ColumnType, isTextual, type Kind } from "../../../adapters/kinds.js";
import { holdsBits } from "./bytes.js";
import type { PathPattern } from "./paths.js";

/** How the values of one column are compared, given its type on every side. */
export type Rule =
  | "text"
  | "cells"
  | "number"
  | "float"
  | "boolean"
  | "uuid"
  | "instant"
  | "duration"
  | "binary"
  | "json"
  | "bits"
  | "set"
  | "geometry"
  | "range";

/** The first rule that covers every typed side applies. Text is read as whatever it is set against. */
const COVERS: [Rule, Kind[]][] = [
  ["boolean", ["boolean"]],
  ["number", ["integer", "decimal", "boolean"]],
  ["float", ["float", "integer", "decimal", "boolean"]],
  ["binary", ["binary"]],
  ["uuid", ["uuid", "binary"]],
  ["instant", ["date", "timestamp"]],
  ["duration", ["time", "interval"]],
  ["json", ["json", "integer", "decimal", "float", "boolean"]],
];

/** The rule for each notation, and the kinds besides text that can hold its values. */
const NOTATIONS: [ColumnType["notation"], Rule, Kind[]][] = [
  ["geometry", "geometry", ["binary", "json"]],
  ["set", "set", ["json"]],
  ["hstore", "json", ["json"]],
  ["number range", "range", []],
  ["time range", "range", []],
];

function notationRule(types: readonly ColumnType[]): Rule | undefined {
  const isOneType = types.every(({ native }) => native === types[0]?.native);
  // One such type has one text for each value.
  if (isOneType && types.every(({ notation }) => notation === "set" || notation === "hstore")) return "text";
  if (types.every(({ bitString }) => bitString)) return "text";
  const isBits =
    types.some(holdsBits) &&
    types.some((type) => type.bitString || type.kind === "binary") &&
    types.every((type) => holdsBits(type) || isTextual(type) || type.kind === "binary");
  if (isBits) return "bits";
  return NOTATIONS.find(
    ([notation, , kinds]) =>
      types.some((type) => type.notation === notation) &&
      types.every((type) => isTextual(type) || kinds.includes(type.kind)),
  )?.[1];
}

/** Nothing, where the types have no values in common. */
export function ruleFor(types: readonly ColumnType[]): Rule | undefined {
  if (types.every(({ kind }) => kind === "untyped")) return "cells";
  const byNotation = notationRule(types);
  if (byNotation) return byNotation;
  const typed = types.filter((type) => !isTextual(type));
  if (typed.length === 0) return "text";
  return COVERS.find(([, kinds]) => typed.every(({ kind }) => kinds.includes(kind)))?.[0];
}

/** What the user allowed for one column. */
export interface Loosening {
  readonly ignoreCase: boolean;
  readonly trim: boolean;
  readonly emptyAsNull: boolean;
  readonly lowestPrecision: boolean;
  readonly absolute?: { readonly bound: string; readonly isDuration: boolean };
  readonly relative?: { readonly bound: string };
  readonly paths?: readonly PathRule[];
}

/** What the user allowed at and below some places of a nested column. */
export interface PathRule extends Pick<Loosening, "absolute" | "relative"> {
  readonly pattern: PathPattern;
  readonly isIgnored?: true;
}

export const STRICT: Loosening = { ignoreCase: false, trim: false, emptyAsNull: false, lowestPrecision: false };

/** All that decides whether two values of a column are equal. */
export interface Comparison {
  readonly rule: Rule;
  /** One per side. */
  readonly types: readonly ColumnType[];
  readonly loosening: Loosening;
}
