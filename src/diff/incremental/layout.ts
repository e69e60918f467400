import type { Plan } from "../plan/plan.js";
import type { KeySpace } from "../ranges/conditions.js";
import { indexedColumns } from "../ranges/own-order.js";
import type { Grid } from "../ranges/region.js";
import type { Slice } from "../ranges/slices.js";
import { digest } from "../resume/files.js";

/** A slice gets new bounds once it has grown so many times. */
const MOST_GROWTH = 1.25;

/** Where a run cut its buckets. */
export interface Layout {
  /** Each as its axis and width. */
  readonly widths: readonly string[];
  /** Slices that were cut at sampled keys, and a digest of the key that they suit. */
  readonly sampled?: { readonly key: string; readonly slices: readonly Slice[] };
}

const keyDigest = (plan: Plan) =>
  digest(indexedColumns(plan).map(({ columns, name }) => [columns, plan.masked.includes(name)]));

const nameOf = ({ region }: Slice) => digest(region);

/** Cuts buckets where the run before did, so that they hold the same rows. A cut that moves costs only time. */
export class Cuts {
  readonly #widths = new Set<string>();
  /** By region. */
  readonly #sampled = new Map<string, Slice>();

  constructor(
    private readonly plan: Plan,
    private readonly earlier: Layout | undefined,
  ) {}

  /** The slices of the run before, while they suit the key and the tables' size. Else new ones. */
  async sampledSlices(rows: number, sample: () => Promise<Slice[] | undefined>): Promise<readonly Slice[] | undefined> {
    const { key, slices: kept = [] } = this.earlier?.sampled ?? {};
    const before = kept.reduce((sum, slice) => sum + (slice.rows ?? 0), 0);
    const suits = key === keyDigest(this.plan) && before > rows / 2 && before < rows * 2;
    const slices = suits ? kept : await sample();
    for (const slice of slices ?? []) this.#sampled.set(nameOf(slice), slice);
    return slices;
  }

  /** A grid that starts at a multiple of its width, which is a former one if that is near. */
  steady({ axis }: KeySpace, grid: Grid): Grid {
    if (grid.axis === "sampled") return grid;
    const named = (width: bigint) => `${grid.axis} ${width}`;
    const near = [grid.width, grid.width * 2n, ...(grid.width % 2n === 0n ? [grid.width / 2n] : [])];
    const isPowerOfTwo = (grid.width & (grid.width - 1n)) === 0n;
    const width = (isPowerOfTwo && near.find((one) => this.earlier?.widths.includes(named(one)))) || grid.width;
    this.#widths.add(named(width));
    const origin = grid.origin - (((grid.origin % width) + width) % width);
    return { ...grid, width, origin: axis && origin < axis.first ? grid.origin : origin };
  }

  /** Takes note of a slice's bounds, and of the rows that it proved to hold. */
  finished(slice: Slice, rows: number): void {
    const before = this.#sampled.get(nameOf(slice));
    if (!before) return;
    if (!before.bounds) this.#sampled.set(nameOf(slice), { ...before, bounds: slice.bounds, rows });
    else if (rows > (before.rows ?? 0) * MOST_GROWTH)
      this.#sampled.set(nameOf(slice), { ...before, bounds: undefined, rows });
  }

  get layout(): Layout {
    const slices = [...this.#sampled.values()];
    return { widths: [...this.#widths], ...(slices.length > 0 && { sampled: { key: keyDigest(this.plan), slices } }) };
  }
}
