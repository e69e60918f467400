import { listNames } from "../../../adapters/names.js";
import type { AnyResult } from "../../model/events.js";
import { groupBy } from "../../model/group.js";
import { headline } from "../../model/headline.js";
import { type Gap, gapsOf } from "../../model/ledger.js";
import { differingRows, type Result, type RunResult, wasCompared } from "../../model/result.js";
import { counted, number } from "../../model/words.js";
import { findingsIn, findingText, STRUCTURE } from "./structure.js";

export const NOT_SEEN = "Not seen";
const MOST_NAMED = 10;
const NEW_TABLE = "Not compared: absent from the first source, or hidden from its login.";

/** A line for each gap, after the tables and the source that it is in. One that several tables share is given once. */
export function gapLines(result: Pick<RunResult, "gaps" | "nothing_compared">): string[] {
  const lineOf = ({ kind, source, detail }: Gap) =>
    kind === "new_table" ? NEW_TABLE : source === null || detail.startsWith(source) ? detail : `${source}: ${detail}`;
  // The reason that nothing was compared is in the headline already.
  const gaps = gapsOf(result).filter(({ detail }) => detail !== result.nothing_compared);
  return [...groupBy(gaps, lineOf)].map(([line, shared]) => {
    const tables = shared.flatMap(({ table }) => table ?? []);
    return tables.length > 0 ? `${listNames(tables, MOST_NAMED)}: ${line}` : line;
  });
}

/** What a bare list of differences would hide: that it proves nothing by being short, and each gap. */
export function caveatsOf(result: AnyResult): string[] {
  const isEmpty = result.format === "datadiff.run" && result.nothing_compared !== undefined;
  const verdict = isEmpty || result.result === "inconclusive" ? [headline(result)] : [];
  return [...verdict, ...gapLines(result).map((line) => `${NOT_SEEN}: ${line}`)];
}

/** A line for each table that differs or failed with no row to show for it. */
function unlistedIn(result: AnyResult): string[] {
  const hasNoRows = (table: Result) => table.result === "different" && differingRows(table) === 0;
  if (result.format === "datadiff.result") return hasNoRows(result) ? [headline(result)] : [];
  return result.tables.flatMap((table) => {
    const reason = wasCompared(table) ? hasNoRows(table) && headline(table) : table.error;
    return reason ? `${table.name}: ${reason}` : [];
  });
}

/** The caveats for the top of a file, which is read without the exit code, and so starts with the verdict. */
export function commentsOn(result: AnyResult): string[] {
  const structure = findingsIn(result).map((finding) => `${STRUCTURE}: ${findingText(finding)}`);
  const caveats = [...unlistedIn(result), ...caveatsOf(result), ...structure];
  return caveats.length > 0 || result.result === "error" ? [...new Set([headline(result), ...caveats])] : [];
}

/** Where every row and column went. Unless it `isAsked` for, it is empty when all were compared. */
export function ledgerSection({ ledger = [] }: Result, isAsked = false) {
  const isShown = isAsked || ledger.some(({ rows, columns }) => rows.left_out.length + columns.left_out.length > 0);
  const share = ({ compared, held }: { compared: number; held: number | null }) =>
    held === null ? number(compared) : `${number(compared)} of ${number(held)}`;
  return {
    title: "Compared and left out",
    header: ["Source", "Rows", "Columns", "Left out"],
    rows: (isShown ? ledger : []).map(({ source, rows, columns }) => {
      const leftOut = [
        ...rows.left_out.map(
          ({ reason, rows }) => `${rows === null ? "uncounted rows" : counted(rows, "row")} (${reason})`,
        ),
        ...columns.left_out.map(
          ({ reason, columns }) => `${listNames(columns, MOST_NAMED)} (${reason.replace("_", " ")})`,
        ),
      ];
      return [source, share(rows), share(columns), leftOut.join("; ") || "nothing"];
    }),
    figures: [1, 2],
  };
}
