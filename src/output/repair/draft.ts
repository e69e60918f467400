import { appendFile } from "node:fs/promises";
import { type Change, CONTROL_CHARACTER, type Repair } from "../../../adapters/repair.js";
import { type Quoting, type Sql, text } from "../../../adapters/sql.js";
import { visible } from "../report/escape.js";
import { cannotRepair } from "./refusal.js";

/** Rows of `ordered` wait for each other. The other deletes wait for nothing, and nothing for the other updates and inserts. */
const PARTS = ["opening", "DELETE", "ordered", "UPDATE", "INSERT", "closing"] as const;
export type Part = (typeof PARTS)[number];

const LINES_AT_ONCE = 5000;

/** The script stops if the condition holds. */
export interface Guard {
  readonly condition: Sql;
  readonly reason: string;
}

/** The parts of a script, in scratch files, so that a refusal comes before any output. */
export class Draft {
  readonly #paths = new Map<Part, string>();
  readonly #unwritten = new Map<Part, string[]>();
  /** The changes and guards so far. */
  counted = 0;

  constructor(
    private readonly repair: Repair,
    private readonly quoting: Quoting,
    private readonly scratchPath: () => string,
  ) {}

  /** Values are escaped already. What is left is in a name, a type or the user's filter, where white space is harmless. */
  #escaped(statement: string): string {
    if (!CONTROL_CHARACTER.test(statement.replace(/\r?\n|\t/g, ""))) return statement;
    if (this.repair.execute) return this.repair.execute(text(statement)).render(this.quoting);
    throw cannotRepair(`a name or filter holds a control character (${visible(statement.slice(0, 80))})`, "Rename it.");
  }

  #stopped(reason: string): string {
    return this.quoting.quoteText(visible(`Nothing was changed: ${reason}`));
  }

  async #write(part: Part, statements: readonly string[]): Promise<void> {
    const lines = this.#unwritten.get(part) ?? [];
    this.#unwritten.set(part, lines);
    if (lines.push(...statements.map((one) => `${this.#escaped(one)};\n`)) >= LINES_AT_ONCE) await this.#flush();
  }

  add(part: Part, statements: readonly Sql[]): Promise<void> {
    return this.#write(part, [...new Set(statements.map((statement) => statement.render(this.quoting)))]);
  }

  change(part: Part, { reason, ...change }: Change): Promise<void> {
    this.counted += 1;
    return this.#write(part, this.repair.changeOne({ ...change, reason: this.#stopped(reason) }));
  }

  async guard(part: Part, guards: readonly (Guard | undefined)[]): Promise<void> {
    for (const guard of guards.filter((one) => one !== undefined)) {
      this.counted += 1;
      await this.#write(part, [this.repair.stopIf(guard.condition.render(this.quoting), this.#stopped(guard.reason))]);
    }
  }

  async #flush(): Promise<void> {
    for (const [part, lines] of this.#unwritten) {
      const path = this.#paths.get(part) ?? this.scratchPath();
      this.#paths.set(part, path);
      await appendFile(path, lines.join(""));
    }
    this.#unwritten.clear();
  }

  /** The files, in order. */
  async finish(): Promise<string[]> {
    await this.#flush();
    return PARTS.flatMap((part) => this.#paths.get(part) ?? []);
  }
}
