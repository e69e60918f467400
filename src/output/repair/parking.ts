import { at } from "../../../adapters/errors.js";
import { listNames } from "../../../adapters/names.js";
import type { Unique } from "../../../adapters/repair.js";
import { type Sql, sql } from "../../../adapters/sql.js";
import type { Cells } from "./cells.js";
import type { ForeignKeys } from "./keys.js";
import { cannotRepair } from "./refusal.js";
import { candidates } from "./spare-values.js";
import type { MendedTable } from "./statements.js";
import { NEW, OLD, type Step } from "./steps.js";

/** Values that no row has or is to have in a column. Each serves again once its row has moved on. */
class Spares {
  readonly free: Sql[] = [];
  readonly #taken: Set<string | null>;

  constructor(
    private readonly table: MendedTable,
    private readonly cells: Cells,
    steps: readonly Step[],
  ) {
    const own = steps.filter((step) => step.table === table);
    this.#taken = new Set(own.map(({ difference }) => cells.folded(difference.rows[NEW]?.[cells.index] ?? null, NEW)));
  }

  async take(old: string): Promise<Sql | undefined> {
    if (this.free.length > 0) return this.free.pop();
    const { cells } = this;
    const { dialect, link, table } = this.table.side;
    const { type } = cells.converter;
    const isOrdered = ["integer", "decimal", "float", "date", "timestamp", "untyped"].includes(type.kind);
    const ends = [sql`min`, sql`max`].map((end) => dialect.text(sql`${end}(${cells.sqlName})`, type));
    const [found = []] = isOrdered
      ? await link.rows(sql`select ${at(ends, 0)} as low, ${at(ends, 1)} as high from ${table.from}`)
      : [];
    for (const candidate of candidates(type, old, found.map(String))) {
      const [folded, value] = [
        cells.folded(candidate, OLD),
        cells.converter.fits(candidate) && cells.literal(candidate, OLD),
      ];
      if (!value || this.#taken.has(folded)) continue;
      this.#taken.add(folded);
      const holders = await link.rows(
        dialect.limit(sql`select 'x' from ${table.from} where ${cells.sqlName} = ${value}`, 1),
      );
      if (holders.length === 0) return value;
    }
    return undefined;
  }
}

/** Lets rows trade unique values: one of them holds NULL or a spare value until another has taken its own. */
export class Parking {
  readonly #spares = new Map<Cells, Spares>();
  readonly #parked = new Map<Step, Map<Cells, Sql | null>>();

  constructor(
    private readonly steps: readonly Step[],
    private readonly keys: ForeignKeys,
  ) {}

  /** What a step's row holds for now, in place of old values. */
  of(step: Step): ReadonlyMap<Cells, Sql | null> | undefined {
    return this.#parked.get(step);
  }

  /** The value that takes a step's row out of the way. Nothing, if an earlier one has done that. */
  async park(step: Step, unique: Unique): Promise<Map<Cells, Sql | null> | undefined> {
    const { table, difference } = step;
    const columns = table.cellsOf(unique.columns).filter(({ declared }) => !declared.isGenerated);
    if (columns.some((cells) => this.of(step)?.has(cells))) return undefined;
    const takesNull = ({ name, isNullable }: Cells) =>
      isNullable && !table.target.uniques.some((one) => one.nullsMayClash && one.columns.includes(name));
    const keysOf = (cells: Cells) =>
      this.keys.on(table, cells.name).filter(({ isReferred }) => isReferred || !takesNull(cells));
    const cost = (cells: Cells) => keysOf(cells).length * 2 + Number(!difference.changed.includes(cells.index));
    for (const cells of columns.toSorted((a, b) => cost(a) - cost(b))) {
      const spares = this.#spares.get(cells) ?? new Spares(table, cells, this.steps);
      this.#spares.set(cells, spares);
      const value = takesNull(cells) ? null : await spares.take(difference.rows[OLD]?.[cells.index] ?? "");
      if (value === undefined) continue;
      for (const { reference } of keysOf(cells)) this.keys.suspend(reference);
      this.#parked.set(step, new Map(this.of(step)).set(cells, value));
      return new Map([[cells, value]]);
    }
    throw cannotRepair(
      `rows of ${table.side.title} trade their unique ${listNames(unique.columns)}, and no spare value was found to hold meanwhile`,
      "Change one of those rows by hand, or drop the constraint for the repair.",
    );
  }

  leave(step: Step): void {
    for (const [cells, value] of this.of(step) ?? []) if (value) this.#spares.get(cells)?.free.push(value);
    this.#parked.delete(step);
  }
}
