import { randomBytes } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { parseRequest, type Settings } from "../../../conf/request.js";
import { hasPattern } from "../../../conf/tables.js";
import { headline } from "../../model/headline.js";
import { comparesRows } from "../../model/mode.js";
import { isoSeconds } from "../../model/words.js";
import { PAGE, type Target } from "../../output/report/deliver.js";
import type { Hooks } from "../../runtime/runtime.js";
import { temporaryIn } from "../../runtime/temporary.js";
import { type Chunks, writeWhole } from "../../runtime/write.js";
import { execute } from "../../workflows/execute.js";
import { executeRuns } from "../../workflows/tables/run.js";
import { adviceOf } from "./advice.js";
import { fileNameOf, formatsFor } from "./downloads.js";
import { draftSchema } from "./draft.js";
import { EXPLORE, type Explorable } from "./explore.js";
import type { Advice, Draft, Finished } from "./protocol.js";
import { makePrivateFolder, storedFile } from "./stored.js";

/** Older results give their disk space back. The newest stays, whatever its size. */
const [MOST_KEPT, MOST_BYTES] = [10, 2 ** 30];
/** These sort by age. */
const ID = /^\d{13}-[\da-f]{8}$/;
const [ABOUT_FILE, RESULT_FILE, EVENTS_FILE] = ["about.json", "result.json", "events.jsonl"];

const aboutSchema = z.object({
  at: z.string(),
  draft: draftSchema,
  verdict: z.string(),
  summary: z.string(),
  advice: z.array(z.custom<Advice>()),
  hasRows: z.boolean(),
  boundsLists: z.boolean(),
});
const ABOUT = storedFile("result", aboutSchema);

const finished = (id: string, { hasRows, boundsLists: _, ...about }: z.infer<typeof aboutSchema>): Finished => ({
  ...about,
  id,
  report: `runs/${id}/${EXPLORE}`,
  downloads: formatsFor(hasRows).map((format) => ({ format, address: `runs/${id}/${fileNameOf(format)}` })),
});

async function bytesIn(folder: string): Promise<number> {
  const sizeOf = async (file: string) => (await stat(join(folder, file)).catch(() => undefined))?.size ?? 0;
  const sizes = await Promise.all((await readdir(folder).catch(() => [])).map(sizeOf));
  return sizes.reduce((sum, size) => sum + size, 0);
}

/** Writing millions of differences takes about as long as finding them. */
async function* withProgress(chunks: Chunks, { onProgress }: Hooks) {
  let done = 0;
  const tell = () => onProgress?.({ task: "Saving the differences", unit: "bytes", done, total: undefined });
  tell();
  for await (const chunk of chunks) {
    done += chunk.length;
    tell();
    yield chunk;
  }
}

/** Makes runs, and keeps the latest, each in a folder from which any report is drawn on request. */
export class Runs {
  private constructor(private readonly folder: string) {}

  static async open(state: string): Promise<Runs> {
    const folder = join(state, "results");
    await makePrivateFolder(folder);
    return new Runs(folder);
  }

  /** `draft` is stored with the result, so it must hold no secret. */
  async make(settings: Settings, draft: Draft, hooks: Hooks): Promise<Finished> {
    const request = parseRequest(settings);
    const { options } = request;
    const unfinished = temporaryIn(this.folder, ".");
    const path = (file: string) => join(unfinished.path, file);
    try {
      await mkdir(unfinished.path);
      const target: Target = {
        format: "jsonl",
        screen: PAGE,
        write: (chunks) => writeWhole(path(EVENTS_FILE), withProgress(chunks as Chunks, hooks)),
      };
      const result = await (hasPattern(request)
        ? executeRuns([{ settings }], options, { ...hooks, target })
        : execute(request, { ...hooks, target }));
      const about = {
        ...{ at: isoSeconds(), draft, verdict: result.result, summary: headline(result), advice: adviceOf(result) },
        ...{ hasRows: comparesRows(options.mode), boundsLists: options.boundsLists ?? false },
      };
      await writeWhole(path(RESULT_FILE), [JSON.stringify(result)]);
      await ABOUT.write(path(ABOUT_FILE), about);
      const id = `${Date.now()}-${randomBytes(4).toString("hex")}`;
      await rename(unfinished.path, join(this.folder, id));
      await this.#prune(id);
      return finished(id, about);
    } finally {
      await unfinished.remove();
    }
  }

  async list(): Promise<Finished[]> {
    const found = (await this.#ids()).map(async (id) => {
      const about = await ABOUT.read(join(this.folder, id, ABOUT_FILE));
      return about ? [finished(id, about)] : [];
    });
    return (await Promise.all(found)).flat();
  }

  async find(id: string): Promise<(Explorable & { hasRows: boolean }) | undefined> {
    const folder = join(this.folder, id);
    const about = ID.test(id) && (await ABOUT.read(join(folder, ABOUT_FILE)));
    if (!about) return undefined;
    const result = JSON.parse(await readFile(join(folder, RESULT_FILE), "utf8"));
    return {
      result,
      folder,
      events: join(folder, EVENTS_FILE),
      boundsLists: about.boundsLists,
      hasRows: about.hasRows,
    };
  }

  async discard(id: string): Promise<void> {
    if (ID.test(id)) await rm(join(this.folder, id), { recursive: true, force: true });
  }

  /** The newest first. */
  async #ids(): Promise<string[]> {
    return (await readdir(this.folder))
      .filter((name) => ID.test(name))
      .sort()
      .reverse();
  }

  async #prune(newest: string): Promise<void> {
    let bytes = 0;
    for (const [index, id] of (await this.#ids()).entries()) {
      bytes += await bytesIn(join(this.folder, id));
      if (id !== newest && (index >= MOST_KEPT || bytes > MOST_BYTES)) await this.discard(id);
    }
  }
}
