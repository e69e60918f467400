import { standard } from "../dialect.js";
import type { Check, Index, Structure, Traits } from "../structure.js";

export type Declared = Pick<Structure, "columns" | "indexes" | "foreignKeys" | "checks" | "triggers">;

const idOf = (thing: Traits) => JSON.stringify({ ...thing, name: undefined });

/**
 * A partitioned table, with what its partitions declare by themselves. What all of them have counts as the table's
 * own. Partitions are not paired between sources, so the rest goes by how many have it.
 */
export function withPartitions(table: Declared, partitions: readonly Declared[]): Declared {
  if (partitions.length === 0) return table;
  function gathered<Thing extends Traits>(of: (one: Declared) => readonly Thing[], own = (thing: Thing) => thing) {
    const inherited = new Set(of(table).map(idOf));
    const found = new Map<string, { thing: Thing; holders: Set<Declared> }>();
    for (const partition of partitions) {
      for (const thing of of(partition).filter((one) => !inherited.has(idOf(one)))) {
        const holders = found.get(idOf(thing))?.holders ?? new Set();
        found.set(idOf(thing), { thing: own(thing), holders: holders.add(partition) });
      }
    }
    const added = [...found.values()].map(({ thing, holders: { size } }) =>
      size < partitions.length ? withTrait(thing, `in ${size} of ${partitions.length} partitions`) : thing,
    );
    return [...of(table), ...added];
  }
  const columns = table.columns.map((column) => ({
    ...column,
    isRequired: partitions.every((one) =>
      one.columns.some(({ name, isRequired }) => name === column.name && isRequired),
    ),
  }));
  const requiredInSome = ({ columns: own }: Declared): Check[] =>
    own
      .filter(({ name, isRequired }) => isRequired && columns.some((one) => one.name === name && !one.isRequired))
      .map(({ name }) => ({ expression: `${standard.quoteName(name)} IS NOT NULL` }));
  const local = (index: Index): Index =>
    index.kind === "index" ? index : withTrait({ ...index, kind: "unique" }, "only within a partition");
  return {
    columns,
    indexes: gathered((one) => one.indexes, local),
    foreignKeys: gathered((one) => one.foreignKeys),
    checks: gathered((one) => [...one.checks, ...requiredInSome(one)]),
    triggers: gathered((one) => one.triggers),
  };
}

function withTrait<Thing extends Traits>(thing: Thing, trait: string): Thing {
  return { ...thing, traits: [...(thing.traits ?? []), trait] };
}
