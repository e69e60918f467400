import type { AnyResult } from "../../model/events.js";
import { type Result, wasCompared } from "../../model/result.js";
import type { StructureFinding } from "../../model/structure.js";
import { differsBesidesStructure } from "../../model/verdict.js";
import type { Section } from "./sections.js";

export const STRUCTURE = "Structure";

const spaced = (word: string) => word.replaceAll("_", " ");

/** A finding, with its table in a run over several. */
export type PlacedFinding = StructureFinding & { readonly table?: string };

/** The differences first, and then what was not compared. */
export function findingsIn(result: AnyResult): PlacedFinding[] {
  const all =
    result.format === "datadiff.result"
      ? (result.structure ?? [])
      : result.tables.flatMap(({ name, structure = [] }) => structure.map((finding) => ({ ...finding, table: name })));
  return all.toSorted((a, b) => Number(a.change === "not_compared") - Number(b.change === "not_compared"));
}

export function findingText({ table, kind, change, columns, detail }: PlacedFinding): string {
  const on = columns.length > 0 ? ` on ${columns.join(", ")}` : "";
  return `${table === undefined ? "" : `${table}: `}${spaced(kind)}${on} ${spaced(change)}: ${detail}`;
}

/** Its cells are text but for the names, so that a terminal can draw it too. */
export function structureSection(result: AnyResult): Section {
  const isRun = result.format === "datadiff.run";
  return {
    title: STRUCTURE,
    header: [...(isRun ? ["Table"] : []), "Kind", "Change", "Columns", "Detail"],
    rows: findingsIn(result).map(({ table, kind, change, columns, detail }) => [
      ...(table === undefined ? [] : [{ name: table }]),
      spaced(kind),
      spaced(change),
      columns.length > 0 ? { name: columns.join(", ") } : "",
      detail,
    ]),
  };
}

/** Such a table of a run needs no detail of its own. */
export const differsOnlyInStructure = (table: Result): boolean =>
  table.result === "different" && !differsBesidesStructure(table, { autoIntersect: false });

/** For a run over the tables of databases, where equal rows could be taken for a finished migration. */
export function structureNotice(result: AnyResult): string | undefined {
  if (result.format !== "datadiff.run" || result.tables.some(({ dbt }) => dbt)) return undefined;
  const stored = result.tables
    .filter(wasCompared)
    .filter(({ sources }) => sources.every(({ engine }) => engine !== "file" && engine !== "memory"));
  const lacking = stored.filter(({ structure }) => !structure).length;
  const where = lacking < stored.length ? ` in ${lacking} of the tables` : "";
  return lacking > 0
    ? `Structure was not compared${where}: add --structure for keys, indexes, constraints, defaults and sequences.`
    : undefined;
}
