import type { Sql } from "./sql.js";

// What a catalog declares of a table besides its columns' types. Expressions are SQL text with standard quoting.

export type StructureKind =
  | "primary_key"
  | "unique"
  | "foreign_key"
  | "index"
  | "not_null"
  | "default"
  | "check"
  | "generated"
  | "sequence"
  | "view"
  | "trigger";

/** Short phrases, such as `not valid`, that make two otherwise equal things differ. */
export interface Traits {
  /** These count between any two engines. */
  readonly traits?: readonly string[];
  /** These count only within one engine, since others cannot declare them. */
  readonly ownTraits?: readonly string[];
}

/** A sequence, identity or auto-increment that fills a column. */
export interface Counter extends Traits {
  /** Absent if it cannot fall behind its column, or if `Structure.unseen` says that it could not be read. */
  readonly position?: { readonly next: bigint; readonly step: bigint; readonly last?: bigint };
  /** Nobody asked for it: the engine gives one to every such column. */
  readonly isImplied?: boolean;
}

export interface DeclaredColumn {
  readonly name: string;
  readonly isRequired: boolean;
  readonly default?: string;
  /** The expression that each update of the row stores in it. */
  readonly onUpdate?: string;
  readonly generated?: Traits & { readonly expression: string };
  readonly counter?: Counter;
}

export interface IndexPart {
  /** A quoted column, or any other expression. */
  readonly expression: string;
  readonly isDescending?: boolean;
  /** Only so many characters or bytes are indexed. */
  readonly prefix?: number;
}

/** A unique constraint and a unique index are one thing. */
export interface Index extends Traits {
  readonly kind: "primary_key" | "unique" | "index";
  readonly parts: readonly IndexPart[];
  readonly where?: string;
  /** Absent for the engine's ordinary index. */
  readonly method?: string;
  /** The engine demands it for a foreign key, and either made it by itself or was given it. */
  readonly forForeignKey?: "implied" | "declared";
}

export interface ForeignKey extends Traits {
  readonly columns: readonly string[];
  /** The target's schema and name. */
  readonly target: readonly string[];
  readonly targetColumns: readonly string[];
  /** In lower case, such as `no action` or `set null`. */
  readonly onDelete: string;
  readonly onUpdate: string;
}

export interface Check extends Traits {
  readonly expression: string;
}

/** One for each event that a trigger fires on. */
export interface Trigger extends Traits {
  readonly name: string;
  /** In lower case, such as `before` and `update`. */
  readonly timing: string;
  readonly event: string;
  /** Its condition and code, where the login can read them. */
  readonly body?: string;
}

export interface Structure {
  /** The same for two servers exactly when an expression means the same to both. */
  readonly language: string;
  readonly form: "table" | "view" | "materialized view";
  /** False where indexes do not keep the direction that they were declared with. */
  readonly hasDirections?: boolean;
  /** What follows FROM. */
  readonly from: Sql;
  readonly columns: readonly DeclaredColumn[];
  readonly indexes: readonly Index[];
  readonly foreignKeys: readonly ForeignKey[];
  readonly checks: readonly Check[];
  readonly triggers: readonly Trigger[];
  /** What the login may not see. With no `column`, nothing of that `kind` is compared, and with neither, nothing at all. */
  readonly unseen: readonly { readonly kind?: StructureKind; readonly column?: string; readonly detail: string }[];
}

/** `path` is that of a described table. Each query has a session of its own, so one that fails does not end the rest. */
export type ReadStructure = (
  path: readonly string[],
  ask: (query: Sql) => Promise<(readonly (string | null)[])[]>,
) => Promise<Structure>;

export const NOTHING_DECLARED = { columns: [], indexes: [], foreignKeys: [], checks: [], triggers: [], unseen: [] };

/** The phrases whose conditions hold. */
export const traitsOf = (conditions: Record<string, unknown>): string[] =>
  Object.keys(conditions).filter((phrase) => conditions[phrase]);
