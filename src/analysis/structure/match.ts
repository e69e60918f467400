import { groupBy } from "../../model/group.js";
import { type Feature, ON_UPDATE } from "./features.js";

/** Features of the first side and of another that are not known to be the same. */
export interface Mismatch {
  readonly change: "removed" | "added" | "changed" | "not_compared";
  readonly left?: Feature;
  readonly right?: Feature;
}

const NEAREST_FIRST = ["same", "alike", "not_compared", "changed"] as const;

/** `alike` is not compared either, but pairs first. */
function relation(left: Feature, right: Feature, isOneEngine: boolean): (typeof NEAREST_FIRST)[number] {
  const differs = (field: keyof Feature) => left[field] !== right[field];
  if (left.meaning !== undefined && right.meaning !== undefined && differs("meaning")) return "changed";
  if (isOneEngine && (differs("ownMeaning") || differs("expression"))) return "changed";
  if (differs("expression")) return "not_compared";
  if (left.code !== undefined && (!isOneEngine || left.code === null || differs("code"))) return "not_compared";
  return left.isEngineBound && !isOneEngine ? "alike" : "same";
}

/** A second index or check that says the same adds nothing. A second trigger does. */
const distinct = (features: readonly Feature[]): Feature[] =>
  [
    ...groupBy(features, (one) =>
      one.kind === "trigger" ? one : JSON.stringify([one.meaning, one.ownMeaning, one.expression]),
    ).values(),
  ].flatMap((alike) => alike.find(({ origin }) => origin !== "implied") ?? alike.slice(0, 1));

function matchInPlace(lefts: Feature[], rights: Feature[], isOneEngine: boolean): Mismatch[] {
  const mismatches: Mismatch[] = [];
  const [first] = lefts;
  const [other] = rights;
  for (const wanted of NEAREST_FIRST) {
    for (const left of [...lefts]) {
      const right = rights.find((one) => relation(left, one, isOneEngine) === wanted);
      if (!right) continue;
      lefts.splice(lefts.indexOf(left), 1);
      rights.splice(rights.indexOf(right), 1);
      if (wanted !== "same") mismatches.push({ change: wanted === "alike" ? "not_compared" : wanted, left, right });
    }
  }
  // One engine's trigger may do the work of two in another.
  const mayBeMerged = !isOneEngine && first?.kind === "trigger" && other !== undefined;
  const unpaired = (change: Mismatch["change"], pair: Omit<Mismatch, "change">, own: Feature, partner?: Feature) =>
    mayBeMerged && own.meaning === partner?.meaning
      ? ({ change: "not_compared", left: first, right: other, ...pair } as const)
      : { change, ...pair };
  return [
    ...mismatches,
    ...lefts.map((left) => unpaired("removed", { left }, left, other)),
    ...rights.map((right) => unpaired("added", { right }, right, first)),
  ];
}

const isOnUpdate = (feature?: Feature) => feature?.kind === "default" && feature.place.startsWith(ON_UPDATE);
const firesOnUpdate = ({ kind, place, meaning }: Feature) =>
  kind === "trigger" && place.endsWith(" update") && meaning === "[[]]";

/** Where an engine has no ON UPDATE for a column, a trigger does that work. Whether it does so rightly is not known. */
function withTriggersForOnUpdate(mismatches: Mismatch[], lefts: readonly Feature[], rights: readonly Feature[]) {
  const standIns = new Set<Feature | undefined>();
  const standIn = (features: readonly Feature[]) => {
    const triggers = features.filter(firesOnUpdate);
    const trigger = triggers.find(({ place }) => place === "before update") ?? triggers[0];
    standIns.add(trigger);
    return trigger;
  };
  return mismatches
    .map((mismatch): Mismatch => {
      const { change, left, right } = mismatch;
      const pair =
        change === "removed" && isOnUpdate(left)
          ? { left, right: standIn(rights) }
          : change === "added" && isOnUpdate(right)
            ? { left: standIn(lefts), right }
            : {};
      return pair.left && pair.right ? { change: "not_compared", ...pair } : mismatch;
    })
    .filter(({ left, right }) => (left && right) || !standIns.has(left ?? right));
}

/** Pairs features by what they mean, never by name, and gives those that are left over or differ. */
export function mismatchesOf(lefts: readonly Feature[], rights: readonly Feature[], isOneEngine: boolean): Mismatch[] {
  const byPlace = (features: readonly Feature[]) => groupBy(features, ({ kind, place }) => `${kind} ${place}`);
  const [own, others] = [byPlace(lefts), byPlace(rights)];
  const mismatches = [...new Set([...own.keys(), ...others.keys()])].flatMap((place) =>
    matchInPlace(distinct(own.get(place) ?? []), distinct(others.get(place) ?? []), isOneEngine),
  );
  return isOneEngine ? mismatches : withTriggersForOnUpdate(mismatches, lefts, rights);
}
