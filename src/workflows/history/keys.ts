import { join, type Sql, sql, text } from "../../../adapters/sql.js";
import { FILE_OPTIONS } from "../../../conf/file-options.js";
import type { Settings } from "../../../conf/request.js";
import type { Differences } from "../../diff/judge/differences.js";
import { isOn, keyOrder } from "../../diff/judge/verdicts.js";
import type { Outcome } from "../../diff/outcome.js";
import { digest } from "../../diff/resume/files.js";
import { MOST_KEYS } from "../../model/history.js";
import { gapsOf } from "../../model/ledger.js";
import { differingRows, type Result } from "../../model/result.js";
import { number } from "../../model/words.js";
import { type Run, saveAsParquet } from "../../runtime/scratch.js";
import { withoutSecrets } from "../../runtime/secrets.js";
import type { Check } from "./checks.js";
import { literal } from "./store.js";

// These are lists of what is known to be harmless, so that a new kind of gap or omission heals nothing.
const HARMLESS_GAPS = ["pending", "skipped_lines", "other_sheets", "structure"];
const HARMLESS_OMISSIONS = ["filter", "pending", "title", "footer", "padding"];

/** What one run saw of the keys that differ. */
export interface Sighting {
  /** Why a key that it did not see may still differ. */
  readonly doubt?: string;
  /** Brings the stored keys up to date. */
  apply?(run: Run, started: number): Promise<void>;
}

export const NO_ROWS: Sighting = { doubt: "it compared no rows" };

const texts = (values: readonly string[]) => sql`[${join(values.map(text))}]::text[]`;

/** A scratch file with the first keys of some differences, and whether those are all `expected` of them. */
async function keysFile({ plan }: Outcome, differences: Differences | undefined, expected: number) {
  const verdicts = expected > 0 && differences?.verdicts;
  if (!differences || !verdicts) return { isWhole: expected === 0 };
  const { scratch } = differences;
  const printed = differences.printer();
  const keyOn = (side: number) =>
    sql`when ${isOn(side)} then [${join(plan.key.map((_, column) => printed(side, column)))}]`;
  const names = texts(plan.columns.map(({ name }) => name));
  const path = scratch.path("keys");
  const [[rows] = []] = await scratch.run(
    saveAsParquet(
      sql`select md5(id) as id, to_json(case ${join([...plan.sides.keys()].map(keyOn), sql` `)} end)::text as key, kind,
        list_transform(changed, lambda place: (${names})[place + 1]) as columns, row_number() over (order by ${keyOrder(plan)}) as place
        from (select * from ${verdicts} order by ${keyOrder(plan)} limit ${MOST_KEYS})`,
      path,
    ),
  );
  return { from: sql`read_parquet(${text(path)}, hive_partitioning = false)`, isWhole: Number(rows) === expected };
}

function doubtIn(result: Result): string | undefined {
  const omissions = (result.ledger ?? []).flatMap(({ rows }) => rows.left_out);
  if (result.result === "inconclusive") return "it was inconclusive";
  if (!result.rows.complete || omissions.some(({ reason }) => !HARMLESS_OMISSIONS.includes(reason)))
    return "it compared only some of the rows";
  const gap = gapsOf(result).find(({ kind, inconclusive }) => inconclusive || !HARMLESS_GAPS.includes(kind));
  return gap && `it has a gap (${gap.kind})`;
}

/**
 * Digests of the settings that decide what differs. A key heals under those that last saw it, or under the same `reading`
 * with no `narrowing` at all.
 */
function scopeOf({ run }: Check, { result, plan }: Outcome) {
  const leftOut = plan.pairings
    .map(({ name }) => name)
    .filter((name) => !result.columns.includes(name) && !result.key.includes(name));
  const filters = [result.settings.where, ...run.sources.map(({ options }) => options.where)];
  const narrowing = [...filters, ...result.settings.loosened, ...leftOut];
  const fileOptions = (options: Settings) =>
    Object.keys(FILE_OPTIONS).flatMap((name) => {
      const isGiven = name !== "head" && [options[name] || []].flat().length > 0;
      return isGiven ? [[name, options[name]]] : [];
    });
  const reading = [
    result.sources.map(({ table }) => table),
    run.sources.map((source) => "file" in source && fileOptions(source.file.options)),
    [run.options.asText, run.options.map, run.tables],
  ];
  return {
    leftOut: texts(leftOut),
    reading: text(digest(withoutSecrets(reading))),
    narrowing: text(narrowing.some(Boolean) ? digest(narrowing) : ""),
    keyColumns: text(JSON.stringify(result.key)),
  };
}

const forget = (comparison: Sql) => async (run: Run) =>
  void (await run(sql`delete from keys where comparison = ${comparison}`));

/** Reads a comparison's differing keys, while its scratch files last. No other value of a row is taken. */
export async function sightingOf(check: Check, outcome: Outcome | undefined): Promise<Sighting> {
  const comparison = text(check.id);
  if (!outcome || outcome.result.algorithm === "none") return NO_ROWS;
  const { result, plan } = outcome;
  if (plan.key.length === 0) return { doubt: "it has no key, so keys are not followed" };
  // Even a hash of a key could be matched against guesses.
  if (result.key.some((name) => plan.masked.includes(name)))
    return { doubt: "its key is masked, so keys are not followed", apply: forget(comparison) };

  const differing = await keysFile(outcome, outcome.differences, differingRows(result));
  const pending = await keysFile(outcome, outcome.pending, result.rows.pending ?? 0);
  const tooMany = `it could not list every differing or pending key (the limit is ${number(MOST_KEYS)})`;
  const doubt = doubtIn(result) ?? (differing.isWhole && pending.isWhole ? undefined : tooMany);
  const { leftOut, reading, narrowing, keyColumns } = scopeOf(check, outcome);
  const files = [differing.from, pending.from].filter((from) => from !== undefined);

  async function apply(run: Run, started: number) {
    const now = literal(started);
    const own = sql`keys.comparison = ${comparison}`;
    const isOpen = sql`${own} and healed is null`;
    if (!doubt) {
      const unseen = files.map(
        (from) => sql` and id not in (select id from ${from}) and key not in (select key from ${from})`,
      );
      // Where nothing differs at all, it does not matter which key paired the rows.
      await run(sql`update keys set healed = ${now} where ${isOpen} and last_seen < ${now} and reading = ${reading}
        and ${narrowing} in ('', narrowing) and not list_has_any(columns, ${leftOut})
        ${files.length > 0 ? sql`and key_columns = ${keyColumns}` : sql``}${join(unseen, sql``)}`);
    }
    if (!differing.from) return;
    // A duplicated key may have several differences.
    const seen = sql`(select id, min(key) as key, min(kind) as kind, arg_min(columns, kind) as columns, min(place) as place
      from ${differing.from} group by id) seen`;
    const isSameKey = sql`keys.id = seen.id and keys.key_columns = ${keyColumns}`;
    // Runs may end in another order than they began in.
    await run(sql`
      update keys set kind = seen.kind, reading = ${reading}, narrowing = ${narrowing}, runs = runs + 1,
        columns = seen.columns || list_intersect(keys.columns, ${leftOut}),
        first_seen = least(first_seen, ${now}), last_seen = greatest(last_seen, ${now})
      from ${seen} where ${isOpen} and ${isSameKey};
      insert into keys select ${comparison}, id, key, kind, columns, ${keyColumns}, ${reading}, ${narrowing}, ${now}, ${now}, null, 1, place
      from ${seen} where not exists (from keys where ${own} and ${isSameKey} and (healed is null or healed > ${now}))`);
  }
  return { doubt, apply };
}
