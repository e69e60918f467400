import { isDeepStrictEqual } from "node:util";
import { at } from "../../../adapters/errors.js";
import type { Reference, Repair, Suspension } from "../../../adapters/repair.js";
import { allOf, anyOf, join, keyword, name, type Sql, sql } from "../../../adapters/sql.js";
import type { Cells } from "./cells.js";
import type { Guard } from "./draft.js";
import { cannotRepair } from "./refusal.js";
import type { MendedTable, Parked } from "./statements.js";
import { NEW, OLD, type Step, touches, valuesOf } from "./steps.js";

/** With more values than this to look up, a suspended key is checked in its whole table. */
const MOST_LOOKED_UP = 1000;

const titleOf = ({ name, child }: Reference): string => `the foreign key ${name} of ${child.join(".")}`;

const listed = (columns: readonly string[]) => join(columns.map((column) => name(column)));

/** What the script does to one foreign key's values. */
class Key {
  /** The values that parents give up and take, and that children leave. */
  readonly values = { gone: new Set<string>(), made: new Set<string>(), left: new Set<string>() };
  /** Conditions for the children that may end with no parent. Any may, where this is absent. */
  doubted: Set<string> | undefined = new Set();
  /** Whether rows can be told apart by their values. Otherwise an event is for the whole table. */
  readonly isCompared: boolean;

  constructor(
    readonly reference: Reference,
    readonly id: number,
    readonly parents: readonly MendedTable[],
    readonly children: readonly MendedTable[],
  ) {
    const { columns, parentColumns } = reference;
    const has = (names: readonly string[]) => (table: MendedTable) => table.cellsOf(names).length === names.length;
    this.isCompared = parents.every(has(parentColumns)) && children.every(has(columns));
  }

  meet(what: "gone" | "made" | "left"): boolean {
    return [...this.values.gone].some((value) => this.values[what].has(value));
  }

  doubt({ table, difference }: Step, cells: readonly Cells[], side: number): void {
    if (!this.doubted) return;
    const conditions = cells.flatMap((one, place) => {
      const value = one.isSeekable && one.literal(difference.rows[side]?.[one.index] ?? "", side);
      return value ? sql`${name("c", at(this.reference.columns, place))} = ${value}` : [];
    });
    if (conditions.length < this.reference.columns.length || this.doubted.size >= MOST_LOOKED_UP)
      this.doubted = undefined;
    else this.doubted.add(table.render(allOf(conditions)));
  }
}

/**
 * The foreign keys from and to the mended tables. Each is either kept, by putting steps in order and checking that no
 * action has a child to act on, or suspended and checked at the end.
 */
export class ForeignKeys {
  readonly #keys: readonly Key[];
  readonly #suspended = new Set<Reference>();

  constructor(
    tables: readonly MendedTable[],
    private readonly repair: Repair,
  ) {
    const all = tables.flatMap(({ target }) => target.references);
    const distinct = new Map(
      all.map((one) => [JSON.stringify([one.name, one.child, one.parent, one.parentColumns]), one]),
    );
    const tablesAt = (path: readonly string[]) => tables.filter((table) => isDeepStrictEqual(table.path, path));
    this.#keys = [...distinct.values()].map((one, id) => new Key(one, id, tablesAt(one.parent), tablesAt(one.child)));
  }

  /** Whether the engine checks any key while the script runs. */
  get areChecked(): boolean {
    return this.repair.keyChecks !== "never" && !(this.repair.withoutKeys && this.#suspended.size > 0);
  }

  #isKept(reference: Reference): boolean {
    return this.areChecked && !this.#suspended.has(reference);
  }

  /** Whether a table's deletes may have to wait, or its inserts be waited for. */
  orders(table: MendedTable): boolean {
    const isMixed = table.verbs.length > 1;
    return this.#keys.some(({ parents, children }) => parents.includes(table) && (isMixed || children.length > 0));
  }

