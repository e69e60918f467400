import { createHash } from "node:crypto";
import { mkdir, readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { DiffError, reasonOf } from "../../../adapters/errors.js";
import { writeWhole } from "../../runtime/write.js";

const VERSION = 1;

export const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 16);

/** Each working folder has its own, since relative paths start there. */
export const usualStateFolder = (): string =>
  join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "datadiff", "ui", digest(process.cwd()));

/** Results hold users' rows, so only their owner may look in. */
export async function makePrivateFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true, mode: 0o700 }).catch((cause) => {
    throw new DiffError("WRITE_FAILED", {
      problem: `The page cannot keep its form and results: ${reasonOf(cause)}`,
      remedy: "Name a folder that you can write to with --state.",
      cause,
    });
  });
}

/** One kind of JSON file that the page keeps. */
export function storedFile<Content>(kind: string, schema: z.ZodType<Content>) {
  const format = `datadiff.ui-${kind}`;
  const whole = z.object({ format: z.literal(format), version: z.literal(VERSION), content: schema });
  return {
    write: (path: string, content: Content) =>
      writeWhole(path, [JSON.stringify({ format, version: VERSION, content })]),
    /** Nothing for a file that is absent, damaged, or of a later version. */
    read: (path: string): Promise<Content | undefined> =>
      readFile(path, "utf8")
        .then((text) => whole.parse(JSON.parse(text)).content)
        .catch(() => undefined),
  };
}
