import { at, hasCode } from "../../../adapters/errors.js";
import { number } from "../../model/words.js";
import { allFinished, type Reader } from "../../runtime/link.js";
import type { Workspace } from "../../runtime/workspace.js";
import { fetchOnlyColumn, fetchQuery, fetchRegion } from "../fetch.js";
import type { Evidence } from "../judge/evidence.js";
import type { Plan } from "../plan/plan.js";
import { askGrouped, askRanges, groupedQuery, rangedQuery } from "../ranges/buckets.js";
import type { KeySpace } from "../ranges/conditions.js";
import { isScannedByInteger, keyAxisOf } from "../ranges/key-axis.js";
import type { Grid, Region } from "../ranges/region.js";
import { sampledSideOf, sampleSlices, withBounds } from "../ranges/sampled.js";
import { cutSlices, isEven, type Slice, wholeTable } from "../ranges/slices.js";
import type { Survey } from "../ranges/survey.js";
import { largestSide, surveyTables } from "../ranges/survey.js";
import { findTextWindow } from "../ranges/text-axis.js";
import { selfCheck } from "../self-check/self-check.js";
import { leavesChoice, type PlannerOptions, type Strategy } from "../strategy.js";
import { type Bucket, type BucketQueries, firstGrid, isMostlyUnequal, type Tuning } from "./bisect.js";
import { withoutBystanders } from "./bystanders.js";
import { checksumQuestion, compareChecksums, joinsAsStored, methodFor, takesSha256 } from "./checksum.js";
import { Density } from "./density.js";
import { withoutEqualLines } from "./equal-lines.js";
import type { Reuse } from "./reuse.js";
import { SLICE_ROWS, sliceRows, THRESHOLD_ROWS, tuningFor, USUAL_SPACING } from "./tuning.js";
import { fetchingWhole } from "./whole-fetch.js";

/** Stored checksums make a slice so much quicker that it can be this many times the size, which saves queries. */
const WARM_SLICES = 4;

async function sidesWithoutChecksum(plan: Plan): Promise<string[]> {
  const verdicts = await allFinished(
    plan.sides.map(({ link, dialect }, side) =>
      selfCheck(
        link,
        plan.columns.map(({ types }) => at(types, side)),
        true,
        dialect,
      ),
    ),
  );
  return plan.sides.flatMap(({ link, dialect }, side) =>
    verdicts[side]
      ? []
      : `${link.connection.label} ${dialect.lacksChecksums ? "has no checksums" : "failed the checksum self-check"}`,
  );
}

const workersOf = ({ sides }: Plan) => Math.min(...sides.map(({ link }) => link.threads));

function slicesOf({ plan, axis }: KeySpace, survey: Survey, isWarm = false): { slices: Slice[]; isSeekable: boolean } {
  const { ranges } = survey;
  const rows = largestSide(survey);
  if (!axis?.isSeekable || ranges.length === 0 || rows === undefined) {
    return { slices: [wholeTable(isEven(ranges) ? ranges : [], rows)], isSeekable: false };
  }
  const mayBeNull = axis.column.columns.some(({ nullable }) => nullable);
  const usual = sliceRows(rows);
  const target = isWarm ? Math.max(usual, Math.min(WARM_SLICES * usual, rows / workersOf(plan))) : usual;
  return { slices: cutSlices(ranges, target, mayBeNull), isSeekable: true };
}

/** Each engine checksums its own table in buckets, and the rows of unequal buckets are fetched. */
class HashDiff implements Strategy {
  readonly algorithm = "hashdiff";
  readonly slices: readonly Slice[];
  readonly workers: number;
  readonly rows: Survey["rows"];
  readonly notes: readonly string[];
  readonly #largest: number | undefined;
  readonly #isSeekable: boolean;
  readonly #isSmall: boolean;
  readonly #onlyFetches: boolean;
  readonly #warnings = new Set<string>();
  readonly #density: Density;
  #mayJoinRows = true;
  #hasJoinedRows = false;
  /** Until most buckets prove unequal, the sides' indexes and files are taken to hold their rows in one order. */
  #trustsOrder = true;

  constructor(
    private readonly workspace: Workspace,
    private readonly space: KeySpace,
    private readonly options: PlannerOptions,
    survey: Survey,
    unhashed: readonly string[],
    private readonly reuse: Reuse | undefined,
    sampled?: readonly Slice[],
  ) {
    const { plan } = space;
    ({ slices: this.slices, isSeekable: this.#isSeekable } = sampled
      ? { slices: sampled, isSeekable: true }
      : slicesOf(space, survey, reuse?.isWarm));
    this.workers = workersOf(plan);
    this.rows = survey.rows;
    this.#largest = largestSide(survey);
    this.#isSmall = (this.#largest ?? Infinity) <= (options.bisectionThreshold ?? THRESHOLD_ROWS);
    const unhashable = fetchOnlyColumn(plan)?.name;
    this.#onlyFetches = this.#isSmall || unhashed.length > 0 || unhashable !== undefined;
    for (const reason of unhashed) this.#warnings.add(`${reason}, so every row was fetched.`);
    if (unhashable && !this.#isSmall) {
      this.#warnings.add(
        `No checksum can be taken of ${unhashable}, so every row was fetched. -x leaves a column out.`,
      );
    }
    this.#density = new Density(workspace, plan, (spacing) => this.#tuningAt(spacing));
    this.notes = this.#describe();
  }

