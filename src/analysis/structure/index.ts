import type { Table } from "../../../adapters/contract.js";
import { at } from "../../../adapters/errors.js";
import { listNames } from "../../../adapters/names.js";
import type { ForeignKey, Structure } from "../../../adapters/structure.js";
import type { RunOptions } from "../../../conf/request.js";
import type { Plan } from "../../diff/plan/plan.js";
import { groupBy } from "../../model/group.js";
import type { Gap } from "../../model/ledger.js";
import { isAccepted, type StructureFinding } from "../../model/structure.js";
import { allFinished } from "../../runtime/link.js";
import { isShared } from "../../source/columns.js";
import type { Side } from "../../source/side.js";
import type { ColumnNamer } from "./expression.js";
import { type Feature, featuresOf, type Target } from "./features.js";
import { type Mismatch, mismatchesOf } from "./match.js";
import { columnNamer, membersOf } from "./naming.js";
import { collisionsIn, structureOf } from "./read.js";

/** A side's table, or one of its shards. */
export interface Member {
  readonly side: Side;
  readonly place: number;
  readonly table: Table;
  readonly structure: Structure;
}

/** Names the targets of these tables' foreign keys, so that paired tables have one name. */
export type FindTargets = (members: readonly Member[]) => Promise<(key: ForeignKey) => Target>;

type Options = Pick<RunOptions, "autoIntersect" | "ignoreStructure">;

const OF_ONE_COLUMN = ["not_null", "default", "generated", "sequence"];

/** A shard goes by its own name. */
const titleOf = ({ side, table }: Member) => (side.table.shards ? `${side.name} (${table.path?.at(-1)})` : side.name);

function findingOf({ change, left, right }: Mismatch, first: Member, other: Member): StructureFinding {
  const features = [left, right].filter((feature) => feature !== undefined);
  const { kind } = features.find((feature) => feature.kind !== "trigger") ?? at(features, 0);
  const [own, others] = [titleOf(first), titleOf(other)];
  const text = (feature: Feature) => (feature.kind === kind ? feature.text : `the trigger ${feature.text}`);
  const detail = !(left && right)
    ? `${at(features, 0).text}: only in ${left ? own : others}${left && other.side.table.shards ? `, not in ${others}` : ""}`
    : text(left) === text(right) && change === "not_compared"
      ? `${text(left)}: in ${own} and ${others}`
      : `${text(left)} in ${own}; ${text(right)} in ${others}`;
  const columns = [...new Set(features.flatMap((feature) => feature.columns))];
  return { kind, change, columns, detail, source: other.side.name };
}

class Comparison {
  readonly warnings: string[] = [];
  readonly #namers = new Map<Member, ColumnNamer>();
  readonly #leftOut: ReadonlySet<string>;

  constructor(
    private readonly plan: Plan,
    { autoIntersect }: Options,
    private readonly targetOf: (key: ForeignKey) => Target,
  ) {
    const oneSided = autoIntersect ? plan.pairings.filter((pairing) => !isShared(pairing)) : [];
    const ofEngines = plan.sides.flatMap(({ table }) => table.systemColumns ?? []);
    const leftOut = [...plan.leftOut, ...oneSided, ...ofEngines];
    this.#leftOut = new Set(leftOut.map(({ name }) => name));
  }

