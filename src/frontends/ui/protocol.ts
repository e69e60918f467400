// What the page and its server say to each other. Both compile this file, so it imports nothing.

/** Options by API name, as typed. One that may be repeated has a value on each line. One that is absent or empty is inherited. */
export type Values = Record<string, string | boolean>;

/** Stands where a secret was, in a form that has been stored. */
export const NOT_KEPT = "‹retype›";

export interface DraftSource {
  kind: "file" | "database" | "query";
  /** A path, or a connection. */
  address: string;
  /** For a connection: a table or a pattern, or a query. */
  table: string;
  options: Values;
}

/** The form as it stands. */
export interface Draft {
  sources: DraftSource[];
  options: Values;
}

export interface Question extends Draft {
  /** What it is about, where the form does not say: a source's number, a result's id or a saved run's name. */
  subject?: string;
}

/** An option of the run or of a side, or a side's `address` or `table`. Sides count from 1. */
export interface Place {
  side?: number;
  name: string;
}

export interface Field {
  name: string;
  label: string;
  help: string;
  form: "switch" | "value" | "repeated" | "list";
  group: string;
  choices?: string[];
  /** The choice that holds when none is made. */
  usual?: string;
}

/** A result on disk. */
export interface Finished {
  id: string;
  at: string;
  draft: Draft;
  verdict: string;
  summary: string;
  advice: Advice[];
  /** The report's address, relative to the page. */
  report: string;
  downloads: { format: string; address: string }[];
}

/** The option that a cause suggests. */
export interface Advice extends Place {
  value: string | boolean;
  /** The column that the value is for, in an option that has a line for each. */
  column?: string;
  label: string;
  note: string;
}

export interface Shelf {
  /** The newest first. */
  results: Finished[];
  saved: { name: string; draft: Draft }[];
}

export interface Setup {
  groups: { heading: string; fields: Field[] }[];
  sideFields: Field[];
  /** Where relative paths start. */
  folder: string;
  /** What `run.default` of the TOML file sets, for the run and by side. */
  inherited: { options: Values; sides: Record<number, Values> };
  /** The names of the TOML file's databases. */
  connections: string[];
  /** The form as it was left. */
  draft?: Draft;
  shelf: Shelf;
}

export interface Equivalent {
  command: string;
  toml: string;
  /** Environment variables that stand for secrets in both. */
  variables: string[];
}

export interface Suggestion {
  /** What accepting it adds to its option. */
  value: string;
  label: string;
  note: string;
}

/** Each action takes a question, and ends with one of these. */
export interface Answers {
  setup: Setup;
  tables: Suggestion[];
  columns: Suggestion[];
  keys: Suggestion[];
  mapping: Suggestion[];
  equivalent: Equivalent;
  plan: string;
  run: Finished;
  remember: true;
  shelf: Shelf;
  save: Shelf;
  unsave: Shelf;
  discard: Shelf;
}

export interface Failure {
  problem: string;
  remedy: string;
  /** The field at fault, if one is known. */
  place?: Place;
}

export interface Step {
  task: string;
  amount: string;
  /** From 0 to 1, where the total is known. */
  share?: number;
}

/** One line of an action's response. */
export type Message<Answer> = { step: Step } | { log: string } | { failure: Failure } | { answer: Answer };
