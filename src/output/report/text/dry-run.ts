import type { DryRun, TablePlan } from "../../../model/dry-run.js";
import { byteCount, counted } from "../../../model/words.js";
import { visible } from "../escape.js";
import type { Screen } from "../report.js";
import { styleFor } from "./style.js";

export function dryRunText({ sources, key, columns, notes, queries }: DryRun, screen: Screen): string {
  const style = styleFor(screen);
  const sizes = sources.map(({ name, engine, table, estimated_rows: rows }) => [
    name,
    engine,
    table,
    rows === null ? "size unknown" : `about ${counted(rows, "row")}`,
  ]);
  const pairs = columns.map(({ name, types, rule }) => [name, ...types, rule, key.includes(name) ? "key" : ""]);
  const indented = (lines: readonly string[]) => lines.map((line) => `  ${visible(line)}`);
  const bills = queries.flatMap(({ source, estimated_bytes: bytes }) =>
    bytes === undefined
      ? []
      : `${source}: up to ${byteCount(bytes)} a scan, and a second scan if rows have to be fetched or counted.`,
  );
  const lines = [
    `${style.bold("Dry run:")} no rows were compared.`,
    "",
    ...style.table(sizes),
    ...style.section(
      "Columns",
      style.table([style.header(["column", ...sources.map(({ name }) => name), "compared as"]), ...pairs]),
    ),
    ...style.section("Plan", indented(notes)),
    ...style.section("Billed", indented(bills)),
    ...queries.flatMap(({ source, sql }) =>
      style.section(`First query of ${visible(source)}`, indented(sql.split("\n"))),
    ),
  ];
  return `${lines.join("\n")}\n`;
}

export const dryRunsText = (tables: readonly TablePlan[], screen: Screen): string =>
  tables
    .map((table) => {
      if ("queries" in table) return `${visible(table.name)}\n${dryRunText(table, screen)}`;
      return `${visible(`${table.name}: ${table.result}. ${table.error?.replace("\n", " ") ?? ""}`).trim()}\n`;
    })
    .join("\n");
