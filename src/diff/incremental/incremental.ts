import { at, reasonOf } from "../../../adapters/errors.js";
import { withoutLiterals } from "../../model/mask.js";
import { allFinished } from "../../runtime/link.js";
import type { Workspace } from "../../runtime/workspace.js";
import type { Side } from "../../source/side.js";
import { type Bisection, bisect, firstGrid } from "../hashdiff/bisect.js";
import { checksumQuestion } from "../hashdiff/checksum.js";
import type { Reuse, SliceWork } from "../hashdiff/reuse.js";
import type { Plan } from "../plan/plan.js";
import { askBuckets, bucketField } from "../ranges/buckets.js";
import type { Slice } from "../ranges/slices.js";
import { digest } from "../resume/files.js";
import type { Reuses } from "../strategy.js";
import { Cuts } from "./layout.js";
import { type Answer, afresh, MarkedSide, NONE_REUSED, type Reused } from "./marked-side.js";
import { prepareFolder, Store } from "./store.js";

/** Once for all the tables of a run. */
const prepared = new WeakMap<Workspace, Map<string, Promise<void>>>();

function prepareOnce(workspace: Workspace, folder: string): Promise<void> {
  const folders = prepared.get(workspace) ?? new Map<string, Promise<void>>();
  const preparing = folders.get(folder) ?? prepareFolder(folder);
  prepared.set(workspace, folders.set(folder, preparing));
  return preparing;
}

async function markerOf(plan: Plan, index: number) {
  const { link, table, transformations, engine } = at(plan.sides, index);
  if (!link.connection.changeMarker) return { lack: `${engine} does not tell which rows changed` };
  if (table.shards) return { lack: "it is a union of tables" };
  if (transformations) return { lack: "some of its columns are computed" };
  if (plan.key.length === 0) return { lack: "it has no key" };
  const names = plan.columns.map(({ columns }) => at(columns, index).name);
  return link.connection.changeMarker(table, names, (query) => link.rows(query));
}

/** What keeps two comparisons of one table from replacing each other's file. It proves nothing. */
function choiceOf(plan: Plan, index: number): unknown {
  const { filters, restrictions, dialect } = at(plan.sides, index);
  // Ages and a sample come last, and differ from run to run.
  const given = filters.slice(0, filters.length - restrictions.filter((reason) => reason !== "filter").length);
  return [
    given.map((filter) => (plan.masked.length > 0 ? withoutLiterals : String)(filter.render(dialect))),
    restrictions,
    plan.key.length,
    plan.columns.map(({ columns, types }) => [at(columns, index).name, types.map(({ kind }) => kind)]),
    plan.sides.map(({ engine }) => engine),
  ];
}

const together = (parts: readonly Reused[]) =>
  parts.reduce((a, b) => ({ rows: a.rows + b.rows, oldest: Math.min(a.oldest, b.oldest) }), NONE_REUSED);

/** Takes the first level's checksums from earlier runs, where a side proves that they still hold. */
class StoredChecksums implements Reuse {
  readonly #cuts: Cuts;
  /** By slice, since one may be worked on twice. */
  readonly #reused = new Map<string, Reused>();

  constructor(
    private readonly plan: Plan,
    private readonly prepare: () => Promise<void>,
    /** By side. */
    private readonly marked: readonly (MarkedSide | undefined)[],
    readonly notes: readonly string[],
    readonly warnings: string[],
  ) {
    this.#cuts = new Cuts(plan, marked.map((side) => side?.store.layout).find(Boolean));
  }

  get isWarm(): boolean {
    return this.marked.every((side) => side?.store.layout);
  }

  sampledSlices: Reuse["sampledSlices"] = (rows, sample) => this.#cuts.sampledSlices(rows, sample);

  async bisect({ space, slice, readers, queries, tuning, methodFor, compare }: SliceWork): Promise<Bisection> {
    await this.prepare();
    const first = this.#cuts.steady(space, firstGrid(slice, tuning));
    let settled: Reused[] = [];
    const firstLevel = async () => {
      const level = { space, region: slice.region, grid: first, method: methodFor(first) };
      const answers = await allFinished(
        readers.map(async (reader, side): Promise<Answer> => {
          const marked = this.marked[side];
          if (marked) return marked.checksums(level, reader);
          return afresh(await askBuckets(reader, checksumQuestion(level, side)));
        }),
      );
      const buckets = compare(answers.map((answer) => answer.buckets));
      const unequal = new Set(buckets.flatMap(({ id, isSettled }) => (isSettled ? [] : bucketField(id))));
      settled = answers.map(({ reused }) => reused(unequal));
      return buckets;
    };
    const checksums: typeof queries.checksums = (region, grid) =>
      grid === first ? firstLevel() : queries.checksums(region, grid);
    const found = await bisect(slice, { ...queries, checksums }, tuning, first);
    this.#cuts.finished(slice, Math.max(0, ...found.held));
    this.#count(slice, found.unchanged > 0 ? settled : []);
    return found;
  }

  #count({ region }: Slice, reused: readonly Reused[]): void {
    if (region.length === 0) this.#reused.clear();
    this.#reused.set(digest(region), together(reused));
  }

  async finish(isWhole: boolean): Promise<void> {
    const { layout } = this.#cuts;
    await Promise.all(
      this.marked.map(async (side, index) => {
        if (side?.hasDecayed) {
          this.warnings.push(
            `Rows of ${at(this.plan.sides, index).name} have changed although nothing wrote to them, which points to damaged storage. Its stored checksums were given up: run again to have every row read.`,
          );
        }
        await side?.store.save(layout, isWhole).catch((error) => {
          this.warnings.push(`The checksums of this run were not kept. ${error.problem ?? reasonOf(error)}`);
        });
      }),
    );
  }

  reused(): Reuses {
    const { rows, oldest } = together([...this.#reused.values()]);
    return { rows, ...(rows > 0 && { oldestSeconds: Math.max(0, Date.now() - oldest) / 1000 }) };
  }
}

/** The stored checksums of a plan's sides, or a warning if no side can have any. The folder is not made just to plan. */
export async function openIncremental(
  workspace: Workspace,
  plan: Plan,
  folder: string,
  isDryRun = false,
): Promise<Reuse | { warning: string }> {
  const openStore = ({ link, table }: Side, side: number) =>
    Store.open(folder, [link.connection.label, table.path], choiceOf(plan, side));
  const [markers, stores] = await allFinished([
    allFinished(plan.sides.map((_, side) => markerOf(plan, side))),
    allFinished(plan.sides.map(openStore)),
  ]);
  const lacks = markers.flatMap((marker, side) =>
    "lack" in marker ? `${at(plan.sides, side).name} is read in full, since ${marker.lack}` : [],
  );
  if (lacks.length === markers.length) return { warning: `--incremental had no effect: ${lacks.join("; ")}.` };
  const prepare = () => prepareOnce(workspace, folder);
  if (!isDryRun) await prepare();
  const marked = markers.map((marker, side) =>
    "lack" in marker ? undefined : new MarkedSide(side, marker, at(stores, side)),
  );
  const warnings = marked.flatMap((side) => side?.store.warning ?? []);
  const notes = [`Checksums are kept in ${folder}.`, ...lacks.map((lack) => `${lack}.`)];
  return new StoredChecksums(plan, prepare, marked, notes, warnings);
}
