import { isDeepStrictEqual } from "node:util";
import { at, DiffError } from "../../../adapters/errors.js";
import type { ForeignKey } from "../../../adapters/structure.js";
import type { Request, RunOptions, Source } from "../../../conf/request.js";
import type { Target } from "../../analysis/structure/features.js";
import { compareStructure, type Member } from "../../analysis/structure/index.js";
import { columnNamer, membersOf } from "../../analysis/structure/naming.js";
import type { Plan } from "../../diff/plan/plan.js";
import { gapsOf } from "../../model/ledger.js";
import { looseName } from "../../model/names.js";
import type { Undecided } from "../../model/verdict.js";
import { pairColumns } from "../../source/columns.js";
import type { Side } from "../../source/side.js";
import { groupTables } from "../tables/groups.js";

/** Opens the sides of another comparison of the run. */
type Open = (request: Request) => Promise<{ sides: readonly Side[]; options: RunOptions }>;
type Paired = Pick<Plan, "sides" | "pairings">;

const databaseOf = (source: Source) => ("database" in source ? source.database : undefined);
const mayBe = (source: Source, table: string) =>
  (source.shards ?? [source]).some(
    (one) =>
      "relation" in one && "path" in one.relation && at(one.relation.path, -1).toLowerCase() === table.toLowerCase(),
  );

/** A table that cannot be opened says why in its own comparison. */
async function pairedBy(open: Open, peer: Request): Promise<Paired | undefined> {
  try {
    const { sides, options: given } = await open(peer);
    const { options } =
      given.fuzzyMap && given.yes
        ? await (await import("../../analysis/mapping.js")).withFuzzyMap(sides, given, async () => false)
        : { options: given };
    return { sides, pairings: pairColumns(sides, options.map, options.matchNames) };
  } catch (error) {
    if (error instanceof DiffError && error.code !== "CANCELLED") return undefined;
    throw error;
  }
}

function targetIn(paired: Paired | undefined, place: number, key: ForeignKey): Target | undefined {
  const paths = paired?.sides.map(({ table }) => membersOf(table).map(({ path }) => path?.slice(-2))) ?? [];
  const isTarget = paths[place]?.some((path) => isDeepStrictEqual(path, key.target));
  if (!paired || !isTarget || paths.flat().includes(undefined)) return undefined;
  const columnOf = columnNamer(paired.pairings, place);
  return { table: JSON.stringify(paths), columns: key.targetColumns.map((column) => columnOf(column) ?? column) };
}

/** Tables outside the run pair as they would in it. A key that leaves its own schema must name the same one on each side. */
function targetsByName(keys: readonly { member: Member; key: ForeignKey }[], { sources, options }: Request) {
  const lists = sources.map((_, place) => {
    const names = keys.filter(({ member }) => member.place === place).map(({ key }) => at(key.target, -1));
    return [...new Set(names)].map((name) => ({ name, names: [name] }));
  });
  const { groups } = groupTables(lists, { ...options, isOneTable: () => false });
  const fold = (name: string) => (options.matchNames === "loose" ? looseName(name) : name.toLowerCase());
  const columnOf = (name: string) => fold(options.map.find(({ right }) => fold(right) === fold(name))?.left ?? name);
  return keys.map(({ member, key }): [ForeignKey, Target] => {
    const [schema = "", table] = key.target;
    const group = groups.findIndex(({ sides }) => sides[member.place]?.some(({ name }) => name === table));
    const elsewhere = schema === member.table.path?.at(-2) ? "" : fold(schema);
    return [key, { table: `${group} ${elsewhere}`, columns: key.targetColumns.map(columnOf) }];
  });
}

/** A foreign key's target goes by the comparison of the run that it is in, whatever each side calls it. */
async function findTargets(members: readonly Member[], plan: Plan, request: Request, open: Open) {
  const databases = request.sources.map(databaseOf);
  const holding = (place: number, table: string) =>
    (request.peers ?? []).filter(
      ({ sources }) =>
        sources.length === databases.length &&
        mayBe(at(sources, place), table) &&
        isDeepStrictEqual(sources.map(databaseOf), databases),
    );
  const opened = new Map<Request, Paired | undefined>();
  const keys = members.flatMap((member) => member.structure.foreignKeys.map((key) => ({ member, key })));
  const targets = new Map(targetsByName(keys, request));
  for (const { member, key } of keys) {
    let target = targetIn(plan, member.place, key);
    for (const peer of holding(member.place, at(key.target, -1))) {
      if (!target && !opened.has(peer)) opened.set(peer, await pairedBy(open, peer));
      target ??= targetIn(opened.get(peer), member.place, key);
    }
    if (target) targets.set(key, target);
  }
  return (key: ForeignKey) => targets.get(key) as Target;
}

/** What a comparison found, with its structure as the catalogs have it now. */
export async function withStructure(found: Undecided, plan: Plan, request: Request, open: Open): Promise<Undecided> {
  const { structure, gaps, warnings } = await compareStructure(plan, request.options, (members) =>
    findTargets(members, plan, request, open),
  );
  return {
    ...found,
    structure,
    gaps: [...gapsOf(found).filter(({ kind }) => kind !== "structure"), ...gaps],
    warnings: [...found.warnings, ...warnings],
  };
}
