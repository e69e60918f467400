import { at, hasCode } from "../../../adapters/errors.js";
import type { Repair, Suspension } from "../../../adapters/repair.js";
import { flag, type Sql, sql } from "../../../adapters/sql.js";
import type { Outcome } from "../../diff/outcome.js";
import { differingRows } from "../../model/result.js";
import { counted } from "../../model/words.js";
import { Draft, type Part } from "./draft.js";
import { ForeignKeys } from "./keys.js";
import { ordered } from "./order.js";
import { refuseOverlaps } from "./overlaps.js";
import { Parking } from "./parking.js";
import { cannotRepair, LEAVE_OUT } from "./refusal.js";
import { MendedTable, type Parked, VERBS } from "./statements.js";
import { OLD, type Step, stepFor } from "./steps.js";

const MISFITS_LISTED = 10;

type Suspended = [title: string, suspension: Suspension];

async function tableOf(outcome: Outcome, repair: Repair): Promise<MendedTable> {
  const { link, table, title } = at(outcome.whole.sides, 1);
  const target = await repair.describe(table.path ?? [], (query) => link.rows(query));
  if (target.obstacle) throw cannotRepair(`${title} ${target.obstacle}`, LEAVE_OUT);
  return new MendedTable(outcome, target, repair);
}

/** The triggers that a table's statements would fire. */
function triggersOf({ target, verbs }: MendedTable): Suspended[] {
  return target.triggers.flatMap(({ title, verbs: firing, suspension }) => {
    const verb = verbs.find((one) => firing.includes(one));
    if (verb && !suspension) {
      throw cannotRepair(
        `each ${verb} would fire ${title}, which may change rows unseen`,
        "Drop it for the repair and create it again afterwards, or leave that table out.",
      );
    }
    return verb && suspension ? [[title, suspension]] : [];
  });
}

const identitiesOf = ({ target, written, side }: MendedTable) =>
  target.columns.flatMap(({ name, suspension }): Suspended[] =>
    suspension && written.UPDATE.has(name) ? [[`GENERATED ALWAYS of ${side.title}.${name}`, suspension]] : [],
  );

/** Writes a statement for each difference. Only the steps that may have to wait for others are held in memory. */
async function writeRows(tables: readonly MendedTable[], keys: ForeignKeys, draft: Draft): Promise<void> {
  async function write(part: Part, step: Step, parked?: Parked) {
    await draft.guard(part, keys.actionGuards(step, parked));
    await draft.change(part, step.table.change(step.difference, parked));
    await draft.guard(part, [step.table.generatedGuard(step.difference)]);
  }

  const held: Step[] = [];
  for (const table of tables) {
    const isOrdered = keys.orders(table);
    for await (const batch of table.outcome.differences.all("fetched")) {
      for (const difference of batch) {
        const step = stepFor(table, difference);
        keys.link(step);
        const isLinked = step.needs.length + step.gives.length > 0;
        if (difference.kind === "changed" ? isLinked : isOrdered) held.push(step);
        else await write(VERBS[difference.kind], step);
      }
      await table.prove();
    }
  }
  keys.settle();
  const parking = new Parking(held, keys);
  // Writing waits until it is known which keys are suspended, since those need no guards.
  const turns: (() => Promise<void>)[] = [];
  for (const { step, parks } of ordered(held, (reference) => keys.suspend(reference))) {
    const parked = parking.of(step);
    const spare = parks && (await parking.park(step, parks));
    if (spare)
      turns.push(() => draft.change("ordered", step.table.update(step.difference.rows[OLD] ?? [], spare, parked)));
    if (parks) continue;
    turns.push(() => write("ordered", step, parked));
    parking.leave(step);
  }
  for (const turn of turns) await turn();
  for (const table of tables) await table.prove();
}

function refuseMisfits(tables: readonly MendedTable[]): void {
  const misfits = tables.flatMap((table) => table.misfits);
  if (misfits.length === 0) return;
  const others =
    misfits.length > MISFITS_LISTED ? [`and ${counted(misfits.length - MISFITS_LISTED, "other column")}`] : [];
  throw cannotRepair(
    [...misfits.slice(0, MISFITS_LISTED), ...others].join("; "),
    misfits.length > 1
      ? "Change those columns, or leave them out with -x."
      : "Change that column, or leave it out with -x.",
  );
}

/** The sequences of the columns that are written to, and any that is behind already. */
async function sequencesOf({ whole }: Outcome, mended: MendedTable | undefined, repair: Repair) {
  const { link, table, dialect, title } = at(whole.sides, 1);
  const moves: [title: string, statement: Sql][] = [];
  for (const { column, isBehind, moveOn } of await repair.sequences(table.path ?? [], (query) => link.rows(query))) {
    const isWritten = Object.values(mended?.written ?? {}).some((columns) => columns.has(column));
    const [[behind] = []] = isWritten
      ? [["1"]]
      : await link
          .rows(dialect.selectRow(sql`${dialect.integerText(flag(isBehind))}`))
          .catch((error) => (hasCode(error, "ACCESS_DENIED") ? [] : Promise.reject(error)));
    if (behind === "1") moves.push([`${title}.${column}`, moveOn]);
  }
  return moves;
}

/** The script for these tables in scratch files, and what it does besides changing their rows. */
export async function mend(
  outcomes: readonly Outcome[],
  repair: Repair,
): Promise<{ paths: string[]; notes: string[] }> {
  const { differences, whole } = at(outcomes, 0);
  const quoting = { quoteName: at(whole.sides, 1).dialect.quoteName, quoteText: repair.quoteText };
  const draft = new Draft(repair, quoting, () => differences.scratch.path("sql"));
  const differing = outcomes.filter(({ result }) => differingRows(result) > 0);
  const tables = await Promise.all(differing.map((outcome) => tableOf(outcome, repair)));
  refuseOverlaps(tables, outcomes);
  const triggers = tables.flatMap(triggersOf);
  const keys = new ForeignKeys(tables, repair);
  await writeRows(tables, keys, draft);
  refuseMisfits(tables);

  const suspended = [...triggers, ...keys.suspensions, ...tables.flatMap(identitiesOf)];
  await draft.add("opening", repair.opening);
  await draft.add(
    "opening",
    suspended.map(([, { before }]) => before),
  );
  for (const { target, verbs, side, countGuard } of tables) {
    const condition = target.seesMore?.(verbs, keys.areChecked);
    const reason = `${side.title} has a trigger or foreign key that the comparison could not see`;
    await draft.guard("opening", [condition && { condition, reason }, countGuard]);
  }
  const mendedOf = (outcome: Outcome) => tables.find((table) => table.outcome === outcome);
  const moves = (await Promise.all(outcomes.map((one) => sequencesOf(one, mendedOf(one), repair)))).flat();
  await draft.guard("closing", keys.orphanGuards);
  if (repair.settling && suspended.length + moves.length > 0) await draft.add("closing", [repair.settling]);
  await draft.add(
    "closing",
    suspended.map(([, { after }]) => after),
  );
  await draft.add(
    "closing",
    repair.closing(
      draft.counted,
      moves.map(([, statement]) => statement),
    ),
  );
  const notes = [
    ...suspended.map(([title]) => `Suspended within the transaction: ${title}.`),
    ...moves.map(([title]) => `Moved on if it is behind: the sequence of ${title}.`),
  ];
  return { paths: await draft.finish(), notes: [...new Set(notes)] };
}
