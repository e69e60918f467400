import type { Row } from "../../../adapters/contract.js";
import { at } from "../../../adapters/errors.js";
import { listNames } from "../../../adapters/names.js";
import type { Change, Repair, Statements, Target, Verb } from "../../../adapters/repair.js";
import { join, name, type Sql, sql } from "../../../adapters/sql.js";
import type { RowDifference } from "../../diff/judge/differences.js";
import type { Outcome } from "../../diff/outcome.js";
import type { Plan } from "../../diff/plan/plan.js";
import { rowsOf, type Side } from "../../source/side.js";
import { Cells, keyOf } from "./cells.js";
import type { Guard } from "./draft.js";
import { cannotRepair } from "./refusal.js";

export const VERBS = { added: "DELETE", changed: "UPDATE", removed: "INSERT" } as const;

const STANDARD: Statements = {
  insert: (table, columns, values) => sql`INSERT INTO ${table} (${columns}) VALUES (${values})`,
  update: (table, assignments, condition) => sql`UPDATE ${table} SET ${assignments} WHERE ${condition}`,
  delete: (table, condition) => sql`DELETE FROM ${table} WHERE ${condition}`,
};

/** The spare values that a row has been given for now, in place of its old ones. */
export type Parked = ReadonlyMap<Cells, Sql | null>;

const all = (conditions: readonly Sql[]) => join(conditions, sql` AND `);
const equals = ({ sqlName }: Cells, value: Sql | null) =>
  value ? sql`${sqlName} = ${value}` : sql`${sqlName} IS NULL`;

/** A table to mend, and the statements for its rows. */
export class MendedTable {
  readonly side: Side;
  /** Its schema and name. */
  readonly path: readonly string[];
  readonly cells: readonly Cells[];
  readonly verbs: readonly Verb[];
  /** The columns that the statements so far have set. */
  readonly written = { INSERT: new Set<string>(), UPDATE: new Set<string>() };
  readonly #plan: Plan;
  readonly #statements: Statements;
  /** A key names at most one row. */
  readonly #isKeyed: boolean;
  readonly #isProvenUnique: boolean;

  constructor(
    readonly outcome: Outcome,
    readonly target: Target,
    private readonly repair: Repair,
  ) {
    const { whole: plan, result } = outcome;
    this.#plan = plan;
    this.#statements = { ...STANDARD, ...repair.statements };
    this.side = at(plan.sides, 1);
    this.path = this.side.table.path?.slice(-2) ?? [];
    this.cells = plan.columns.map((column, index) => new Cells(plan, column, index, repair, target));
    this.verbs = (["added", "changed", "removed"] as const).flatMap((kind) =>
      result.rows[kind] > 0 ? VERBS[kind] : [],
    );
    this.#isProvenUnique = plan.key.length > 0 && at(plan.provenUnique, 1);
    const wasSearched = plan.key.length > 0 && plan.countsDuplicates && result.rows.pending === undefined;
    this.#isKeyed = this.#isProvenUnique || (wasSearched && at(result.sources, 1).duplicate_keys === 0);
  }

  render(code: Sql): string {
    return code.render({ quoteName: this.side.dialect.quoteName, quoteText: this.repair.quoteText });
  }

  /** Those of these columns that were compared. */
  cellsOf(names: readonly string[]): Cells[] {
    return names.flatMap((wanted) => this.cells.find((cells) => cells.name === wanted) ?? []);
  }

  /** Says which values its columns cannot hold, once all its statements are made and proved. */
  get misfits(): string[] {
    const required = this.target.columns.filter((one) => one.isRequired && this.cellsOf([one.name]).length === 0);
    const empty = (this.verbs.includes("INSERT") ? required : []).map(
      (one) => `"${one.name}" in ${this.side.title} was not compared, has no default and cannot hold NULL`,
    );
    return [...this.cells.flatMap(({ misfit }) => misfit ?? []), ...empty];
  }

  async prove(): Promise<void> {
    for (const cells of this.cells) await cells.prove();
  }

