import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import * as z from "zod";
import { usage } from "../../../conf/request.js";
import { draftSchema } from "./draft.js";
import type { Draft, Shelf } from "./protocol.js";
import { digest, makePrivateFolder, storedFile } from "./stored.js";

const [MOST_SAVED, LONGEST_NAME] = [100, 80];
const FORM = storedFile("form", draftSchema);
const SAVED = storedFile("run", z.object({ name: z.string(), draft: draftSchema }));

/** The form as it was left, and the runs that were saved by name. Each is a file, so two pages do not undo each other. */
export class Forms {
  /** So that the last form sent is the one that stays. */
  readonly #inTurn = pLimit(1);

  private constructor(private readonly folder: string) {}

  static async open(state: string): Promise<Forms> {
    const folder = join(state, "forms");
    await makePrivateFolder(folder);
    return new Forms(folder);
  }

  last(): Promise<Draft | undefined> {
    return this.#inTurn(() => FORM.read(join(this.folder, "last.json")));
  }

  remember(draft: Draft): Promise<void> {
    return this.#inTurn(() => FORM.write(join(this.folder, "last.json"), draft));
  }

  async saved(): Promise<Shelf["saved"]> {
    const files = (await readdir(this.folder)).filter((file) => file.startsWith("run-"));
    const runs = await Promise.all(files.map((file) => SAVED.read(join(this.folder, file))));
    return runs.flatMap((run) => run ?? []).sort((a, b) => a.name.localeCompare(b.name));
  }

  async save(name: string, draft: Draft): Promise<void> {
    if (!name || name.length > LONGEST_NAME) throw usage(`A name takes 1 to ${LONGEST_NAME} characters.`, "");
    const others = (await this.saved()).filter((run) => run.name !== name);
    if (others.length >= MOST_SAVED) throw usage(`${MOST_SAVED} runs are saved already.`, "Delete one first.");
    await SAVED.write(this.#pathOf(name), { name, draft });
  }

  unsave(name: string): Promise<void> {
    return rm(this.#pathOf(name), { force: true });
  }

  #pathOf(name: string): string {
    return join(this.folder, `run-${digest(name)}.json`);
  }
}