  /** Whether some slice would have to hash its keys to find their buckets. */
  get hashesKeys(): boolean {
    return (
      !this.#onlyFetches && this.slices.some((slice) => slice.rows && firstGrid(slice, this.#tuning).axis === "hash")
    );
  }

  /** Whether the tables would be read twice in one piece, and hashed for more than sending them takes. */
  get hashesDearly(): boolean {
    if (this.#onlyFetches || this.#isSeekable || this.reuse) return false;
    const first = at(this.slices, 0);
    return this.hashesKeys || this.#method(first, firstGrid(first, this.#tuning)) !== "native hash";
  }

  #describe(): string[] {
    if (this.#isSmall) return [`With ${number(this.#largest ?? 0)} rows, fetching costs less than hashing.`];
    if (this.#onlyFetches) return ["Every row is fetched."];
    const { plan, axis } = this.space;
    const first = at(this.slices, 0);
    const isSampled = first.sampledSide !== undefined;
    const grid: Grid = { ...firstGrid(first, this.#tuning), ...(isSampled && { axis: "sampled" }) };
    const by = {
      sampled: "ranges between sampled keys, in each engine's own order",
      key: `ranges of ${axis?.column.name}`,
      text: "the characters in which keys vary most",
      hash: `a hash of the ${plan.key.length ? "key" : "row"}`,
    }[grid.axis];
    const hash = takesSha256(plan) || at(plan.sides, 0).dialect.lacksMd5 ? "SHA-256" : "MD5";
    const method = this.#method(first, grid).replace("MD5", hash);
    const whyOne = this.#isSeekable ? "the table is small" : "a range of keys is not cheap to read on every side";
    return [
      `Buckets of about ${number(isSampled ? this.#tuning.sampledLeaf : this.#tuning.leaf)} rows, by ${by}; ${method}.`,
      this.slices.length > 1
        ? `${this.slices.length} slices, ${this.workers} at a time.`
        : `One slice, since ${whyOne}.`,
    ];
  }

  readonly warnings = (): string[] => {
    return [...this.#warnings];
  };

  readonly firstQueries = () => {
    const first = at(this.slices, 0);
    const grid = firstGrid(first, this.#tuning);
    const level = { space: this.space, region: first.region, grid, method: this.#method(first, grid) };
    return this.space.plan.sides.map((_, side) => {
      if (this.#onlyFetches) return { side, query: fetchQuery(this.space, first.region, side) };
      const question = checksumQuestion(level, side, true);
      return { side, query: rangedQuery(question) ?? groupedQuery(question) };
    });
  };

  readonly splits = (slice: Slice): boolean => {
    if (this.reuse) return false;
    return this.#isSeekable && (slice.extent ?? slice.sampledSide) !== undefined && (slice.rows ?? 0) >= SLICE_ROWS / 4;
  };

  readonly work = async (slice: Slice, readers: Reader[]): Promise<Evidence> => {
    const { plan } = this.space;
    const queries = this.#queriesOn(slice, readers);
    const sharesKeys = slice.region.some(({ kind }) => kind === "beside");
    if (this.#onlyFetches || slice.onlyFetch) {
      return { ...(await withoutEqualLines(this.workspace, plan, await queries.fetch(slice.region))), sharesKeys };
    }
    if (!this.reuse) {
      return { ...(await this.#density.compare({ slice, readers, queries, splits: this.splits(slice) })), sharesKeys };
    }
    const tuning = this.#tuningAt(USUAL_SPACING);
    const bounded = slice.bounds ? slice : await withBounds(plan, slice, readers, tuning.sampledLeaf);
    const found = await this.reuse.bisect({
      ...{ space: this.space, slice: bounded, readers, queries, tuning },
      methodFor: (grid) => this.#methodInUse(slice, grid, false),
      compare: (answers) => this.#compare(answers),
    });
    const { held, unchanged, fetched } = found;
    return withoutBystanders(plan, { held, unchanged, fetched, sharesKeys });
  };

  readonly recover = (slice: Slice, error: unknown): Slice | undefined => {
    if (!hasCode(error, "VALUE_TOO_LARGE", "OUT_OF_MEMORY") || this.#onlyFetches || slice.onlyFetch) return undefined;
    // Under a limit no rows are joined in memory, so another checksum would not help.
    if (error.code === "OUT_OF_MEMORY" && this.workspace.scratch.hasMemoryLimit) return undefined;
    if (!slice.wasRetried && this.#hasJoinedRows) {
      this.#mayJoinRows = false;
      return { ...slice, wasRetried: true };
    }
    if (error.code === "OUT_OF_MEMORY") return undefined;
    this.#warnings.add(`Some rows were too large to checksum, so they were fetched. ${error.problem}`);
    return { ...slice, onlyFetch: true };
  };

  get #tuning(): Tuning {
    return this.#density.tuning;
  }

  #tuningAt(spacing: number): Tuning {
    const { plan, textWindow, mayClamp } = this.space;
    const isSampled = at(this.slices, 0).sampledSide !== undefined;
    const conditions = { rows: this.#largest, scansAreCheap: this.#isSeekable, isSampled, spacing };
    return { ...tuningFor(plan, this.options, conditions), hasTextAxis: textWindow !== undefined, mayClamp };
  }

  #method({ rows }: Slice, grid: Grid, trustsOrder = !this.reuse) {
    // Rows that are joined as stored cannot spill to disk.
    const best = methodFor(this.space.plan, grid, rows, trustsOrder && !this.workspace.scratch.hasMemoryLimit);
    return best === "one MD5 per bucket" && !this.#mayJoinRows ? "summed MD5" : best;
  }

  #methodInUse(slice: Slice, grid: Grid, trustsOrder: boolean) {
    const method = this.#method(slice, grid, trustsOrder);
    this.#hasJoinedRows ||= method === "one MD5 per bucket";
    return method;
  }

  #compare(answers: readonly string[]): Bucket[] {
    const buckets = compareChecksums(answers);
    // The judge's database opens while the rows travel.
    if (buckets.some(({ isSettled }) => !isSettled)) this.workspace.scratch.openAhead();
    return buckets;
  }

  #queriesOn(slice: Slice, readers: readonly Reader[]): BucketQueries {
    const { space } = this;
    const rising = new Set<Grid>();
    const simplified = (region: Region): Region =>
      region.map((cut) => (cut.kind === "buckets" && rising.has(cut.grid) ? { ...cut, areRanges: true } : cut));
    const checksums: BucketQueries["checksums"] = async (region, grid) => {
      const level = {
        space,
        region: simplified(region),
        grid,
        method: this.#methodInUse(slice, grid, this.#trustsOrder),
      };
      const questions = readers.map((_, side) => checksumQuestion(level, side, this.#trustsOrder));
      const answers = await allFinished(
        questions.map(async (question, side) => {
          const ranged = await askRanges(at(readers, side), question);
          return {
            isRanged: ranged !== undefined,
            lines: ranged ?? (await askGrouped(at(readers, side), question)),
          };
        }),
      );
      if (grid.bounds && answers.every(({ isRanged }) => isRanged)) rising.add(grid);
      const buckets = this.#compare(answers.map(({ lines }) => lines));
      const mayBeOrder = questions.some(
        ({ inKeyOrder }, side) => (inKeyOrder && at(answers, side).isRanged) || joinsAsStored(level, side),
      );
      if (!isMostlyUnequal(buckets) || !mayBeOrder) return buckets;
      this.#trustsOrder = false;
      return checksums(region, grid);
    };
    return { sides: readers.length, checksums, fetch: (region) => fetchRegion(space, readers, simplified(region)) };
  }
}

async function planned(workspace: Workspace, plan: Plan, options: PlannerOptions, reuse?: Reuse): Promise<HashDiff> {
  const space = { plan, axis: keyAxisOf(plan), mayClamp: !reuse && isScannedByInteger(plan) };
  const [survey, unhashed] = await Promise.all([
    surveyTables(space, SLICE_ROWS, options.dryRun),
    sidesWithoutChecksum(plan),
  ]);
  const plain = new HashDiff(workspace, space, options, survey, unhashed, reuse);
  if (options.dryRun || !plain.hashesKeys) return plain;
  const rows = largestSide(survey) ?? 0;
  const { bisectionThreshold: threshold } = options;
  const isLarge = rows >= SLICE_ROWS;
  if (isLarge || threshold) {
    const target = isLarge ? sliceRows(rows) : Math.max(4 * (threshold ?? 0), rows / 8);
    const side = sampledSideOf(plan, survey);
    const sample = () => sampleSlices(plan, { side, rows, target, inAnyOrder: !isLarge });
    const sampled = await (reuse ? reuse.sampledSlices(rows, sample) : sample());
    if (sampled) return new HashDiff(workspace, space, options, survey, unhashed, reuse, sampled);
  }
  if (!isLarge) return plain;
  return new HashDiff(
    workspace,
    { ...space, textWindow: await findTextWindow(plan) },
    options,
    survey,
    unhashed,
    reuse,
  );
}

export async function hashdiff(
  workspace: Workspace,
  plan: Plan,
  options: PlannerOptions,
  reuse?: Reuse,
): Promise<Strategy> {
  const hashing = await planned(workspace, plan, options, reuse);
  const mayFetchWhole = hashing.hashesDearly && leavesChoice(options);
  return (mayFetchWhole && (await fetchingWhole(workspace, plan, hashing, options.dryRun))) || hashing;
}
