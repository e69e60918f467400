import { createReadStream } from "node:fs";
import { at } from "../../../adapters/errors.js";
import { listNames } from "../../../adapters/names.js";
import type { Repair } from "../../../adapters/repair.js";
import type { Outcome } from "../../diff/outcome.js";
import { gapsOf } from "../../model/ledger.js";
import { differingRows } from "../../model/result.js";
import { counted } from "../../model/words.js";
import { visible } from "../report/escape.js";
import type { ReportInput } from "../report/listing.js";
import type { Report } from "../report/report.js";
import { refuseHalfFiltered } from "./filtered.js";
import { mend } from "./mend.js";
import { cannotRepair } from "./refusal.js";

/** How the table's engine spells a repair, if that can be exact. */
async function repairFor({ options, plan, result }: Outcome): Promise<Repair> {
  const side = at(plan.sides, 1);
  const oneSided = options.autoIntersect ? [] : [...result.schema.removed, ...result.schema.added];
  const masked = plan.masked.filter((name) => plan.columns.some((column) => column.name === name));
  const obstacles: [applies: unknown, reason: string, remedy: string][] = [
    [side.table.file || !side.table.path, `${side.name} is not a table`, "Put the table to mend second."],
    [
      !side.dialect.repair,
      `statements are not written for ${side.engine}`,
      "Use -o csv or -m for the rows that differ.",
    ],
    [side.transformations, `${side.name} is compared through an expr or a timezone`, "Put those on the first source."],
    [!result.rows.complete, "not every row was compared", "Leave out --limit, --sample and --head."],
    [masked.length > 0, `it would show the masked ${listNames(masked)}`, "Leave --mask out."],
    [
      oneSided.length > 0,
      `only one side of ${side.title} has ${listNames(oneSided)}`,
      "Change the table first, pair columns with --map, or let them pass with -x or --auto-intersect.",
    ],
  ];
  const [, reason, remedy = ""] = obstacles.find(([applies]) => applies) ?? [];
  if (reason || !side.dialect.repair) throw cannotRepair(reason ?? "", remedy);
  return side.dialect.repair();
}

/** What a source did not show would be taken for what it lacks, and be deleted or overwritten. */
function refuseUnseen({ result, plan }: Outcome): void {
  const { added, changed, removed } = result.rows;
  for (const { kind, source, detail } of gapsOf(result)) {
    const lacking = source === at(plan.sides, 0).name ? added : removed;
    const remedy =
      (kind === "row_security" && lacking > 0 && "Compare as a login that bypasses row security.") ||
      (kind === "masking" && "Compare as a login that is known to see the real values.") ||
      (kind === "uneven_shards" && changed + added > 0 && "Leave that column out with -x.") ||
      (kind === "uncalculated" && "Let a spreadsheet program calculate and save the workbook.");
    if (remedy)
      throw cannotRepair(`${source} was not seen whole for ${at(plan.sides, 1).title}`, `${detail} ${remedy}`);
  }
}

function notesOn({ plan, result }: Outcome): string[] {
  const [from, to] = [at(plan.sides, 0), at(plan.sides, 1)];
  const { added, changed, removed, pending } = result.rows;
  const compared = new Set(plan.columns.map(({ columns }) => at(columns, 1)));
  const others = to.table.columns.filter((column) => !compared.has(column)).map(({ name }) => name);
  const counts = `${counted(added, "delete")}, ${counted(changed, "update")}, ${counted(removed, "insert")}`;
  return [
    `Makes ${to.title} (${to.name}, ${to.engine}) equal to ${from.title} (${from.name}): ${counts}.`,
    ...(removed > 0 && others.length > 0
      ? [`Not compared, so inserted rows get the default: ${listNames(others)}.`]
      : []),
    ...(removed > 0 && added > 0 && others.length > 0 && plan.key.length === 0
      ? [
          "With no key, a changed row is deleted and inserted, and so loses its values of those. Give --key to keep them.",
        ]
      : []),
    ...(pending ? [`Left alone: ${counted(pending, "pending row")}.`] : []),
  ];
}

function refuseGaps({ result, outcomes }: ReportInput): void {
  const lost =
    result.format === "datadiff.run" ? result.tables.filter((table) => /error|missing/.test(table.result)) : [];
  if (lost.length > 0) {
    const names = listNames(lost.map(({ name }) => name));
    throw cannotRepair(`some tables are missing or failed (${names})`, "Mend those first, or give --exclude-tables.");
  }
  if (outcomes.length === 0) throw cannotRepair("no table was compared in this run", "Compare the tables with -o sql.");
  if (new Set(outcomes.map(({ plan }) => at(plan.sides, 1).link)).size > 1) {
    throw cannotRepair("the tables to mend are in several databases", "Write a script for each run.");
  }
}

/** The statements that make the second source equal to the first, in one transaction. They are never run here. */
export const repairReport: Pick<Report, "draw"> = {
  async *draw(findings) {
    refuseGaps(findings);
    const repair = at(await Promise.all(findings.outcomes.map(repairFor)), 0);
    const differing = findings.outcomes.filter(({ result }) => differingRows(result) > 0);
    for (const outcome of differing) {
      refuseUnseen(outcome);
      await refuseHalfFiltered(outcome);
    }
    const { paths, notes } = await mend(findings.outcomes, repair);
    const rows =
      differing.length > 0
        ? differing.flatMap(notesOn)
        : [`No row differs${notes.length > 0 ? "" : ", so there is nothing to repair"}.`];
    yield [...rows, ...notes].map((note) => `-- ${visible(note)}\n`).join("");
    for (const path of paths) yield* createReadStream(path, "utf8");
  },
};
