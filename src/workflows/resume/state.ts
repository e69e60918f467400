import { readdir, rm } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { listNames } from "../../../adapters/names.js";
import type { Request } from "../../../conf/request.js";
import type { Outcome } from "../../diff/outcome.js";
import { digest, makeFolder, readRecord, unusableState, writeRecord } from "../../diff/resume/files.js";
import { keepingSlices } from "../../diff/resume/slices.js";
import { type Gap, gapsOf } from "../../model/ledger.js";
import type { Result } from "../../model/result.js";
import { decide } from "../../model/verdict.js";
import { counted, inWords, isoSeconds } from "../../model/words.js";
import type { Runtime } from "../../runtime/runtime.js";
import { compare, concluded, planRequest } from "../compare/compare.js";
import type { Comparer, NamedRequest } from "./comparer.js";
import { changedSettings, type DescribedRun, type Digests, digestsOf } from "./settings.js";
import { stampOf } from "./stamp.js";

const MANIFEST = "datadiff-resume.json";
const OF_TABLE = /^table-[\da-f]{24}(\.seen)?(\.json)?(\.draft)?$/;
const RESULT_OF_TABLE = /^table-[\da-f]{24}\.json$/;

interface Manifest {
  readonly started_at: string;
  readonly settings: Digests;
  /** Each table has a record of what its sources looked like, and the state is removed at the end. Not so in 0.1.0. */
  readonly watches_sources?: true;
}

/** What a table's sources looked like when the work on it began. */
interface SourceVersion {
  readonly at: string;
  readonly marks: string;
}

function isPartOfState(folder: string, file: string): boolean {
  const [entry = ""] = relative(folder, file).split(sep);
  return entry.startsWith(MANIFEST) || OF_TABLE.test(entry);
}

function ageOf(moment: string): string {
  const minutes = Math.max(1, Math.ceil((Date.now() - Date.parse(moment)) / 60_000));
  if (minutes <= 120) return counted(minutes, "minute");
  return minutes <= 2880 ? counted(Math.ceil(minutes / 60), "hour") : counted(Math.ceil(minutes / 1440), "day");
}

function resumed(result: Result, part: string, since: string, { options }: Request): Result {
  const detail = `${part} came from an earlier attempt, up to ${ageOf(since)} old (${since}). An empty --resume folder compares afresh.`;
  const others = gapsOf(result).filter(({ kind }) => kind !== "resumed");
  return decide({ ...result, gaps: [...others, { kind: "resumed", source: null, detail } satisfies Gap] }, options);
}

async function clear(folder: string): Promise<void> {
  for (const name of (await readdir(folder)).filter((one) => OF_TABLE.test(one)))
    await rm(join(folder, name), { recursive: true });
}

async function openManifest(folder: string, runs: readonly DescribedRun[], tables: number): Promise<Manifest> {
  await makeFolder(folder);
  const path = join(folder, MANIFEST);
  const earlier = await readRecord<Manifest>(path);
  const results = (await readdir(folder)).filter((name) => RESULT_OF_TABLE.test(name));
  if (earlier && (earlier.watches_sources || results.length < tables)) {
    const changed = changedSettings(earlier.settings, runs);
    if (changed.length > 0) throw unusableState(folder, `it was made with other settings (${listNames(changed)})`);
    return earlier;
  }
  await clear(folder);
  const manifest = { started_at: isoSeconds(), settings: digestsOf(runs), watches_sources: true } as const;
  await writeRecord(path, manifest);
  return manifest;
}

/** Compares tables, saves the finished work in a folder, and takes over what an earlier attempt saved there. */
class Resumer implements Comparer {
  readonly #reused = { table: 0, slice: 0 };

  constructor(
    private readonly runtime: Runtime,
    private readonly folder: string,
    private readonly manifest: Manifest,
    private readonly keepsAll: boolean,
  ) {}

  async compare(job: NamedRequest): Promise<Outcome | Result> {
    const { runtime, keepsAll } = this;
    const { request } = job;
    const place = await this.#placeOf(job);
    if (!place) return compare(runtime, request, keepsAll);
    const { stem, since } = place;
    // A report of every difference needs the rows, which are saved with the slices and not with the result.
    const kept = keepsAll ? undefined : await readRecord<{ result: Result }>(`${stem}.json`);
    if (kept) {
      this.#reused.table += 1;
      // An index or a sequence changes with no sign of a write, and is quick to read again.
      const result = request.options.structure
        ? await concluded(runtime, request, (await planRequest(runtime, request)).whole, kept.result)
        : kept.result;
      return resumed(result, "The result", since, request);
    }
    let slices = 0;
    const adapt = keepingSlices(runtime.scratch, stem, () => void slices++);
    const outcome = await compare(runtime, request, keepsAll, adapt);
    await writeRecord(`${stem}.json`, { result: outcome.result });
    if (!keepsAll) await rm(stem, { recursive: true, force: true });
    this.#reused.slice += slices;
    if (slices === 0) return outcome;
    return { ...outcome, result: resumed(outcome.result, `${counted(slices, "slice")} of the rows`, since, request) };
  }

  async close(isFinished: boolean): Promise<void> {
    const { runtime, folder, manifest } = this;
    const parts = Object.entries(this.#reused).flatMap(([noun, count]) => (count > 0 ? counted(count, noun) : []));
    if (parts.length > 0)
      runtime.log("notice", `Took ${inWords(parts)} from ${folder}, begun at ${manifest.started_at}.`);
    if (!isFinished) return;
    await rm(join(folder, MANIFEST)); // first, so that a later run cannot resume from a half-removed state
    await clear(folder);
  }

  /** Where a table's work is saved, and since when. Work on sources that have changed is deleted. */
  async #placeOf({ name, request }: NamedRequest): Promise<{ stem: string; since: string } | undefined> {
    const { runtime, folder, manifest } = this;
    const stamp = await stampOf(runtime, request.sources, (file) => isPartOfState(folder, file));
    if (!stamp) return undefined;
    const stem = join(folder, `table-${digest([manifest.settings, name, stamp.files])}`);
    const seen = await readRecord<SourceVersion>(`${stem}.seen.json`);
    if (seen?.marks === stamp.marks) return { stem, since: seen.at };
    const isUntouched = !seen && !manifest.watches_sources && stamp.writtenAt < Date.parse(manifest.started_at);
    if (!isUntouched) for (const path of [`${stem}.json`, stem]) await rm(path, { recursive: true, force: true });
    const since = isUntouched ? manifest.started_at : isoSeconds();
    await writeRecord(`${stem}.seen.json`, { at: since, marks: stamp.marks } satisfies SourceVersion);
    return { stem, since };
  }
}

/** The state of `--resume` for these runs, of that many tables. One that was made with other settings is refused. */
export const openState = async (
  runtime: Runtime,
  folder: string,
  runs: readonly DescribedRun[],
  tables: number,
  keepsAll: boolean,
): Promise<Comparer> => new Resumer(runtime, folder, await openManifest(folder, runs, tables), keepsAll);