  /** The keys that hold or refer to a column. */
  on(table: MendedTable, column: string): { reference: Reference; isReferred: boolean }[] {
    return this.#keys.flatMap(({ reference, parents, children }) => {
      const isReferred = parents.includes(table) && reference.parentColumns.includes(column);
      return isReferred || (children.includes(table) && reference.columns.includes(column))
        ? { reference, isReferred }
        : [];
    });
  }

  /** Makes a parent wait for its children to leave, and a child for its parent to be made. */
  link(step: Step): void {
    for (const key of this.#keys) {
      const { reference: constraint, parents, children } = key;
      if (!parents.includes(step.table) && !children.includes(step.table)) continue;
      const each = (names: readonly string[], visit: (side: number, value: string, cells: Cells[]) => void) => {
        const cells = step.table.cellsOf(names);
        for (const side of touches(step, names) ? [OLD, NEW] : []) {
          const values = valuesOf(step, cells, side);
          if (values && !values.includes(null)) visit(side, JSON.stringify(values), cells);
        }
      };
      const event = (what: string, value: string) => ({
        id: `${key.id} ${what} ${key.isCompared ? value : ""}`,
        constraint,
      });
      if (parents.includes(step.table)) {
        each(constraint.parentColumns, (side, value, cells) => {
          if (cells.length === constraint.parentColumns.length) key.values[side === OLD ? "gone" : "made"].add(value);
          if (side === NEW) return void step.gives.push(event("made", value));
          step.needs.push(event("left", value));
          key.doubt(step, cells, side);
        });
      }
      if (children.includes(step.table)) {
        each(constraint.columns, (side, value, cells) => {
          if (side === NEW) {
            if (cells.length > 0) step.needs.push(event("made", value));
            return key.doubt(step, cells, side);
          }
          if (this.repair.keyChecks === "committed") key.values.left.add(value);
          step.gives.push(event("left", value));
        });
      }
    }
  }

  /** For when all steps are linked. A value that passes from one parent to another may have children that stay. */
  settle(): void {
    for (const key of this.#keys) {
      if (key.meet("left")) {
        throw cannotRepair(
          `${titleOf(key.reference)} keeps a parent from going in the same transaction as its children`,
          "Mend the table of the children first, with a script of its own.",
        );
      }
      if (key.meet("made") && this.canSuspend(key.reference)) this.suspend(key.reference);
    }
  }

  canSuspend(reference: Reference): boolean {
    return this.repair.keyChecks === "never" || (reference.suspension ?? this.repair.withoutKeys) !== undefined;
  }

  suspend(reference: Reference): void {
    if (!this.canSuspend(reference)) {
      throw cannotRepair(
        `no order of the rows satisfies ${titleOf(reference)}, which cannot be suspended`,
        "Break the circle of rows by hand, or leave that table out.",
      );
    }
    this.#suspended.add(reference);
  }

  get suspensions(): [title: string, suspension: Suspension][] {
    return [...this.#suspended].flatMap((reference) => {
      const suspension = reference.suspension ?? this.repair.withoutKeys;
      return suspension ? [[titleOf(reference), suspension]] : [];
    });
  }

  /** For just before a step. The check is the engine's own, so it holds for rows that were never compared. */
  actionGuards(step: Step, parked?: Parked): Guard[] {
    const { table, difference } = step;
    const old = difference.rows[OLD];
    return this.#keys.flatMap(({ reference, parents }) => {
      const [verb, action] =
        difference.kind === "added" ? ["DELETE", reference.onDelete] : ["UPDATE", reference.onUpdate];
      if (!old || !action || !parents.includes(table) || !this.#isKept(reference)) return [];
      if (!touches(step, reference.parentColumns)) return [];
      const child = name(...reference.child);
      const parent = sql`SELECT ${listed(reference.parentColumns)} FROM ${table.side.table.from} WHERE ${table.matching(old, parked)}`;
      return {
        condition: this.#orHidden(
          child,
          sql`EXISTS (SELECT 1 FROM ${child} WHERE (${listed(reference.columns)}) IN (${parent}))`,
        ),
        reason: `ON ${verb} ${action} could touch rows of ${reference.child.join(".")} that this script does not repair`,
      };
    });
  }

  /** For the end, in the place of the checks that the engine did not make. */
  get orphanGuards(): Guard[] {
    return this.#keys.flatMap(({ reference, doubted }) => {
      if (this.#isKept(reference) || doubted?.size === 0) return [];
      const { child, parent, columns, parentColumns } = reference;
      const which = doubted
        ? anyOf([...doubted].map(keyword))
        : allOf(columns.map((one) => sql`${name("c", one)} IS NOT NULL`));
      const joined = allOf(
        columns.map((one, place) => sql`${name("p", at(parentColumns, place))} = ${name("c", one)}`),
      );
      const orphans = sql`EXISTS (SELECT 1 FROM ${name(...child)} c WHERE ${which} AND NOT EXISTS (SELECT 1 FROM ${name(...parent)} p WHERE ${joined}))`;
      return {
        condition: this.#orHidden(name(...child), orphans),
        reason: `rows of ${child.join(".")} would have no parent in ${parent.join(".")}`,
      };
    });
  }

  #orHidden(table: Sql, condition: Sql): Sql {
    return this.repair.hidesRows ? sql`${this.repair.hidesRows(table)} OR ${condition}` : condition;
  }
}
