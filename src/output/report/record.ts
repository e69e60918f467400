import { listNames } from "../../../adapters/names.js";
import type { AnyResult } from "../../model/events.js";
import { groupBy } from "../../model/group.js";
import { gapsInBrief } from "../../model/headline.js";
import { gapsOf } from "../../model/ledger.js";
import { comparesRows } from "../../model/mode.js";
import type { RunRecord } from "../../model/record.js";
import { type Result, type TableResult, wasCompared } from "../../model/result.js";
import type { Cell, Section } from "./sections.js";

export const RECORD = "Record";

/** A section without the columns that no row fills. */
function filled(title: string, header: readonly string[], rows: readonly (readonly (Cell | undefined)[])[]): Section {
  const isFilled = (_: unknown, column: number) => rows.some((row) => row[column] !== undefined);
  return {
    title,
    header: header.filter(isFilled),
    rows: rows.map((row) => row.filter(isFilled).map((cell) => cell ?? "")),
  };
}

const code = (name: string | undefined): Cell | undefined => (name === undefined ? undefined : { name });

const connectionSection = ({ sources }: RunRecord): Section =>
  filled(
    "Connections",
    ["Run", "Source", "Engine", "Server version", "Host", "Database", "Login", "Tables"],
    sources.map(({ run, name, engine, server_version, host, database, login, tables }) => [
      ...[run, name, engine, server_version],
      ...[host, database, login].map(code),
      tables,
    ]),
  );

const settingSection = ({ settings }: RunRecord): Section =>
  filled(
    "Settings",
    ["For", "Option", "Value"],
    settings.map(({ scope, option, value }) => [code(scope), code(option), value]),
  );

const UNCOMPARED = {
  error: "the whole table, which failed",
  missing: "the whole table, which is missing from a source",
  new: "the whole table, which the first source lacks",
  ephemeral: "the whole model, which has no table",
};

function leftOutOf(table: TableResult | Result): string[] {
  if (!("rows" in table)) return [UNCOMPARED[table.result]];
  const { ledger = [], settings, schema, structure } = table;
  const columns = ledger.flatMap((source) => source.columns.left_out.flatMap((entry) => entry.columns));
  const unlisted = ledger.length > 0 ? [] : [...settings.ignored_columns, ...schema.added, ...schema.removed];
  const reasons = new Set(ledger.flatMap(({ rows }) => rows.left_out.map(({ reason }) => reason)));
  const kinds = (structure ?? []).filter(({ change }) => change === "not_compared").map(({ kind }) => kind);
  return [
    ...(comparesRows(settings.mode) ? [] : ["the rows"]),
    ...[...reasons].map((reason) => `some rows (${reason})`),
    ...[...new Set([...columns, ...unlisted])].map((column) => `the column ${column}`),
    ...(structure ? [] : ["the structure"]),
    ...[...new Set(kinds)].map((kind) => `some of the structure (${kind.replace("_", " ")}), listed under Structure`),
    ...gapsInBrief({ ...table, gaps: gapsOf(table).filter(({ kind, source }) => kind !== "structure" || source) }).map(
      (phrase) => `a gap: ${phrase}`,
    ),
  ];
}

const NEVER = "routines, grants, policies, rules, storage, collations, partitioning, comments and the SQL of views";

/** All that the verdict does not speak for, each once, with the tables that it holds for. */
function notComparedSection(result: AnyResult): Section {
  const tables = result.format === "datadiff.run" ? result.tables : [result];
  const entries = tables.flatMap((table) => leftOutOf(table).map((what) => ({ what, name: table.name ?? "" })));
  const compared = result.format === "datadiff.run" ? result.tables.filter(wasCompared).length : 1;
  const where = (names: readonly string[], what: string) =>
    result.format === "datadiff.result"
      ? undefined
      : names.length === compared && compared > 1 && !what.startsWith("the whole")
        ? "all"
        : listNames(names, 50);
  const excluded = result.format === "datadiff.run" ? result.excluded_tables : undefined;
  return filled(
    "Not compared",
    ["What", "Tables"],
    [
      ...(excluded ? [["the whole table, which was excluded", excluded.join(", ")]] : []),
      ...[...groupBy(entries, ({ what }) => what)].map(([what, shared]) => [
        what,
        where(
          shared.map(({ name }) => name),
          what,
        ),
      ]),
      [NEVER, result.format === "datadiff.run" ? "all" : undefined],
    ],
  );
}

/** The record of a run, where it has one: a sentence, and then tables. */
export function recordParts(result: AnyResult): { summary: string; sections: Section[] } | undefined {
  const { record } = result;
  if (!record) return undefined;
  const { tool_version, started_at, finished_at } = record;
  return {
    summary: `Started ${started_at} and finished ${finished_at}, with datadiff ${tool_version}. Every option that is not listed was at its default.`,
    sections: [connectionSection(record), settingSection(record), notComparedSection(result)].filter(
      ({ rows }) => rows.length > 0,
    ),
  };
}