  between(first: Member, other: Member): StructureFinding[] {
    const [own, others] = [first.structure, other.structure];
    if (own.form !== others.form) {
      const detail = `a ${own.form} in ${titleOf(first)}; a ${others.form} in ${titleOf(other)}`;
      return [{ kind: "view", change: "changed", columns: [], detail, source: other.side.name }];
    }
    const hasDirections = [own, others].every(({ hasDirections = true }) => hasDirections);
    const [lefts, rights] = [this.#features(first, hasDirections), this.#features(other, hasDirections)];
    const isSeen = ({ kind }: Feature) =>
      [...own.unseen, ...others.unseen].every((gap) => gap.column !== undefined || (gap.kind ?? kind) !== kind);
    return mismatchesOf(lefts.filter(isSeen), rights.filter(isSeen), own.language === others.language)
      .filter((mismatch) => this.#concernsChosen(mismatch, first, other))
      .filter((mismatch) => !this.#isEnginesDoing(mismatch, [first, other], [lefts, rights]))
      .map((mismatch) => findingOf(mismatch, first, other));
  }

  /** Sequences that will give a value that is in use. An insert fails on that whether or not the column is compared. */
  async behind(member: Member): Promise<StructureFinding[]> {
    const { side, table, structure } = member;
    const nameOf = (column: string) => this.#namer(member)(column) ?? column;
    const isReadable = (column: string) => !table.unreadableColumns?.includes(column);
    const columns = structure.columns.filter(({ name }) => isReadable(name));
    return (await collisionsIn(side, table, structure.from, columns)).map(({ column, next, value }) => ({
      kind: "sequence",
      change: "behind",
      columns: [nameOf(column)],
      detail: `the next value in ${titleOf(member)} is ${next}, and the column already holds ${value}`,
      source: side.name,
    }));
  }

  #namer(member: Member): ColumnNamer {
    const { place, structure } = member;
    const known = this.#namers.get(member);
    if (known) return known;
    const paired = columnNamer(this.plan.pairings, place);
    const unpaired = structure.columns.map(({ name }) => name).filter((name) => paired(name) === undefined);
    const namer = columnNamer(this.plan.pairings, place, unpaired);
    this.#namers.set(member, namer);
    return namer;
  }

  #features(member: Member, hasDirections: boolean): Feature[] {
    const columnOf = this.#namer(member);
    // A column with no firm type takes its partner's.
    const typeOf = (column: string) => {
      const own = member.table.columns.find(({ name }) => name === column)?.type;
      const partners = this.plan.pairings.find(({ name }) => name === columnOf(column))?.columns ?? [];
      return [own, ...partners.map((partner) => partner?.type)].find((type) => type && type.kind !== "untyped") ?? own;
    };
    const reading = { columnOf, typeOf, targetOf: this.targetOf };
    return featuresOf(member.structure, reading, hasDirections);
  }

  /** A column that a table lacks is a difference already, and one that was not chosen does not count at all. */
  #concernsChosen({ left, right }: Mismatch, ...members: Member[]): boolean {
    const isStored = (column: string) =>
      members.every((member) => {
        const columnOf = this.#namer(member);
        return member.structure.columns.some(({ name }) => columnOf(name) === column);
      });
    const counts = ({ kind, columns }: Feature) =>
      !columns.some((column) => this.#leftOut.has(column)) &&
      (!OF_ONE_COLUMN.includes(kind) || columns.every(isStored));
    const features = [left, right].filter((feature) => feature !== undefined);
    const onColumns = features.filter(({ columns }) => columns.length > 0);
    return onColumns.length === 0 || onColumns.some(counts);
  }

  /** What one engine adds or omits by itself is no difference. Where that may hurt, it is a warning. */
  #isEnginesDoing({ left, right }: Mismatch, members: readonly Member[], features: readonly Feature[][]): boolean {
    const only = left ?? right;
    if (!only || (left && right))
      return left?.kind === "index" && left.origin === "implied" && right?.origin === "implied";
    const lacking = left ? 1 : 0;
    const [title, others, columns] = [titleOf(at(members, lacking)), at(features, lacking), listNames(only.columns)];
    if (only.kind === "not_null") {
      const isKeyed = others.some((one) => one.kind === "primary_key" && one.columns.includes(at(only.columns, 0)));
      if (isKeyed) this.warnings.push(`The primary key of ${title} lets ${columns} be NULL. Declare it NOT NULL.`);
      return isKeyed;
    }
    if (only.origin === undefined || (left && only.origin === "demanded")) return false;
    const serves = (one: Feature) =>
      ["primary_key", "unique", "index"].includes(one.kind) && only.columns.includes(one.columns[0] ?? "");
    if (left && only.kind === "index" && !others.some(serves)) {
      const maker = at(members, 0).side.engine;
      this.warnings.push(`${title} has no index on ${columns}, where ${maker} made one for a foreign key.`);
    }
    return true;
  }
}

const NOT_COMPARED =
  "Some of the structure is listed as not compared. Read it, and accept it with --ignore-structure not_compared.";

/** How each side's keys, indexes, constraints, defaults, sequences and triggers differ from the first side's. */
export async function compareStructure(plan: Plan, options: Options, findTargets: FindTargets) {
  const read = await allFinished(
    plan.sides.flatMap((side, place) =>
      membersOf(side.table).map(async (table) => ({ side, place, table, structure: await structureOf(side, table) })),
    ),
  );
  const members = read.filter((member): member is Member => typeof member.structure !== "string");
  const comparison = new Comparison(plan, options, await findTargets(members));
  const [first, ...firstShards] = members.filter(({ place }) => place === 0);
  const bySide = [...groupBy(members, ({ place }) => place)].filter(([place]) => place > 0);
  const found = [
    ...bySide.flatMap(([, others]) => [
      ...others.flatMap((other) => (first ? comparison.between(first, other) : [])),
      ...firstShards.flatMap((shard) => comparison.between(shard, at(others, 0))),
    ]),
    ...(await allFinished(members.map((member) => comparison.behind(member)))).flat(),
  ];
  const structure = [...new Map(found.map((finding) => [JSON.stringify(finding), finding])).values()].filter(
    (finding) => !isAccepted(finding, options.ignoreStructure),
  );
  const unseen = read.flatMap(({ side, structure }) =>
    (typeof structure === "string" ? [{ kind: undefined, detail: structure }] : structure.unseen)
      // Having read what was listed is no reason to overlook what was never seen.
      .filter(({ kind }) => !options.ignoreStructure.some((entry) => entry === kind))
      .map(({ detail }): Gap => ({ kind: "structure", source: side.name, detail })),
  );
  const gaps = [...new Map(unseen.map((gap) => [JSON.stringify(gap), gap])).values()];
  if (structure.some(({ change }) => change === "not_compared"))
    gaps.push({ kind: "structure", source: null, detail: NOT_COMPARED });
  return { structure, gaps, warnings: comparison.warnings };
}
