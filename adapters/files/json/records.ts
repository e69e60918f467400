import { longRowBytes, MAX_COLUMNS, MAX_NESTING, MAX_ROW_BYTES, rowTooLong, tooManyColumns } from "../limits.js";
import { badLine, excerpt, type FileOptions, flag } from "../reading.js";

/** The members of a record, each value as its JSON text on one line. JSON.parse would round the numbers. */
export type JsonRecord = [name: string, value: string][];

export const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/.source;
// Python writes NaN and Infinity, which JSON lacks.
const SCALAR = new RegExp(`${NUMBER}|true|false|null|NaN|-?Infinity`, "y");
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids them in strings
export const PLAIN_RUN = /[^"\\\x00-\x1f]*/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
/** Longer than any token that could be mistaken for another when cut short. */
const LOOK_AHEAD = 16;
const NEEDS_MORE = Symbol("needs more");

/** May take some short records itself, and then gives the place of the brace that opens the next. */
export type Shortcut = (content: string, start: number, isInArray: boolean) => number | undefined;

/** Cuts JSON text into records: values one after another, or the elements of arrays. */
export class JsonSplitter {
  private content = "";
  private position = 0;
  private recordStart = 0;
  private linesBefore = 0;
  private isLast = false;
  private retryAt = 0;
  private state: "outside" | "opened" | "after comma" | "after element" = "outside";

  /** The paths of the objects that have been entered on the way to the records, each ending in a point. */
  private readonly entered: string[] = [];
  private isAfterMember = false;
  /** The arrays of records that have been opened. */
  arrays = 0;
  private arraysBefore = 0;

  constructor(
    private readonly label: string,
    private readonly unwrapsArrays: boolean,
    private readonly options: Pick<FileOptions, "records" | "side"> = {},
  ) {}

  /** The line on which the latest record starts. */
  get line(): number {
    return this.lineAt(this.recordStart);
  }

  *push(chunk: string, isLast: boolean, shortcut?: Shortcut): Generator<JsonRecord> {
    this.content += chunk;
    this.isLast = isLast;
    // Waiting until a long record has doubled keeps the work linear.
    if (!isLast && this.content.length < this.retryAt) return;
    try {
      while (this.reachRecord()) {
        this.position = shortcut?.(this.content, this.position, this.state !== "outside") ?? this.position;
        this.recordStart = this.position;
        const record = this.record();
        if (longRowBytes(this.content.slice(this.recordStart, this.position)) > MAX_ROW_BYTES) throw this.tooLong();
        if (this.state !== "outside") this.state = "after element";
        yield record;
      }
    } catch (thrown) {
      if (thrown !== NEEDS_MORE) throw thrown;
    }
    this.linesBefore = this.line - 1;
    this.content = this.content.slice(this.recordStart);
    this.position = this.recordStart = 0;
    if (this.content.length > MAX_ROW_BYTES) throw this.tooLong();
    this.retryAt = Math.min(this.content.length * 2, MAX_ROW_BYTES + 1);
  }

  private lineAt(position: number): number {
    let line = this.linesBefore + 1;
    for (let end = this.content.indexOf("\n"); end >= 0 && end < position; end = this.content.indexOf("\n", end + 1))
      line++;
    return line;
  }

  private tooLong() {
    return rowTooLong(
      this.label,
      this.line,
      `If it is a document that holds the records, name their array, as in ${flag(this.options, "records", "data.items")}.`,
    );
  }

  private unexpected(expected: string): unknown {
    if (!this.isLast && this.position + LOOK_AHEAD > this.content.length) return NEEDS_MORE;
    const rest = this.content.slice(this.position, this.position + 30).split("\n", 1)[0];
    const found =
      this.position >= this.content.length ? "the file ends" : rest ? `found ${excerpt(rest)}` : "the line ends";
    const line = this.lineAt(Math.min(this.position, this.content.trimEnd().length));
    const start = line === this.line ? "" : ` The record starts on line ${this.line}.`;
    return badLine(
      this.label,
      line,
      `the JSON is malformed: expected ${expected}, but ${found}.${start}`,
      "Mend or remove that record, or leave out lines around the JSON with --skip-rows and --skip-footer. If the file is not JSON, name its format with --format.",
    );
  }

  /** The next character that is not a space. */
  private peek(): string | undefined {
    for (; ; this.position++) {
      const code = this.content.charCodeAt(this.position);
      if (code !== 32 && code !== 10 && code !== 13 && code !== 9) return this.content[this.position];
    }
  }

  private takes(mark: string): boolean {
    if (this.peek() !== mark) return false;
    this.position++;
    return true;
  }

  private skips(pattern: RegExp): boolean {
    pattern.lastIndex = this.position;
    if (!pattern.test(this.content)) return false;
    this.position = pattern.lastIndex;
    return true;
  }

  /** Passes the punctuation between records. False at the end of the text so far. */
  private reachRecord(): boolean {
    for (;;) {
      const next = this.peek();
      this.recordStart = this.position;
      const isOutside = this.state === "outside";
      if (next === undefined && ((isOutside && this.entered.length === 0) || !this.isLast)) return false;
      if (isOutside && this.options.records) this.stepTowards(this.options.records);
      else if (isOutside && this.unwrapsArrays && this.takes("[")) this.open();
      else if ((this.state === "opened" || this.state === "after element") && this.takes("]")) this.state = "outside";
      else if (this.state !== "after element") return true;
      else if (this.takes(",")) this.state = "after comma";
      else throw this.unexpected('"," or "]"');
    }
  }

  private open(): void {
    this.state = "opened";
    this.arrays++;
  }

  /** Passes one brace or member of the document around the records. No state changes until all of that has been read. */
  private stepTowards(wanted: string): void {
    const parent = this.entered.at(-1);
    if (parent === undefined) {
      if (!this.takes("{")) throw this.lacks(wanted);
      this.arraysBefore = this.arrays;
      this.entered.push("");
      this.isAfterMember = false;
    } else if (this.takes("}")) {
      if (this.entered.length === 1 && this.arrays === this.arraysBefore) throw this.lacks(wanted);
      this.entered.pop();
      this.isAfterMember = true;
    } else {
      if (this.isAfterMember && !this.takes(",")) throw this.unexpected('"," or "}"');
      const path = parent + JSON.parse(this.name());
      const isOnTheWay = wanted.startsWith(`${path}.`) && this.takes("{");
      if (isOnTheWay) this.entered.push(`${path}.`);
      else if (path === wanted && this.takes("[")) this.open();
      else this.skipValue(1);
      this.isAfterMember = !isOnTheWay;
    }
  }

  private lacks(path: string) {
    return badLine(
      this.label,
      this.line,
      `the document has no array at ${excerpt(path)}.`,
      `Run without --records to be told where its records are. ${flag({ side: 1 }, "records", "PATH")} is for the first source alone.`,
    );
  }

  private record(): JsonRecord {
    if (this.peek() !== "{") return [["value", this.valueText()]];
    const record: JsonRecord = [];
    this.members("}", () => {
      if (record.length === MAX_COLUMNS) throw tooManyColumns(this.label, this.line);
      const name = this.name();
      record.push([name.includes("\\") ? JSON.parse(name) : name.slice(1, -1), this.valueText()]);
    });
    return record;
  }

  private members(closing: string, member: () => void): void {
    this.position++;
    if (this.takes(closing)) return;
    do member();
    while (this.takes(","));
    if (!this.takes(closing)) throw this.unexpected(`"," or "${closing}"`);
  }

  private name(): string {
    if (this.peek() !== '"') throw this.unexpected("a name in double quotes");
    const start = this.position;
    this.skipString();
    const name = this.content.slice(start, this.position);
    if (!this.takes(":")) throw this.unexpected('":"');
    return name;
  }

  private valueText(): string {
    const first = this.peek();
    const start = this.position;
    this.skipValue(1);
    const text = this.content.slice(start, this.position);
    return first === "{" || first === "[" ? text.replace(/[\t\r\n] */g, "") : text;
  }

  private skipString(): void {
    this.position++;
    do this.skips(PLAIN_RUN);
    while (this.content[this.position] === "\\" && this.skips(ESCAPE));
    if (this.content[this.position] !== '"') throw this.unexpected("the rest of a string");
    this.position++;
  }

  private skipValue(depth: number): void {
    const first = this.peek();
    if (first === '"') this.skipString();
    else if (first !== "{" && first !== "[") {
      if (!this.skips(SCALAR)) throw this.unexpected("a value");
      if (!this.isLast && this.position + LOOK_AHEAD > this.content.length) throw NEEDS_MORE;
      // 01 would otherwise be two values.
      if (/[\w.+-]/.test(this.content.charAt(this.position))) throw this.unexpected("the end of a value");
    } else if (depth >= MAX_NESTING) {
      throw badLine(
        this.label,
        this.line,
        `the record is nested deeper than the limit of ${MAX_NESTING} levels.`,
        "Flatten it, or compare the file's lines with --format txt.",
      );
    } else {
      this.members(first === "{" ? "}" : "]", () => {
        if (first === "{") this.name();
        this.skipValue(depth + 1);
      });
    }
  }
}
