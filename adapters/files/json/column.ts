import type { ColumnType } from "../../kinds.js";
import { type Sql, sql } from "../../sql.js";
import type { FileOptions } from "../reading.js";
import { hasSerials, respelled, respelledType } from "../text/values.js";

/** More would pad every number of the column with zeros when it is shown. */
const MOST_PADDED_SCALE = 6;
const LONE_SURROGATE = /\p{Surrogate}/u;

/** A string among numbers, after the options have respelled it. Only a number option makes a number of it. */
function asJson(plain: Sql, string: Sql, cell: Sql, options: FileOptions): Sql {
  const readsNumbers =
    options.decimal || options.thousands || options.units?.length || options.accounting || options.percent;
  const pattern = readsNumbers ? sql`'-?(0|[1-9]\\d*)(\\.\\d+)?'` : sql`null`;
  const isNumber = sql`regexp_full_match(plain, ${pattern})`;
  const json = sql`case when ${isNumber} then plain when plain = ${string} or starts_with(plain, '''') then ${cell} when plain is not null then cast(to_json(plain) as varchar) end`;
  return sql`list_transform([${plain}], lambda plain: ${json})[1]`;
}

/** Finds the type that holds every value of a column, having seen them all. */
export class JsonColumn {
  readonly kinds = new Set<"string" | "number" | "boolean" | "json">();
  private wholeDigits = 0;
  private scale = 0;
  /** No value has an escape or starts with `-0`, so a string or a whole number has one spelling. */
  isPlain = true;
  /** The number of the last record that had this column. */
  lastRecord = -1;

  constructor(
    readonly name: string,
    readonly index: number,
  ) {}

  see(value: string): void {
    const first = value[0];
    this.isPlain &&= !value.includes("\\") && !value.startsWith("-0");
    // Half of a surrogate pair is not text to DuckDB, so it has to stay escaped.
    if (first === '"')
      this.kinds.add(value.includes("\\u") && LONE_SURROGATE.test(JSON.parse(value)) ? "json" : "string");
    else if (first === "{" || first === "[") this.kinds.add("json");
    else if (first === "t" || first === "f") this.kinds.add("boolean");
    else {
      this.kinds.add("number");
      const point = value.indexOf(".");
      const whole = (point < 0 ? value.length : point) - (first === "-" ? 1 : 0);
      this.wholeDigits = Math.max(this.wholeDigits, /[eENI]/.test(value) ? Infinity : whole);
      if (point >= 0) this.scale = Math.max(this.scale, value.length - point - 1);
    }
  }

  /** The most that its numbers have before and after the point. Nothing, once they are too many for a declared type. */
  get digits(): { whole: number; scale: number } | undefined {
    const { wholeDigits: whole, scale } = this;
    return scale > MOST_PADDED_SCALE || whole + scale > 38 ? undefined : { whole, scale };
  }

  /** Whether two of its cells read as equal only if they are the same bytes. */
  get isEqualAsWritten(): boolean {
    const [kind, other] = this.kinds;
    return this.isPlain && !other && (kind === "string" || (kind === "number" && this.digits?.scale === 0));
  }

  /** Given the JSON text of a value. */
  read(cell: Sql, options: FileOptions): { type: ColumnType; value: Sql } {
    const [kind, other] = this.kinds;
    const { wholeDigits, scale } = this;
    const typed = (type: ColumnType, value = cell) => ({ type: { ...type, inJsonFile: true }, value });
    if (kind === undefined) return typed({ kind: "untyped", native: "text" });
    const string = sql`(case when contains(${cell}, '\\') then ${cell} ->> '$' else ${cell}[2:-2] end)`;
    const isString = sql`starts_with(${cell}, '"')`;
    const asText = (value: Sql) =>
      typed(respelledType({ kind: "text", native: "VARCHAR" }, options), respelled(value, options, this.name));
    if (hasSerials(this.name, options) && !this.kinds.has("json") && !this.kinds.has("boolean"))
      return asText(sql`(case when ${isString} then ${string} else ${cell} end)`);
    if (kind === "json" || other) {
      const plain = this.kinds.has("json") ? string : respelled(string, options, this.name);
      const value =
        plain === string
          ? cell
          : sql`case when ${isString} then ${asJson(plain, string, cell, options)} else ${cell} end`;
      return typed({ kind: "json", native: "json", spelled: true }, value);
    }
    if (kind === "boolean") return typed({ kind, native: "BOOLEAN" }, sql`cast(${cell} as boolean)`);
    if (kind === "string") return asText(string);
    if (scale === 0 && wholeDigits <= 18)
      return typed({ kind: "integer", native: "BIGINT", bits: 64 }, sql`cast(${cell} as bigint)`);
    if (!this.digits) return typed({ kind: "decimal", native: kind, spelled: true });
    const precision = wholeDigits + scale <= 18 ? 18 : 38;
    return typed(
      { kind: "decimal", native: `DECIMAL(${precision},${scale})`, precision, scale },
      sql`cast(${cell} as decimal(${precision}, ${scale}))`,
    );
  }
}
