import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { join, sql, text } from "../../../adapters/sql.js";
import type { Cycle, VerdictChange } from "../../model/watch.js";
import type { Run } from "../../runtime/scratch.js";
import { isDead } from "../../runtime/temporary.js";
import { type Check, type RecordedRun, runId, wholeRunId } from "../history/checks.js";
import { isAmong, literal, type Place, records, tuple, withStore } from "../history/store.js";

export const MOST_WAITING = 100;
/** How long other watches leave a change to the one that is giving it. */
const CLAIM_MS = 120_000;
const GONE = "gone";

interface Announced {
  readonly comparison: string;
  readonly run_id: string;
  readonly name: string;
  readonly verdict: string;
}

interface Waiting {
  readonly id: string;
  readonly change: string;
  readonly claimed_by: string | null;
  readonly claimed_until: number;
}

/** `--max-differences` and `--fail-on` can fail a table whose result stays as it was. */
function verdictOf({ found: { result, gate } }: Check): string {
  if (!gate || gate.passed === (result === "same" || result === "new")) return result;
  return `${result} (${gate.passed ? "allowed" : "fails"})`;
}

/** What became of something that this cycle has no verdict on. It was not compared, so it must not pass for the same. */
function afterLeaving({ comparison, run_id }: Announced, now: readonly Announced[]): string {
  if (comparison !== wholeRunId(run_id)) return GONE;
  // A run that had failed as a whole now has its tables again.
  return now.find((table) => table.run_id === run_id && table.verdict !== "same")?.verdict ?? "same";
}

function isClaimed({ claimed_by, claimed_until }: Waiting): boolean {
  const [pid, host] = claimed_by?.split(" ") ?? [];
  return claimed_until > Date.now() && !(host === hostname() && isDead(Number(pid)));
}

/**
 * Changes of verdict, on their way to whoever is to be told. Each is stored along with the new verdicts, and removed once
 * it has been taken, so a restart neither loses one nor finds it anew.
 */
export class Changes {
  /** How many have yet to be taken. */
  waiting = 0;
  readonly #isOwn;

  constructor(
    private readonly place: Place,
    runs: readonly RecordedRun[],
  ) {
    this.#isOwn = isAmong(sql`run_id`, runs.map(runId));
  }

  /** Stores the cycle if it changes a verdict. Gives how many older changes had to make room for it. */
  add(cycle: Cycle, checks: readonly Check[]): Promise<number> {
    return withStore(this.place, "write", async (run) => {
      const before = await records<Announced>(run, sql`from announced where ${this.#isOwn}`);
      const now = checks.map((check) => ({
        comparison: check.id,
        run_id: runId(check.run),
        name: check.name,
        verdict: verdictOf(check),
      }));
      const [from, to] = [before, now].map(
        (all) => new Map(all.map(({ comparison, verdict }) => [comparison, verdict])),
      );
      const changed = [...new Map([...before, ...now].map((one) => [one.comparison, one])).values()]
        .map((one) => ({
          ...one,
          from: from?.get(one.comparison) ?? "same",
          to: to?.get(one.comparison) ?? afterLeaving(one, now),
        }))
        .filter((one) => one.from !== one.to && !(one.from === "same" && one.to === GONE));
      if (changed[0]) {
        const { started_at, result, exit_code, report } = cycle;
        const tables = changed.map(({ name, from, to }) => ({ name, from, to }));
        const change: VerdictChange = { id: randomUUID(), started_at, result, exit_code, tables, report };
        const rows = now.map(({ comparison, run_id, name, verdict }) => tuple([comparison, run_id, name, verdict]));
        await run(sql`delete from announced where ${this.#isOwn};
          ${rows.length > 0 ? sql`insert into announced values ${join(rows)};` : sql``}
          insert into changes select coalesce(max(serial), 0) + 1, ${text(change.id)}, ${text(changed[0].run_id)},
            ${text(JSON.stringify(change))}, null, 0 from changes`);
      }
      const [[dropped] = []] = await run(sql`delete from changes where serial in (
        select serial from changes where ${this.#isOwn} order by serial desc offset ${MOST_WAITING})`);
      await this.#count(run);
      return Number(dropped);
    });
  }

  /** Gives the waiting changes in order. One that `take` rejects stays, and so do those behind it. */
  async deliver(take: (change: VerdictChange) => unknown, signal?: AbortSignal): Promise<void> {
    while (this.waiting > 0 && !signal?.aborted) {
      const next = await withStore(this.place, "write", (run) => this.#claim(run));
      if (!next) return;
      const settle = (isTaken: boolean) =>
        withStore(this.place, "write", async (run) => {
          await run(
            sql`${isTaken ? sql`delete from changes` : sql`update changes set claimed_until = 0`} where id = ${text(next.id)}`,
          );
          await this.#count(run);
        });
      try {
        await take(JSON.parse(next.change));
      } catch (error) {
        await settle(false);
        throw error;
      }
      await settle(true);
    }
  }

  async #claim(run: Run): Promise<Waiting | undefined> {
    await this.#count(run);
    const [first] = await records<Waiting>(run, sql`from changes where ${this.#isOwn} order by serial limit 1`);
    if (!first || isClaimed(first)) return undefined;
    await run(sql`update changes set claimed_by = ${text(`${process.pid} ${hostname()}`)},
      claimed_until = ${literal(Date.now() + CLAIM_MS)} where id = ${text(first.id)}`);
    return first;
  }

  async #count(run: Run): Promise<void> {
    this.waiting = Number((await run(sql`select count(*) from changes where ${this.#isOwn}`))[0]?.[0]);
  }
}
