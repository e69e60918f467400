import { at } from "../../../adapters/errors.js";
import { number } from "../../model/words.js";
import type { Reader } from "../../runtime/link.js";
import type { Workspace } from "../../runtime/workspace.js";
import type { Evidence } from "../judge/evidence.js";
import type { Plan } from "../plan/plan.js";
import { withBounds, withFewBounds } from "../ranges/sampled.js";
import { type Slice, splitSlice } from "../ranges/slices.js";
import { type BucketQueries, bisect, fetchAll, type Tuning } from "./bisect.js";
import { withoutBystanders } from "./bystanders.js";
import { canCancelLines, withoutEqualLines } from "./equal-lines.js";
import { THRESHOLD_ROWS, USUAL_SPACING } from "./tuning.js";

/** One in so many rows of a slice is hashed first, to see whether hashing the rest would pay. */
const probedPart = ({ rows = 0 }: Slice) => Math.min(64, Math.floor(rows / (2 * THRESHOLD_ROWS)));
/** Bounds that were read serve until their buckets are this many times the size that is wanted. */
const COARSEST = 4;
/** The bounds of all the parts of a slice are held in memory. */
const MOST_PARTS = 16;
/** Looking for equal lines pays where this share of the rows is. */
const LEAST_EQUAL = 0.25;

/** A slice, and the means to ask about it. */
export interface Asking {
  readonly slice: Slice;
  readonly readers: readonly Reader[];
  readonly queries: BucketQueries;
  /** It may be read in several statements. */
  readonly splits: boolean;
}

type Part = Omit<Evidence, "held"> & { readonly held: readonly number[]; readonly mostlyUnequal: boolean };

const together = (parts: readonly Part[], { sides }: Plan): Evidence => ({
  held: sides.map((_, side) => parts.reduce((sum, { held }) => sum + at(held, side), 0)),
  unchanged: parts.reduce((sum, { unchanged }) => sum + unchanged, 0),
  dropped: parts.reduce((sum, { dropped = 0 }) => sum + dropped, 0),
  fetched: parts.flatMap(({ fetched }) => fetched),
});

/** Bisects slices part by part, with buckets that suit how densely the part before differed. */
export class Density {
  /** The rows to each difference, in what was compared last. */
  #spacing = USUAL_SPACING;
  /** Until a slice proves mostly equal, a part of each is hashed first. */
  #probes = true;

  constructor(
    private readonly workspace: Workspace,
    private readonly plan: Plan,
    private readonly tuningAt: (spacing: number) => Tuning,
  ) {}

  get tuning(): Tuning {
    return this.tuningAt(this.#spacing);
  }

  async compare(asking: Asking): Promise<Evidence> {
    const { slice, readers, splits } = asking;
    const isProbed = this.#probes && this.tuning.fetchAllAbove < 1 && splits;
    const bounded = isProbed
      ? await withBounds(this.plan, slice, readers, this.tuningAt(USUAL_SPACING).sampledLeaf)
      : slice;
    const [head = bounded, ...rest] = (isProbed && splitSlice(bounded, probedPart(slice))) || [];
    // Only fine buckets tell dense differences from a table in which every row differs.
    const parts = await this.#bisect(head, asking, rest.length > 0 ? this.tuningAt(1) : this.tuning);
    const isHopeless = parts.every(({ mostlyUnequal }) => mostlyUnequal);
    const hasEqualRows = parts.some(({ unchanged, held }) => unchanged > LEAST_EQUAL * Math.max(...held));
    for (const part of rest) {
      if (!isHopeless) parts.push(...(await this.#bisect(part, asking, this.tuning)));
      else {
        const whole = { ...(await fetchAll(asking.queries, part.region)), mostlyUnequal: true };
        parts.push(hasEqualRows ? await this.#filtered(whole) : whole);
      }
    }
    this.#probes = parts.some(({ mostlyUnequal }) => mostlyUnequal);
    const found = together(parts, this.plan);
    if (this.#probes) {
      const same = isHopeless && hasEqualRows ? ` ${number(found.unchanged)} were the same text.` : "";
      const rows = number(slice.rows ?? 0);
      this.workspace.log("info", `Most buckets of a slice differ, so its ${rows} rows were fetched.${same}`);
    }
    return found;
  }

  async #bisect(whole: Slice, { slice, readers, queries, splits }: Asking, tuning: Tuning): Promise<Part[]> {
    const { bounds, rows = 0 } = whole;
    const suits = bounds && rows / (bounds.length + 1) < COARSEST * tuning.sampledLeaf;
    const sampled = { ...whole, sampledSide: slice.sampledSide };
    const bounded = suits
      ? whole
      : await withBounds(this.plan, sampled, readers, tuning.sampledLeaf, splits ? MOST_PARTS : 1);
    const pieces = splits ? withFewBounds(bounded) : [bounded];
    if (pieces.length > 1) this.workspace.log("info", `Differences are dense, so a slice is cut in ${pieces.length}.`);
    const parts = [];
    for (const part of pieces) {
      const found = await bisect(part, queries, tuning);
      const held = Math.max(1, ...found.held);
      if (Math.min(held, part.rows ?? 0) > THRESHOLD_ROWS)
        this.#spacing = found.mostlyUnequal ? 1 : held / (found.unequal + 1);
      parts.push(await this.#filtered(found));
    }
    return parts;
  }

  /** Without the fetched rows that are the same on all sides. */
  async #filtered(part: Part): Promise<Part> {
    const { workspace, plan } = this;
    const isWhole = part.mostlyUnequal && part.unchanged === 0 && part.fetched.length === plan.sides.length;
    const rest =
      isWhole && canCancelLines(plan)
        ? withoutEqualLines(workspace, plan, part.fetched)
        : withoutBystanders(plan, part);
    return { ...(await rest), held: part.held, mostlyUnequal: part.mostlyUnequal };
  }
}
