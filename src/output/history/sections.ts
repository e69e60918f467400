import { at } from "../../../adapters/errors.js";
import { groupBy } from "../../model/group.js";
import { WORST_FIRST } from "../../model/headline.js";
import type { History, PastComparison, PastKey, PastRun } from "../../model/history.js";
import { differingRows } from "../../model/result.js";
import { counted, number } from "../../model/words.js";
import { quotedIfUnclear } from "../report/escape.js";

/** One comparison with its runs and keys. */
export interface Story extends PastComparison {
  readonly runs: readonly PastRun[];
  readonly keys: readonly PastKey[];
}

/** A table that text and HTML each draw in their own way. Nothing in it is escaped yet. */
export interface Listed {
  readonly title: string;
  readonly note?: string;
  readonly header: readonly string[];
  readonly rows: readonly (readonly string[])[];
  readonly figures: readonly number[];
}

export const when = (moment: string): string => moment.replace("T", " ").replace("Z", "");

/** The worst first. */
export function storiesIn({ comparisons, runs, keys }: History): Story[] {
  const [runsOf, keysOf] = [groupBy(runs, (run) => run.comparison), groupBy(keys, (key) => key.comparison)];
  return comparisons
    .map((one) => ({ ...one, runs: runsOf.get(one.id) ?? [], keys: keysOf.get(one.id) ?? [] }))
    .sort((a, b) => WORST_FIRST.indexOf(a.result) - WORST_FIRST.indexOf(b.result));
}

/** Null where a count would prove nothing. */
export const differingIn = ({ result, rows }: PastRun): number | null =>
  rows && result !== "inconclusive" ? differingRows({ rows }) : null;

/** What follows the verdict in a comparison's first line. */
export const sinceWords = ({ since, last_run_at }: Story): string =>
  `since ${when(since)} UTC; last run at ${when(last_run_at)}.`;

export const needsDetail = ({ runs, keys, result }: Story): boolean =>
  keys.length > 0 || result !== "same" || runs.some((run) => run.result !== "same");

export function overview(stories: readonly Story[]): Listed {
  const keysThat = ({ keys }: Story, isHealed: boolean) =>
    number(keys.filter(({ status }) => (status === "healed") === isHealed).length);
  const namesakes = groupBy(stories, ({ name }) => name);
  const nameOf = ({ name, sources }: Story) =>
    namesakes.get(name)?.length === 1 ? name : `${name} (${sources.join(" against ")})`;
  return {
    title: "Comparisons",
    header: ["name", "result", "since (UTC)", "last run", "runs", "differing", "keys not healed", "healed"],
    rows: stories.map((story) => {
      const last = story.runs.at(-1);
      const differing = last ? differingIn(last) : null;
      return [
        nameOf(story),
        story.result,
        when(story.since),
        when(story.last_run_at),
        number(story.runs.length),
        differing === null ? "" : number(differing),
        keysThat(story, false),
        keysThat(story, true),
      ];
    }),
    figures: [4, 5, 6, 7],
  };
}

function remarkOn({ error, rows, gaps }: PastRun): string {
  const others = gaps.filter((kind) => kind !== "pending").map((kind) => `gap: ${kind}`);
  return (
    error ??
    [rows?.complete === false && "some rows only", rows?.pending && "some pending", ...others]
      .filter(Boolean)
      .join(", ")
  );
}

/** Neighbouring runs that found the same share a line. */
export function verdictList({ runs }: Story, most: number): Listed {
  const spans: PastRun[][] = [];
  const essence = (run: PastRun) => [run.result, differingIn(run), remarkOn(run)].join();
  for (const run of runs) {
    const span = spans.at(-1);
    if (span && essence(at(span, 0)) === essence(run)) span.push(run);
    else spans.push([run]);
  }
  const rows = spans.slice(Math.max(0, spans.length - most)).map((span) => {
    const [first, last] = [at(span, 0), at(span, span.length - 1)];
    const differing = differingIn(last);
    return [
      when(first.started_at),
      span.length > 1 ? when(last.started_at) : "",
      number(span.length),
      last.result,
      differing === null ? "" : number(differing),
      remarkOn(last),
    ];
  });
  return {
    title: "Verdicts",
    note: spans.length > most ? `The last ${number(most)} of ${number(spans.length)}.` : undefined,
    header: ["from", "to", "runs", "result", "differing", ""],
    rows,
    figures: [2, 4],
  };
}

/** Those that have differed longest, and then those that healed last. */
export function keyList({ keys, note }: Story, most: number): Listed {
  const healed = keys
    .filter(({ status }) => status === "healed")
    .sort((a, b) => String(b.healed_at).localeCompare(String(a.healed_at)));
  const others = keys.filter(({ status }) => status !== "healed");
  const room = Math.max(Math.ceil(most / 2), most - healed.length);
  const shown = [...others.slice(0, room), ...healed].slice(0, most);
  const keyText = ({ key }: PastKey) =>
    Object.entries(key)
      .map(([column, value]) => `${column}=${value === null ? "NULL" : quotedIfUnclear(value)}`)
      .join(", ");
  const why = note ?? "it found them pending, or had other settings";
  const notes = [
    keys.length > most && `${number(shown.length)} of ${counted(keys.length, "key")}; --json has them all.`,
    keys.some(({ status }) => status === "unconfirmed")
      ? `The last run could not settle the unconfirmed keys: ${why}.`
      : note?.endsWith("not followed") && `${note.replace(/^i/, "I")}.`,
  ];
  return {
    title: "Keys",
    note: notes.filter(Boolean).join(" ") || undefined,
    header: ["key", "status", "difference", "first seen", "last seen", "healed"],
    rows: shown.map((key) => [
      keyText(key),
      key.status,
      [key.kind, key.columns.join(", ")].filter(Boolean).join(" "),
      when(key.first_seen),
      when(key.last_seen),
      when(key.healed_at ?? ""),
    ]),
    figures: [],
  };
}
