import type { Row } from "../../../adapters/contract.js";
import { at } from "../../../adapters/errors.js";
import { join, type Sql, sql, text } from "../../../adapters/sql.js";
import type { Gap } from "../../model/ledger.js";
import { counted } from "../../model/words.js";
import { outOfTurn } from "../../runtime/turns.js";
import type { Workspace } from "../../runtime/workspace.js";
import { rowId } from "../judge/cells.js";
import { type Judgement, withDifferences, withPending } from "../judge/judgement.js";
import { differencesIn, type Tally } from "../judge/tally.js";
import { cellOn, cellsOn, isOn } from "../judge/verdicts.js";
import type { Plan } from "../plan/plan.js";
import { isReadOnly } from "../scan.js";
import { type Followed, follow, type Suspect, type Waiting } from "./follow.js";
import { pause } from "./pause.js";
import type { Replicas } from "./replicas.js";
import { type LookOptions, lookAgain, narrowedTo } from "./second-look.js";
import { ENOUGH_LOOKS } from "./trail.js";

// What differs on a live pair may only be on its way. Each such key ends as unchanged, different or pending.

/** The keys that are followed are held in memory, with each version that they show. */
const [MOST_FOLLOWED, MOST_FOLLOWED_BYTES] = [1000, 2 ** 22];
/** Up to here, a table needs no index for a look at it to be short. */
const SMALL_TABLE_ROWS = 100_000;
/** Seconds and looks, after which a row that is still busy stays pending. */
const [FOLLOWING_SECONDS, MOST_EXACT_LOOKS, MOST_TIMED_LOOKS] = [5, 50, 200];
const SHORT_PAUSE = 0.005;
/** Under `--recheck`, the source has to be watched for longer than the lag. Past this, that would load it for too long. */
const MOST_WATCHED_LAG = 60;

const withGaps = (found: Judgement, gaps: readonly Gap[]): Judgement => ({
  ...found,
  gaps: [...(found.gaps ?? []), ...gaps],
});

const among = (ids: readonly string[]) => sql`hex(id) in (select unnest([${join(ids.map(text))}]::varchar[]))`;

/** The ids that prove nothing yet: whatever differed in all these tables of verdicts, the source also changed. */
function movingIn({ columns }: Plan, { differences }: Judgement, looks: readonly Sql[]): Sql {
  const every = looks.map((verdicts, look) => sql`select ${look} as look, * from ${verdicts}`);
  const all = sql`(${join(every, sql` union all `)})`;
  // By value: of equal rows that are spelled differently, each look may leave another one over.
  const source = rowId(differences.scratch, columns, 0, cellsOn(0));
  return sql`select id from (select id, list(${source} order by ${source}) filter (where ${isOn(0)}) as held,
        count(*) = 1 and any_value(kind) = 'removed' as is_lost from ${all} group by id, look)
      group by id having count(distinct coalesce(held, [])) > 1 and not bool_and(is_lost)
    except select id from (select id, look, place, ${cellOn(0, sql`place`)} as cell
      from (select *, unnest(changed) as place from ${all}))
      group by id, place, cell having count(distinct look) = ${looks.length}`;
}

const isSmall = ({ sides }: Plan, tally: Tally) =>
  Math.max(tally.unchanged + differencesIn(tally), ...sides.map(({ table }) => table.estimatedRows ?? 0)) <=
  SMALL_TABLE_ROWS;

/** The differing keys that can be followed, those that moved first, and the plan for them. */
async function suspectsOf(plan: Plan, found: Judgement, looks: readonly Sql[]) {
  const { differences, tally } = found;
  const { scratch } = differences;
  if (plan.sides.every(isReadOnly) || plan.sides.some(({ link }) => link.connection.billsByScan)) return undefined;
  const lone = (verdicts: Sql) => sql`(select * from ${verdicts} qualify count(*) over (partition by id) = 1)`;
  const last = sql`to_json([${join(plan.sides.map((_, side) => sql`b.${cellsOn(side)}`))}])`;
  const rows = await scratch.run(sql`select hex(id), to_json(a.${cellsOn(0)}), ${last}
    from ${lone(at(looks, 0))} a join ${lone(at(looks, -1))} b using (id)
    left join (select id, true as is_moving from (${movingIn(plan, found, looks)})) using (id)
    window turn as (order by is_moving nulls last, id)
    qualify row_number() over turn <= ${MOST_FOLLOWED} and sum(strlen(${last})) over turn <= ${MOST_FOLLOWED_BYTES}`);
  if (rows.length === 0) return undefined;
  const suspects = rows.map(
    ([id, first, sides]): Suspect => ({
      id: String(id),
      first: JSON.parse(String(first)) as Row | null,
      last: JSON.parse(String(sides)) as (Row | null)[],
    }),
  );
  const verdicts = sql`(select * from ${at(looks, -1)} where ${among(suspects.map(({ id }) => id))})`;
  const { plan: listed, lists, isIndexed } = await narrowedTo(plan, differences, verdicts);
  return isIndexed || (lists > 0 && isSmall(plan, tally)) ? { listed, suspects } : undefined;
}

