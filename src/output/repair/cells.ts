import type { Row } from "../../../adapters/contract.js";
import { at, hasCode } from "../../../adapters/errors.js";
import type { Repair, Target, TargetColumn } from "../../../adapters/repair.js";
import { keyword, type Sql, sql, text } from "../../../adapters/sql.js";
import { numbered } from "../../diff/fetch.js";
import type { Plan } from "../../diff/plan/plan.js";
import { columnName, columnText } from "../../diff/plan/spelling.js";
import type { PlannedColumn } from "../../model/shape.js";
import { counted } from "../../model/words.js";
import type { Side } from "../../source/side.js";
import { Converter } from "./values.js";

const PROBED_AT_ONCE = 200;
/** Kinds whose `=` an index can serve, and whose literals are exact. */
const INDEXED = new Set(["integer", "decimal", "text", "uuid", "binary", "date", "timestamp"]);

const shown = (value: string | null) =>
  value === null ? "NULL" : JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);

/** Such as ` (id 7)`, and nothing where there is no key. */
export function keyOf({ key }: Plan, row: Row): string {
  const parts = key.map(({ name }, index) => `${name} ${row[index]?.slice(0, 60) ?? "NULL"}`);
  return parts.length > 0 ? ` (${parts.join(", ")})` : "";
}

interface Probe {
  readonly stored: Sql;
  readonly spelling: string;
  readonly row: Row;
}

/** One compared column of the table to mend: its values as SQL, and those that it cannot hold. */
export class Cells {
  /** The table's own name for it. */
  readonly name: string;
  readonly sqlName: Sql;
  readonly isNullable: boolean;
  readonly converter: Converter;
  readonly declared: TargetColumn;
  readonly #side: Side;
  readonly #unproven: Probe[] = [];
  #unfit: { readonly example: string; count: number; isAll: boolean } | undefined;

  constructor(
    private readonly plan: Plan,
    readonly column: PlannedColumn,
    readonly index: number,
    private readonly repair: Repair,
    target: Target,
  ) {
    const [{ name, nullable }, { kind, native }] = [at(column.columns, 1), at(column.types, 1)];
    this.#side = at(plan.sides, 1);
    this.name = name;
    this.sqlName = columnName(column, 1);
    this.isNullable = nullable;
    this.declared = target.columns.find((one) => one.name === name) ?? { name, isGenerated: false, isRequired: false };
    const isAlike =
      column.rule !== "text" && column.types.every((type) => type.native === native && type.kind === kind);
    this.converter = new Converter(column, isAlike && at(plan.sides, 0).engine === this.#side.engine);
  }

  /** Whether `=` finds a value of it. */
  get isSeekable(): boolean {
    return INDEXED.has(this.converter.type.kind) || this.converter.type.kind === "untyped";
  }

  /** What the column holds, or is to hold, for a side's text. Texts that some collation takes as equal come out equal. */
  folded(fetched: string | null, side: number): string | null {
    const own = fetched === null || side === 1 ? fetched : (this.converter.convert(fetched, 0) ?? fetched);
    return this.converter.canonical(own)?.normalize("NFKD").replace(/\p{M}/gu, "").toUpperCase().trimEnd() ?? null;
  }

  /** For the text that a side gave. Nothing if the column cannot hold it. */
  literal(fetched: string, side: number): Sql | undefined {
    const { type } = this.converter;
    const spelling = this.converter.convert(fetched, side);
    if (spelling === undefined) return undefined;
    const value = this.repair.value(spelling, type, at(this.column.types, side));
    return value && type.kind === "integer" && /^-?\d{1,18}$/.test(spelling) ? keyword(spelling) : value;
  }

  /** The value that a row of the first side gives it. One that does not fit is noted, for `misfit`. */
  wanted(row: Row): Sql {
    const fetched = row[this.index] ?? null;
    const value = fetched === null ? undefined : this.literal(fetched, 0);
    if (fetched === null || !value) {
      if (fetched !== null || !this.isNullable) this.#noteUnfit(row);
      return sql`NULL`;
    }
    const { type } = this.converter;
    const spelling = this.converter.convert(fetched, 0) ?? fetched;
    const isOpaque = type.kind === "json" || type.kind === "other";
    const stored = isOpaque ? value : this.repair.stored?.(value, spelling, type, this.declared);
    if (stored) this.#unproven.push({ stored, spelling, row });
    return value;
  }

  /** Holds for a cell of the table with exactly this text, whatever the column's collation. */
  holding(fetched: string | null): Sql {
    const { column, sqlName, plan } = this;
    const [{ dialect }, { type }] = [this.#side, this.converter];
    if (this.repair.holds)
      return fetched === null ? sql`${sqlName} IS NULL` : this.repair.holds(sqlName, fetched, type);
    const spelled = columnText(plan, column, 1);
    // IS NULL may also match a zero date.
    if (fetched === null) return sql`${column.rule === "instant" ? spelled : sqlName} IS NULL`;
    const isSame = sql`${dialect.exactText(spelled)} = ${dialect.exactText(text(fetched))}`;
    const isExact = type.kind !== "text" && dialect.comparesExactly(type);
    const canSeek = INDEXED.has(type.kind) && (isExact || plan.key.includes(column)) && !fetched.includes("\ufffd");
    const value = canSeek && this.literal(fetched, 1);
    if (!value) return isSame;
    return isExact ? sql`${sqlName} = ${value}` : sql`${sqlName} = ${value} AND ${isSame}`;
  }

  /** Asks the engine how it would store the doubtful values that were wanted so far, until one does not fit. */
  async prove(): Promise<void> {
    while (this.#unproven.length > 0) {
      const batch = this.#unproven.splice(0, PROBED_AT_ONCE);
      if (this.#unfit) this.#unfit.isAll = false;
      else await this.#probe(batch);
    }
  }

  async #probe(batch: readonly Probe[]): Promise<void> {
    const [{ dialect, link }, { converter }] = [this.#side, this];
    const query = dialect.selectRow(numbered(batch.map(({ stored }) => dialect.text(stored, converter.type))));
    const [read] = await link
      .rows(query)
      .catch((error) => (hasCode(error, "QUERY_FAILED", "VALUE_TOO_LARGE") ? [] : Promise.reject(error)));
    if (!read && batch.length > 1) {
      // The error does not say which value it is about.
      const half = batch.length >> 1;
      for (const some of [batch.slice(0, half), batch.slice(half)]) {
        if (this.#unfit) this.#unfit.isAll = false;
        else await this.#probe(some);
      }
      return;
    }
    for (const [index, { spelling, row }] of batch.entries()) {
      if (converter.canonical(read?.[index] ?? null) !== converter.canonical(spelling)) this.#noteUnfit(row);
    }
  }

  #noteUnfit(row: Row): void {
    this.#unfit ??= { example: shown(row[this.index] ?? null) + keyOf(this.plan, row), count: 0, isAll: true };
    this.#unfit.count += 1;
  }

  /** Says which wanted values it cannot hold, if there are any. */
  get misfit(): string | undefined {
    if (!this.#unfit) return undefined;
    const { example, count, isAll } = this.#unfit;
    const { type } = this.converter;
    const charset = type.kind === "text" && this.declared.charset ? ` in ${this.declared.charset}` : "";
    const others = count > 1 ? ` or ${isAll ? "" : "at least "}${counted(count - 1, "other value")}` : "";
    return `"${this.name}" in ${this.#side.title} is ${type.native}${charset}, and cannot hold ${example}${others}`;
  }
}
