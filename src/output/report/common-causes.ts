import { listNames } from "../../../adapters/names.js";
import { groupBy } from "../../model/group.js";
import { type Cause, type Result, type RunResult, wasCompared } from "../../model/result.js";
import { counted, number } from "../../model/words.js";
import { adviceText } from "./causes.js";
import { visible } from "./escape.js";
import type { Section } from "./sections.js";

export const ACCEPTING = "If these changes were meant, merge this into datadiff.toml:";

const sum = (counts: readonly number[]) => counts.reduce((total, count) => total + count, 0);

/** A line for each cause that some tables have, the commonest first. */
export function commonCauses({ tables }: RunResult): Section & { readonly rows: readonly string[][] } {
  const found = tables.flatMap((table) =>
    (wasCompared(table) ? (table.causes ?? []) : []).map((cause) => ({ ...cause, table: table.name })),
  );
  const known = found.some(({ cause }) => cause !== "other") ? found : [];
  // A masked column's detail is only the name of its cause.
  const nameOf = ({ cause, detail }: Cause) =>
    cause === "other" ? "no pattern found" : detail.replace(" in all of them", "");
  const lines = [...groupBy(known, nameOf)]
    .map(([detail, causes]): [string, number, string] => {
      const columns = listNames(
        causes.map(({ table, column }) => `${table}.${column}`),
        4,
      );
      const where = `${counted(new Set(causes.map(({ table }) => table)).size, "table")}: ${columns}`;
      return [detail, sum(causes.map(({ rows }) => rows)), where];
    })
    .sort(([, a], [, b]) => b - a);
  const rows = lines.map(([cause, values, where]) => [cause, number(values), where]);
  return { title: "Causes across tables", header: ["Cause", "Values", "In"], rows, figures: [1] };
}

/** JSON's escapes are TOML's too. The rest keep what cannot be seen out of a terminal. */
const quoted = (value: string | boolean) =>
  JSON.stringify(value).replace(
    /[\p{C}\p{Zl}\p{Zp}]/gu,
    (one) => `\\U${one.codePointAt(0)?.toString(16).padStart(8, "0")}`,
  );
const dotted = (key: readonly string[]) => key.map((part) => (/^[\w-]+$/.test(part) ? part : quoted(part))).join(".");

/** Each setting was tried alone. So of those for one column, which would replace or disturb each other, the best is taken. */
function compatible(causes: readonly Cause[]): Cause[] {
  const advised = causes.filter(({ setting }) => setting).toSorted((a, b) => (b.explains ?? 0) - (a.explains ?? 0));
  const isSwitch = ({ setting }: Cause) => setting?.key.length === 1;
  return advised.filter(
    (cause) => isSwitch(cause) || advised.find((other) => other.column === cause.column && !isSwitch(other)) === cause,
  );
}

function tomlOf({ causes = [], toml_table: header }: Result): string[] {
  const settings = groupBy(
    compatible(causes),
    ({ setting }) => setting && `${dotted(setting.key)} = ${quoted(setting.value)}`,
  );
  if (!header || settings.size === 0) return [];
  const notes = (own: readonly Cause[]) => own.map((cause) => `# ${visible(`${cause.column}: ${adviceText(cause)}`)}`);
  return [
    [`[${dotted(header)}]`, ...[...settings].flatMap(([line, own]) => [...new Set(notes(own)), line])].join("\n"),
  ];
}

/** The settings under which the changes that have a known remedy would be none. Empty if there are none. */
export const acceptingToml = ({ tables }: RunResult): string => tables.filter(wasCompared).flatMap(tomlOf).join("\n\n");