async function withFollowed(found: Judgement, moving: Sql, followed?: Followed): Promise<Judgement> {
  const { differences, tally } = found;
  const { verdicts = sql``, scratch } = differences;
  if (!followed) return withPending(found, moving);
  const { confirmed, wrong, busy, gaps, rowsFetched } = followed;
  const [[matched] = []] = await scratch.run(
    sql`select count(*) from ${verdicts} where ${isOn(0)} and ${among(confirmed)}`,
  );
  const cleared = await withDifferences(
    {
      ...withGaps(found, gaps),
      tally: { ...tally, unchanged: tally.unchanged + Number(matched) },
      rowsFetched: found.rowsFetched + rowsFetched,
    },
    await differences.replaced(sql`select * from ${verdicts} where not ${among(confirmed)}`),
  );
  return withPending(
    cleared,
    sql`select id from ${verdicts} where ${among(busy)} or (id in (${moving}) and not ${among(wrong)})`,
  );
}

const KEYLESS: Gap = {
  kind: "moving_rows",
  source: null,
  detail:
    "Other rows differed at each look. With no key, a row that keeps changing cannot be followed, so damage to it goes unseen. Give --key.",
};

/** Waits, looks again, and then follows the keys that still differ. */
async function settle(
  workspace: Workspace,
  plan: Plan,
  first: Judgement,
  options: LookOptions,
  firstWait: () => Promise<Gap[]>,
  waiting: Waiting,
): Promise<Judgement> {
  let found = first;
  const looks: Sql[] = [];
  for (let wait = firstWait; ; wait = () => waiting.wait(0, async () => {})) {
    const gaps = await outOfTurn(wait);
    const { verdicts } = found.differences;
    if (!verdicts || differencesIn(found.tally) === 0) return withGaps(found, gaps);
    if (gaps.length > 0) return withPending(withGaps(found, gaps), sql`select id from ${verdicts}`);
    const { others, ...again } = await lookAgain(workspace, plan, found, options);
    const isBlind = plan.key.length === 0 && others > 0 && differencesIn(again.tally) < differencesIn(found.tally);
    found = withGaps(again, isBlind && looks.length === 0 ? [KEYLESS] : []);
    if (differencesIn(found.tally) === 0) return found;
    looks.push(...(looks.length === 0 ? [verdicts] : []), found.differences.verdicts ?? sql``);
    const chosen = await suspectsOf(plan, found, looks);
    // A look may read the replica a moment after the source. Only the next one shows that the source stood still.
    if (waiting.isExact && looks.length < 3 && chosen?.suspects.length !== differencesIn(found.tally)) continue;
    const followed = chosen && (await outOfTurn(() => follow(chosen.listed, chosen.suspects, waiting)));
    return withFollowed(found, movingIn(plan, found, looks), followed);
  }
}

/** `--recheck`: the copies are taken to be less than so many seconds behind. */
export function afterDelay(workspace: Workspace, plan: Plan, found: Judgement, options: LookOptions, seconds: number) {
  const differing = differencesIn(found.tally);
  if (differing === 0) return Promise.resolve(found);
  workspace.log("info", `Looking again at ${counted(differing, "differing row")} in ${seconds} s.`);
  const sleep = (time: number) => pause(time, workspace.signal).then((): Gap[] => []);
  const lag = seconds <= MOST_WATCHED_LAG && !options.paced ? seconds : undefined;
  const following = lag === undefined ? Math.max(seconds, 1) : 1 + 1.25 * lag;
  return settle(workspace, plan, found, options, () => sleep(seconds), {
    isExact: false,
    lag,
    seconds: following,
    mostLooks: MOST_TIMED_LOOKS,
    wait: (look) => sleep(look < ENOUGH_LOOKS ? SHORT_PAUSE : Math.max(SHORT_PAUSE, following / MOST_TIMED_LOOKS)),
  });
}

/** `--sync`: each look waits up to so many seconds for the replicas to reach the source's position. */
export function afterCatchingUp(
  workspace: Workspace,
  plan: Plan,
  found: Judgement,
  options: LookOptions,
  replicas: Replicas,
  patience: number,
) {
  workspace.log(
    "info",
    `Waiting for the source's position, with ${counted(differencesIn(found.tally), "differing row")}.`,
  );
  return settle(workspace, plan, found, options, () => replicas.catchUp(patience), {
    isExact: true,
    seconds: FOLLOWING_SECONDS,
    mostLooks: MOST_EXACT_LOOKS,
    wait: (_, meanwhile) => replicas.catchUp(patience, meanwhile),
  });
}
