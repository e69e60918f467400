import type { Reader } from "../../runtime/link.js";
import type { KeySpace } from "../ranges/conditions.js";
import type { Grid } from "../ranges/region.js";
import type { Slice } from "../ranges/slices.js";
import type { Reuses } from "../strategy.js";
import type { Bisection, Bucket, BucketQueries, Tuning } from "./bisect.js";
import type { Method } from "./checksum.js";

/** A slice, and the means to bisect it. */
export interface SliceWork {
  readonly space: KeySpace;
  readonly slice: Slice;
  readonly readers: readonly Reader[];
  readonly queries: BucketQueries;
  readonly tuning: Tuning;
  methodFor(grid: Grid): Method;
  /** Takes each side's answer to `checksumQuestion`. */
  compare(answers: readonly string[]): Bucket[];
}

/** What hashdiff asks of the checksums that earlier runs stored. */
export interface Reuse {
  readonly notes: readonly string[];
  readonly warnings: readonly string[];
  /** Every side has some, so a slice is likely to be quick. */
  readonly isWarm: boolean;
  /** `sample` cuts new ones. */
  sampledSlices(rows: number, sample: () => Promise<Slice[] | undefined>): Promise<readonly Slice[] | undefined>;
  bisect(work: SliceWork): Promise<Bisection>;
  /** Stores this run's checksums. `isWhole` says that it did not stop early. */
  finish(isWhole: boolean): Promise<void>;
  reused(): Reuses;
}
