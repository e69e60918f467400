/** A cell of the data. `against` is the value that it differs from. */
export interface Value {
  readonly value: string | null;
  readonly against?: string | null;
  /** It is JSON, and so needs no quotes of ours. */
  readonly isJson?: boolean;
}

/** Prose, the name of a column, table or type, or a value. None of them is escaped yet. */
export type Cell = string | { readonly name: string } | Value;

/** One table of a report, which Markdown and HTML each draw in their own way. */
export interface Section {
  readonly title: string;
  readonly note?: string;
  readonly header: readonly Cell[];
  readonly rows: readonly (readonly Cell[])[];
  /** Indexes of the columns that hold figures. */
  readonly figures?: readonly number[];
}

export const named = (name: string): Cell => ({ name });
