import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import { access, constants, mkdir, readdir, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, DiffError, reasonOf } from "../../../adapters/errors.js";
import { writeWhole } from "../../runtime/write.js";
import { digest } from "../resume/files.js";
import type { Layout } from "./layout.js";
import { type Entry, Section } from "./section.js";

const [FORMAT, VERSION] = ["datadiff.incremental", 2];
/** The last member of a file, of whose text `check` is the digest. */
const CONTENT = ',"content":';
const FILE = /^checksums-([\da-f]{24})-[\da-f]{24}\.json$/;
const UNUSED_MS = 30 * 86_400_000;
/** Each choice of columns and filters has a file. */
const MOST_FILES_PER_TABLE = 32;
const MOST_ENTRIES = 2 ** 20;

interface Content {
  readonly layout: Layout;
  /** By the digest of the secret that opens each. */
  readonly sections: Readonly<Record<string, string>>;
}

type Versioned = Content & { readonly version: number };

const sha256 = (text: string) => createHash("sha256").update(text).digest();

// The checksum of a few rows gives their values away to whoever guesses them, so it takes the server's word to read it.
function seal(secret: string, entries: readonly Entry[]): string {
  const nonce = randomBytes(12);
  const cipher = createCipheriv("aes-256-gcm", sha256(secret), nonce);
  const sealed = [cipher.update(entries.length > 0 ? `${entries.join("\n")}\n` : "", "latin1"), cipher.final()];
  return Buffer.concat([nonce, cipher.getAuthTag(), ...sealed]).toString("base64");
}

function unseal(secret: string, sealed: string): string {
  const bytes = Buffer.from(sealed, "base64");
  const cipher = createDecipheriv("aes-256-gcm", sha256(secret), bytes.subarray(0, 12));
  cipher.setAuthTag(bytes.subarray(12, 28));
  return Buffer.concat([cipher.update(bytes.subarray(28)), cipher.final()]).toString("latin1");
}

type EntryOfVersion1 = [rowsAndMarks: string, known: [checksum: string, distinctKeys: string | null, hashedAt: number]];

const fromVersion1 = (json: string): string =>
  (JSON.parse(json) as EntryOfVersion1[])
    .sort((a, b) => a[1][2] - b[1][2])
    .map(([versions, known]) => [...versions.split(" ").reverse(), ...known.filter((one) => one !== null)])
    .map((fields) => `${fields.join("\t")}\n`)
    .join("");

/** The content, nothing if there is no file, or what is wrong with it. */
async function read(path: string): Promise<Versioned | string | undefined> {
  try {
    const text = await readFile(path, "utf8");
    const { format, version, check, content } = JSON.parse(text);
    if (format === FORMAT && ![1, VERSION].includes(version)) return "was written by another version of datadiff";
    const written = text.slice(text.indexOf(CONTENT) + CONTENT.length, text.lastIndexOf("}"));
    return format === FORMAT && check === sha256(written).toString("hex") ? { ...content, version } : "is damaged";
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    return error instanceof Error && "syscall" in error ? `cannot be read (${reasonOf(error)})` : "is damaged";
  }
}

/**
 * The checksums of one table, in one file. An entry is true whichever run wrote it, so two runs need no lock: each
 * replaces the whole file, and the later one stays.
 */
export class Store {
  readonly #opened = new Map<string, Section>();

  private constructor(
    readonly path: string,
    private readonly content: Versioned | undefined,
    /** Why its file was passed over. */
    readonly warning?: string,
  ) {}

  static async open(folder: string, table: unknown, choice: unknown): Promise<Store> {
    const path = join(folder, `checksums-${digest(table)}-${digest(choice)}.json`);
    const content = await read(path);
    if (typeof content !== "string") return new Store(path, content);
    return new Store(path, undefined, `${path} ${content}, so its table was hashed afresh.`);
  }

  get layout(): Layout | undefined {
    return this.content?.layout;
  }

  has(secret: string): boolean {
    return this.content?.sections[digest(secret)] !== undefined;
  }

  /** `secret` holds all that a checksum depends on besides its rows. */
  section(secret: string): Section {
    const known = this.#opened.get(secret);
    if (known) return known;
    const sealed = this.content?.sections[digest(secret)];
    const stored = sealed ? unseal(secret, sealed) : "";
    const section = new Section(stored && this.content?.version === 1 ? fromVersion1(stored) : stored);
    this.#opened.set(secret, section);
    return section;
  }

  /** Gives up every entry that an earlier run made. */
  forgetEarlier(): void {
    for (const section of this.#opened.values()) section.forgetEarlier();
  }

  async save(layout: Layout, isWhole: boolean): Promise<void> {
    if (this.#opened.size === 0) return;
    const sections = [...this.#opened].map(([secret, section]) => [
      digest(secret),
      seal(secret, section.entries(isWhole).slice(-MOST_ENTRIES)),
    ]);
    const content = JSON.stringify({ layout, sections: Object.fromEntries(sections) } satisfies Content);
    const head = JSON.stringify({ format: FORMAT, version: VERSION, check: sha256(content).toString("hex") });
    await writeWhole(this.path, [head.slice(0, -1), CONTENT, content, "}\n"]);
  }
}

/** Makes the folder, and removes the files of ours that no run has used for long. */
export async function prepareFolder(folder: string): Promise<void> {
  const names = await mkdir(folder, { recursive: true, mode: 0o700 })
    .then(() => access(folder, constants.W_OK))
    .then(() => readdir(folder))
    .catch((cause) => {
      const remedy = "Give --incremental a folder that you can write to.";
      throw new DiffError("WRITE_FAILED", {
        problem: `${folder} cannot be written: ${reasonOf(cause)}`,
        remedy,
        cause,
      });
    });
  const files = await Promise.all(
    names.flatMap((name) => {
      const [path, table] = [join(folder, name), FILE.exec(name)?.[1]];
      const dated = (usedAt: number) => ({ path, table, usedAt });
      // Another run may be removing it.
      return table
        ? stat(path).then(
            ({ mtimeMs }) => dated(mtimeMs),
            () => dated(0),
          )
        : [];
    }),
  );
  const counts = new Map<string | undefined, number>();
  for (const { path, table, usedAt } of files.sort((a, b) => b.usedAt - a.usedAt)) {
    const newer = counts.get(table) ?? 0;
    counts.set(table, newer + 1);
    if (newer >= MOST_FILES_PER_TABLE || usedAt < Date.now() - UNUSED_MS) await rm(path).catch(() => {});
  }
}
