import { isDeepStrictEqual } from "node:util";
import type { Row } from "../../../adapters/contract.js";
import { at } from "../../../adapters/errors.js";
import type { PlannedColumn } from "../../model/shape.js";
import { nearness } from "../../model/values/near.js";

/** A key's row at one moment, in canonical texts; null if there was none. */
export type Version = Row | null;

/** So many looks that disagree are no accident, even of a flag that flips all the time. */
export const ENOUGH_LOOKS = 8;
/** A cell that has had so many values is on the move, and has not just been set once. */
const MANY_VALUES = 5;
/** At a close look, a sound replica shows a version that was seen about nine times in ten. So many never all miss. */
export const ENOUGH_CLOSE_LOOKS = 12;

type Cell = string | null | undefined;

/** A respect in which a replica's row can be wrong: one of its cells, or being there at all. */
interface Aspect {
  /** Undefined where there is no row. */
  of(version: Version): Cell;
  equals(source: Cell, replica: Cell): boolean;
  /** Where its values have an order. */
  isBelow?(a: string, b: string): boolean;
}

const PRESENCE: Aspect = { of: (version) => version && "", equals: (source, replica) => source === replica };

const byNumber = (a: string, b: string) => Number(a) < Number(b);
const ORDERS: Partial<Record<PlannedColumn["rule"], Aspect["isBelow"]>> = {
  number: byNumber,
  float: byNumber,
  instant: (a, b) => a < b,
};

/** How the first side's rows are held against those of another. */
export const aspectsOf = (columns: readonly PlannedColumn[], side: number): Aspect[] => [
  PRESENCE,
  ...columns.map((column, index): Aspect => {
    const isNear = nearness(column, 0, side);
    return {
      of: (version) => version?.[index],
      equals: (a, b) => a === b || (typeof a === "string" && typeof b === "string" && (isNear?.(a, b) ?? false)),
      isBelow: ORDERS[column.rule],
    };
  }),
];

/** A cell of the replica, and those of the source from before and after it. */
interface Miss {
  readonly cell: Cell;
  readonly before: Cell;
  readonly after: Cell;
  /** The source showed no other value in between. */
  readonly isQuiet: boolean;
  readonly isClose: boolean;
}

/** Whether the source only ever rose or only ever fell, and the replica was never on its way. */
function isOffCourse({ isBelow }: Aspect, values: readonly Cell[], misses: readonly Miss[]): boolean {
  const below = (a: Cell, b: Cell) => typeof a === "string" && typeof b === "string" && (isBelow?.(a, b) ?? false);
  return [below, (a: Cell, b: Cell) => below(b, a)].some(
    (precedes) =>
      values.slice(1).every((value, index) => precedes(values[index], value)) &&
      misses.every(({ cell, before, after }) => precedes(cell, before) || precedes(after, cell)),
  );
}

/** What several looks have shown of one key on one replica. */
export class Trail {
  #isConfirmed = false;
  #last: Version | undefined;
  /** The aspects in which the replica has never agreed with the source. */
  readonly #suspects: Map<Aspect, Miss[]>;

  /** For each aspect, how many versions the source had shown when the replica took its present value. */
  readonly #known = new Map<Aspect, number>();

  /** `isCumulative` says that each look is given all the versions of the looks before it. */
  constructor(
    private readonly aspects: readonly Aspect[],
    private readonly isCumulative = false,
  ) {
    this.#suspects = new Map(aspects.map((aspect) => [aspect, []]));
  }

  /**
   * `versions` are those that the source showed from before the replica's row was read until after. A look `isClose` if
   * the source was read all that time, and at least twice as often as it changed, so that few versions went unseen.
   */
  add(replica: Version, versions: readonly Version[], isClose = false): void {
    for (const aspect of this.aspects) {
      const isKept = this.isCumulative && this.#last !== undefined && aspect.of(this.#last) === aspect.of(replica);
      if (!isKept) this.#known.set(aspect, versions.length);
    }
    this.#last = replica;
    // A source that wanders will pass through a frozen value by chance, so a cell is no copy of what came after it.
    const earlier = (count: number | undefined) => versions.slice(0, count);
    const latest = Math.max(...this.#known.values());
    this.#isConfirmed ||= earlier(latest).some((version) => this.#shows(version));
    for (const [aspect, misses] of this.#suspects) {
      const [cell, cells] = [aspect.of(replica), versions.map(aspect.of)];
      if (cell === undefined) continue;
      const isQuiet = cells.every((one) => one !== undefined && one === cells[0]);
      if (earlier(this.#known.get(aspect)).some((version) => aspect.equals(aspect.of(version), cell)))
        this.#suspects.delete(aspect);
      else misses.push({ cell, before: cells[0], after: cells.at(-1), isQuiet, isClose });
    }
  }

  #shows(version: Version): boolean {
    const last = this.#last;
    return last !== undefined && this.aspects.every(({ of, equals }) => equals(of(version), of(last)));
  }

  /** After the last look: a source that has come to rest on the replica's row confirms it too. */
  rest(source: Version): void {
    this.#isConfirmed ||= this.#shows(source);
  }

  isNew(replica: Version): boolean {
    return !isDeepStrictEqual(replica, this.#last);
  }

  /** The replica has shown a version that the source has. */
  get isConfirmed(): boolean {
    return this.#isConfirmed;
  }

  /** Whether some cell has disagreed at so many looks during which the source left it alone. */
  isWrongAt(looks: number): boolean {
    const quiet = (misses: readonly Miss[]) => misses.filter(({ isQuiet }) => isQuiet).length;
    return !this.#isConfirmed && [...this.#suspects.values()].some((misses) => quiet(misses) >= looks);
  }

  /**
   * Whether a cell that is never left alone is wrong too: never one of the source's however closely that is watched,
   * stuck, or off the course of all the source's `versions`.
   */
  isAdrift(versions: readonly Version[], looks: number): boolean {
    const drifts = ([aspect, misses]: [Aspect, Miss[]]) => {
      if (misses.filter(({ isClose }) => isClose).length >= ENOUGH_CLOSE_LOOKS) return true;
      const values = versions.map(aspect.of).filter((value, index, all) => index === 0 || value !== all[index - 1]);
      if (misses.length < looks || new Set(values).size < MANY_VALUES) return false;
      return misses.every(({ cell }) => cell === at(misses, 0).cell) || isOffCourse(aspect, values, misses);
    };
    return !this.#isConfirmed && [...this.#suspects].some(drifts);
  }
}