  /** Holds for this row of the second side while it is as it was compared, and for no other but its exact copies. */
  matching(row: Row, parked?: Parked): Sql {
    const conditions = this.cells.map((cells) =>
      parked?.has(cells) ? equals(cells, parked.get(cells) ?? null) : cells.holding(row[cells.index] ?? null),
    );
    return all([...conditions, ...(this.#isProvenUnique || parked ? [] : this.side.filters)]);
  }

  change({ kind, rows: [left, right], changed }: RowDifference, parked?: Parked): Change {
    const [wanted, old] = [left ?? [], right ?? []];
    if (kind === "added") return this.#at(old, parked, (row) => this.#statements.delete(this.side.table.from, row));
    const stored = this.cells.filter(({ declared }) => !declared.isGenerated);
    if (kind === "removed") {
      for (const cells of stored) this.written.INSERT.add(cells.name);
      const [names, values] = [stored.map(({ sqlName }) => sqlName), stored.map((cells) => cells.wanted(wanted))];
      return {
        statement: this.render(this.#statements.insert(this.side.table.from, join(names), join(values))),
        reason: `${this.side.title} did not take a row${keyOf(this.#plan, wanted)}`,
      };
    }
    if (!stored.some(({ index }) => changed.includes(index))) {
      const names = listNames(changed.map((index) => at(this.cells, index).name));
      throw cannotRepair(
        `a row of ${this.side.title}${keyOf(this.#plan, old)} differs only in the generated ${names}`,
        "Change how the column is generated, or leave it out with -x.",
      );
    }
    const values = stored.flatMap((cells): [Cells, Sql][] => {
      if (changed.includes(cells.index)) return [[cells, cells.wanted(wanted)]];
      const fetched = old[cells.index] ?? null;
      return parked?.has(cells) ? [[cells, (fetched !== null && cells.literal(fetched, 1)) || sql`NULL`]] : [];
    });
    return this.update(old, new Map(values), parked);
  }

  update(old: Row, values: Parked, parked?: Parked): Change {
    const assigned = new Map([...values].map(([cells, value]) => [cells.name, value ?? sql`NULL`]));
    for (const column of assigned.keys()) this.written.UPDATE.add(column);
    for (const { name: column, setsItself } of this.target.columns) {
      if (setsItself && !assigned.has(column)) assigned.set(column, name(column));
    }
    const assignments = join([...assigned].map(([column, value]) => sql`${name(column)} = ${value}`));
    return this.#at(old, parked, (row) => this.#statements.update(this.side.table.from, assignments, row));
  }

  #at(old: Row, parked: Parked | undefined, statement: (condition: Sql) => Sql): Change {
    const matching = this.matching(old, parked);
    const condition = this.#isKeyed ? matching : this.target.onlyOne(matching);
    return {
      statement: this.render(statement(condition)),
      row: this.render(sql`${this.side.table.from} WHERE ${condition}`),
      reason: `a row of ${this.side.title}${keyOf(this.#plan, old)} has changed since the comparison`,
    };
  }

  /** For after a row is written: its generated columns have to come out as the first side has them. */
  generatedGuard({ kind, rows: [left, right] }: RowDifference): Guard | undefined {
    const generated = this.cells.filter(
      ({ declared, isSeekable, column }) =>
        declared.isGenerated && isSeekable && !Object.values(column.loosening).some(Boolean),
    );
    if (!left || generated.length === 0 || !this.#isKeyed) return undefined;
    const isWanted = (cells: Cells) => equals(cells, left[cells.index] === null ? null : cells.wanted(left));
    const key = this.cells
      .slice(0, this.#plan.key.length)
      .map((cells) => (kind === "changed" ? cells.holding(right?.[cells.index] ?? null) : isWanted(cells)));
    return {
      condition: sql`NOT EXISTS (SELECT 1 FROM ${this.side.table.from} WHERE ${all([...key, ...generated.map(isWanted)])})`,
      reason: `${this.side.title} generates another ${generated.map((cells) => cells.name).join(" or ")}${keyOf(this.#plan, left)}`,
    };
  }

  /** For the start: where no unique key would refuse a row that has arrived since, the rows have to be as many as they were. */
  get countGuard(): Guard | undefined {
    const { result } = this.outcome;
    const { rows } = at(result.sources, 1);
    if (rows === null) return undefined;
    if (this.#isProvenUnique || !this.verbs.includes("INSERT") || result.rows.pending !== undefined) return undefined;
    return {
      condition: sql`(SELECT count(*) ${rowsOf(this.side)}) <> ${rows}`,
      reason: `the number of rows in ${this.side.title} has changed since the comparison`,
    };
  }
}
