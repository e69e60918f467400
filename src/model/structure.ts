import type { StructureKind } from "../../adapters/structure.js";

export type { StructureKind };

/** `removed` is in the first source and not in another. `behind` is a sequence that will give a value in use. */
export type StructureChange = "removed" | "added" | "changed" | "behind" | "not_compared";

export interface StructureFinding {
  kind: StructureKind;
  change: StructureChange;
  /** As the first source that has them names them. */
  columns: string[];
  detail: string;
  /** The source that is behind, or that differs from the first. */
  source?: string;
}

/** The findings that count. What was not compared is a gap. */
export const structureDifferences = ({ structure = [] }: { structure?: StructureFinding[] }): StructureFinding[] =>
  structure.filter(({ change }) => change !== "not_compared");

/** Whether an entry of `--ignore-structure` covers a finding. */
export const isAccepted = ({ kind, change }: StructureFinding, entries: readonly string[]): boolean =>
  entries.some((entry) => [kind, change, `${kind}:${change}`].includes(entry));
