import type { OutputFormat } from "../../../conf/options.js";
import type { SavedFailure } from "../../model/events.js";
import { toJson } from "./escape.js";
import { commentsOn } from "./gaps.js";
import type { BinaryReport, Report } from "./report.js";
import { failureLines, prefixed } from "./words.js";

interface Format {
  readonly extensions: readonly string[];
  /** How every report in this format begins, which tells one from a user's other files. */
  readonly opening: RegExp;
  /** Lists every difference, not the first few. */
  readonly listsAll?: boolean;
  /** Gives a failure on standard output too. The other formats give it only in a file. */
  readonly printsFailure?: boolean;
  readonly isBinary?: boolean;
  load(): Promise<Report | BinaryReport>;
}

/** A bare list, with its caveats or its failure as comments. */
const commented = (mark: string, list: Pick<Report, "draw">): Report => ({
  async *draw(findings, screen) {
    // They wait for the first chunk, so that a list that is refused prints nothing.
    let comments = prefixed(mark, commentsOn(findings.result));
    for await (const chunk of list.draw(findings, screen)) {
      yield comments + chunk;
      comments = "";
    }
    yield comments;
  },
  drawFailure: (error) => prefixed(mark, failureLines(error)),
});

export const jsonReport: Report = {
  draw: ({ result }) => [toJson(result)],
  drawFailure: ({ code, message }) =>
    toJson({ format: "datadiff.error", version: 1, result: "error", code, error: message } satisfies SavedFailure),
};

const HEADLINE = /^((Same|Different|Inconclusive|Failed|Error): |Same in the |Nothing to compare)/;

export const FORMATS: Record<OutputFormat, Format> = {
  text: {
    extensions: [".txt"],
    opening: HEADLINE,
    load: async () => (await import("./text/index.js")).textReport,
  },
  json: { extensions: [".json"], opening: /^\{\s*"format": ?"datadiff\./, load: async () => jsonReport },
  jsonl: {
    extensions: [".jsonl", ".ndjson"],
    opening: /^\{"type":"metadata","format":"datadiff\./,
    printsFailure: true,
    listsAll: true,
    load: async () => (await import("./events/index.js")).eventReport,
  },
  csv: {
    extensions: [".csv"],
    opening: /^(kind,.*,column_*,|table,kind,key,column|kind,code,message\nerror,)/,
    listsAll: true,
    load: async () => (await import("./csv.js")).csvReport,
  },
  tsv: {
    extensions: [".tsv", ".tab"],
    opening: /^(kind\t.*\tcolumn_*\t|table\tkind\tkey\tcolumn|kind\tcode\tmessage\nerror\t)/,
    listsAll: true,
    load: async () => (await import("./csv.js")).tsvReport,
  },
  parquet: {
    extensions: [".parquet", ".pq"],
    opening: /^\{"format":"datadiff\./,
    listsAll: true,
    isBinary: true,
    load: async () => (await import("./parquet.js")).parquetReport,
  },
  xlsx: {
    extensions: [".xlsx"],
    opening: HEADLINE,
    listsAll: true,
    isBinary: true,
    load: async () => (await import("./xlsx/index.js")).xlsxReport,
  },
  markdown: {
    extensions: [".md", ".markdown"],
    opening: /^### \S+ (Same|Different|Inconclusive|Failed|Error|Nothing to compare)\b/,
    load: async () => (await import("./markdown/index.js")).markdownReport,
  },
  html: {
    extensions: [".html", ".htm"],
    opening: /<meta name="generator" content="datadiff /,
    load: async () => (await import("./html/index.js")).htmlReport,
  },
  junit: {
    extensions: [".xml"],
    opening: /<testsuites name="datadiff"/,
    printsFailure: true,
    load: async () => (await import("./junit.js")).junitReport,
  },
  sql: {
    extensions: [".sql"],
    opening: /^-- (Makes .* equal to |No row differs|(Different|Inconclusive|Error): |Same in the )/,
    listsAll: true,
    load: async () => commented("-- ", (await import("../repair/script.js")).repairReport),
  },
  plain: {
    extensions: [".diff"],
    opening: /^([-+] |# .*\n([-+#] |$))/,
    listsAll: true,
    load: async () => commented("# ", (await import("./plain.js")).plainReport),
  },
};
