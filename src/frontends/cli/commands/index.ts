import type { Command, CommandEntry } from "../command.js";

/** Each is loaded only when it runs. With none named, `diff` does. */
export const COMMANDS = {
  diff: {
    aliases: ["compare"],
    summary: "Compare tables, queries or files (the default)",
    load: async () => (await import("./diff.js")).diffCommand,
  },
  show: {
    summary: "Look at one source: its schema, rows, statistics or common values",
    load: async () => (await import("./show.js")).showCommand,
  },
  keys: {
    summary: "Find the columns that could pair a source's rows",
    load: async () => (await import("./keys.js")).keysCommand,
  },
  dbt: {
    summary: "Compare the models of a dbt project in dev and in prod",
    load: async () => (await import("./dbt.js")).dbtCommand,
  },
  watch: {
    summary: "Compare on an interval, with metrics and alerts",
    load: async () => (await import("./watch.js")).watchCommand,
  },
  history: {
    summary: "See what earlier runs found, and since when each key has differed",
    load: async () => (await import("./history.js")).historyCommand,
  },
  snapshot: {
    summary: "Save a table as a Parquet file, to compare with later",
    load: async () => (await import("./snapshot.js")).snapshotCommand,
  },
  "git-diff": {
    summary: "Serve as git's external diff for data files",
    load: async () => (await import("./git-diff.js")).gitDiffCommand,
  },
  doctor: {
    summary: "Check how a server spells and hashes values, read-only",
    load: async () => (await import("./doctor.js")).doctorCommand,
  },
  report: {
    summary: "Draw any report from a saved result or event stream",
    load: async () => (await import("./report.js")).reportCommand,
  },
  formats: {
    summary: "List the file formats, stores and databases that can be read",
    load: async () => (await import("./formats.js")).formatsCommand,
  },
  ui: {
    summary: "Set up and run comparisons on a local web page",
    load: async () => (await import("./ui.js")).uiCommand,
  },
  demo: {
    summary: "Try it with no set-up, on two generated tables",
    load: async () => (await import("./demo.js")).demoCommand,
  },
  completion: {
    summary: "Print a script that completes commands and flags in your shell",
    load: async (): Promise<Command> => (await import("./completion.js")).completionCommand(COMMANDS),
  },
} satisfies Record<string, CommandEntry>;
