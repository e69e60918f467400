import { at } from "../../adapters/errors.js";
import { isDeclaredNullable } from "../../adapters/kinds.js";
import type { Plan } from "../diff/plan/plan.js";
import type { ColumnChange, SchemaChanges } from "../model/result.js";
import { isBlank } from "../source/blank.js";
import { isShared } from "../source/columns.js";
import type { Side } from "../source/side.js";
import { asDeclared, isSchemaless, type TypedColumn, typeName } from "../source/typed.js";
import { likelyRenames } from "./renames.js";
import { holdsAsMuch, mayHaveWritten } from "./type-change.js";

/** By side, then in the order of the plan's columns. */
export type TypedColumns = readonly (readonly TypedColumn[])[];

const declaredTypes = ({ sides, columns }: Plan): TypedColumns =>
  sides.map((side, index) => columns.map((column) => asDeclared(side, at(column.columns, index))));

type Change<Value> = Omit<ColumnChange<Value>, "column"> | undefined;

interface Placed extends TypedColumn {
  readonly side: Side;
}

const typeSystemOf = ({ side, column }: Placed) =>
  column.type.declared?.system ?? side.table.file?.format ?? side.engine;

function typeChange(left: Placed, right: Placed): Change<string> {
  if (isBlank(left.side) || isBlank(right.side)) return undefined;
  const isOneSystem = typeSystemOf(left) === typeSystemOf(right);
  // Within one engine the declared types are compared, even if the engine does not enforce them.
  const byDeclaration = isOneSystem && !isSchemaless(left.side);
  if (!byDeclaration && [left, right].some(({ type }) => type.kind === "untyped")) return undefined;
  const spelled = (one: Placed) =>
    byDeclaration ? (one.column.type.declared ?? one.column.type).native.toLowerCase() : typeName(one);
  const change = { left: spelled(left), right: spelled(right) };
  if (change.left === change.right) return undefined;
  const isEquivalent = () => {
    if (byDeclaration || (left.inferred && right.inferred)) return false;
    if (left.inferred || right.inferred) {
      return left.inferred ? mayHaveWritten(right.type, left.type) : mayHaveWritten(left.type, right.type);
    }
    return holdsAsMuch(left.type, right.type);
  };
  return isEquivalent() ? { ...change, equivalent: true } : change;
}

function nullabilityChange(left: Placed, right: Placed): Change<boolean> {
  const isKnown = [left, right].every(
    ({ side, column }) => !isSchemaless(side) && !isBlank(side) && column.declared !== "nothing",
  );
  const change = { left: isDeclaredNullable(left.column), right: isDeclaredNullable(right.column) };
  return isKnown && change.left !== change.right ? change : undefined;
}

/** How the chosen columns differ from the first side's. */
export function schemaChanges(plan: Plan, typed: TypedColumns = declaredTypes(plan)): SchemaChanges {
  const { chosen, sides, columns } = plan;
  const shared = chosen.filter(isShared);

  const placed = (side: number, index: number): Placed => ({ ...at(at(typed, side), index), side: at(sides, side) });
  const changes = <Value>(between: (left: Placed, right: Placed) => Change<Value>) =>
    columns.flatMap(({ name }, index) =>
      sides.flatMap((side, place): ColumnChange<Value>[] => {
        const change = between(placed(0, index), placed(place, index));
        return change ? [{ column: name, ...change, ...(sides.length > 2 && { source: side.name }) }] : [];
      }),
    );

  const isReordered = (side: number) => {
    const places = shared.map((pairing) => at(sides, side).table.columns.indexOf(at(pairing.columns, side)));
    return places.some((place, index) => index > 0 && place < at(places, index - 1));
  };
  const added = chosen.filter((pairing) => !pairing.columns[0]).map(({ name }) => name);
  const removed = chosen.filter((pairing) => pairing.columns[0] && !isShared(pairing)).map(({ name }) => name);
  const inferred = sides.filter((_, side) => at(typed, side).some((column) => column.inferred)).map(({ name }) => name);
  return {
    added,
    removed,
    renamed: likelyRenames(removed, added),
    type_changed: changes(typeChange),
    nullability_changed: changes(nullabilityChange),
    reordered: sides.some((_, side) => isReordered(side)),
    ...(inferred.length > 0 && { inferred }),
  };
}
