import { timestampText, timeText } from "../spelling.js";
import type { Attributes, Visitor } from "./archive.js";
import { type Display, isText, unescaped, type Workbook } from "./workbook.js";

const DAY_MS = 86_400_000;
const LAST_SERIAL = 2_958_466;
const COLUMN_LIMIT = 16_384;
const ROW_LIMIT = 2 ** 24;
const BOOLEANS = new Map(Object.entries({ 0: "false", 1: "true", false: "false", true: "true" }));

/** Whether a decimal has more digits than a double prints, and other ones. */
function outdoesDouble(stored: string): boolean {
  const digitsOf = (text: string) => text.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");
  const digits = digitsOf(stored);
  if (digits.length <= 15) return false;
  const printed = (length: number) => digitsOf(Number(stored).toPrecision(Math.min(length, 100)));
  // At a tie, C rounds to even where JavaScript rounds up.
  return digits !== printed(digits.length) && `${digits}5` !== printed(100);
}

/** Excel writes 17 digits, so that 1.1 is stored as 1.1000000000000001. Longer numbers are another writer's. */
function numberText(stored: string): string {
  if (/^-?\d+$/.test(stored) || outdoesDouble(stored) || !Number.isFinite(Number(stored))) return stored;
  const [, sign = "", first = "", rest = "", exponent] = /^(-?)(\d)\.?(\d*)e(.+)$/.exec(String(Number(stored))) ?? [];
  if (exponent === undefined) return String(Number(stored));
  const places = Number(exponent);
  return sign + (places < 0 ? `0.${"0".repeat(-places - 1)}${first}${rest}` : first + rest.padEnd(places, "0"));
}

/** To the millisecond, as Excel keeps it. A format that hides the time or the date does not drop it. */
function serialText(serial: number, display: Display, startsIn1904: boolean): string {
  const milliseconds = Math.round(serial * DAY_MS);
  if (display === "elapsed" || (display === "clock" && milliseconds < DAY_MS)) return timeText(milliseconds, 3);
  // Excel counts a 29 February 1900, which never was.
  if (!startsIn1904 && Math.floor(milliseconds / DAY_MS) === 60)
    return `1900-02-29 ${timeText(milliseconds % DAY_MS, 3)}`;
  const epoch = startsIn1904 ? 24_107 : serial < 60 ? 25_568 : 25_569;
  const text = timestampText(BigInt(milliseconds - epoch * DAY_MS), 3);
  return display === "date" ? text.replace(/ 00:00:00$/, "") : text;
}

const columnIndex = (reference: string) =>
  [...reference.replace(/\d+$/, "")].reduce((index, letter) => index * 26 + Number.parseInt(letter, 36) - 9, 0) - 1;

/** Collects the rows of a sheet as text, the empty ones too. */
export class RowCollector implements Visitor {
  /** Rows that the caller has yet to take. */
  readonly rows: (string | undefined)[][] = [];
  width = 0;
  /** The first cell whose formula was saved without its result. */
  uncalculated: string | undefined;
  /** By column, whether all that reads as `true` or `false` is a boolean. Columns with neither are absent. */
  readonly hasBooleans = new Map<number, boolean>();
  private rowCount = 0;
  private row: (string | undefined)[] = [];
  private column = -1;
  private cell: Attributes = {};
  private value: string | undefined;
  private formula: string | undefined;

  constructor(
    private readonly workbook: Workbook,
    private readonly decimalMark: string,
    /** Gives a formula in place of the 0 that stands for its result. */
    private readonly showsFormulas = false,
  ) {}

  open(tag: string, attributes: Attributes, path: readonly string[]): void {
    if (path[1] !== "sheetData") return;
    if (tag === "row") {
      if (Number(attributes.r) > ROW_LIMIT) throw new Error(`it has a row ${attributes.r}`);
      for (this.rowCount++; this.rowCount < Number(attributes.r); this.rowCount++) this.rows.push([]);
      this.row = [];
      this.column = -1;
    } else if (tag === "c") {
      this.cell = attributes;
      this.column = attributes.r ? columnIndex(attributes.r) : this.column + 1;
      if (!(this.column >= 0 && this.column < COLUMN_LIMIT)) throw new Error(`it has a cell ${attributes.r}`);
      this.value = this.formula = undefined;
    } else if (tag === "f") this.formula = "=";
    else if (tag === "v" || tag === "is") this.value = "";
  }

  text(text: string, path: readonly string[]): void {
    const tag = path.at(-1);
    if (tag === "f") this.formula += text;
    else if (tag === "v" || isText(path)) this.value = (this.value ?? "") + text;
  }

  close(tag: string, path: readonly string[]): void {
    if (path[1] !== "sheetData") return;
    if (tag === "row") this.rows.push(this.row);
    const text = tag === "c" ? this.cellText() : undefined;
    if (text === undefined) return;
    if (this.row[this.column] !== undefined) throw new Error(`row ${this.rowCount} has two cells in one column`);
    this.row[this.column] = text;
    if (/^(true|false)$/i.test(text))
      this.hasBooleans.set(this.column, this.cell.t === "b" && this.hasBooleans.get(this.column) !== false);
    if (text) this.width = Math.max(this.width, this.column + 1);
  }

  private cellText(): string | undefined {
    const { value, workbook } = this;
    const { t: type = "n", s: style, r: reference } = this.cell;
    const isMissing = value === undefined || (value === "" && type !== "str" && type !== "inlineStr");
    if (this.formula && (isMissing || (workbook.awaitsCalculation && Number(value) === 0))) {
      this.uncalculated ??= reference ?? `row ${this.rowCount}`;
      if (isMissing || this.showsFormulas) return this.formula;
    }
    if (isMissing) return type === "str" ? "" : undefined;
    if (type === "s") {
      const shared = workbook.strings[Number(value)];
      if (shared === undefined) throw new Error(`the text of cell ${reference} is missing`);
      return shared;
    }
    if (type === "b") return BOOLEANS.get(value.toLowerCase()) ?? value;
    if (type !== "n") return unescaped(value);
    const display = workbook.displays[Number(style ?? 0)] ?? "number";
    const serial = Number(value);
    if (display !== "number" && serial >= 0 && serial < LAST_SERIAL)
      return serialText(serial, display, workbook.startsIn1904);
    return numberText(value).replace(".", this.decimalMark);
  }
}
