import { createHash } from "node:crypto";
import { createReadStream, statSync } from "node:fs";
import { resolve } from "node:path";
import { at } from "../../errors.js";
import { sql } from "../../sql.js";
import { groupBy, sum } from "../piece.js";
import { areSameBytes } from "./bytes.js";
import { both, type Cancelled, type Cancelling, type Pair } from "./cancelling.js";
import type { StoredFile } from "./stored.js";

interface Candidate {
  readonly file: StoredFile;
  readonly side: number;
  readonly path: string;
  readonly bytes: number;
}

async function digestOf(path: string, signal: AbortSignal): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { signal, highWaterMark: 2 ** 20 })) hash.update(chunk);
  return hash.digest("hex");
}

/** The files of either side that have an equal on the other, one for one. */
async function matchFiles(files: Pair<readonly StoredFile[]>, signal: AbortSignal): Promise<Set<StoredFile>> {
  const matched = new Set<StoredFile>();
  const all = files.flatMap((own, side) =>
    own.map((file): Candidate => ({ file, side, path: resolve(file.path), bytes: statSync(file.path).size })),
  );
  /** Of the files that are left, those that are alike in this and in their rules, by side. */
  const groups = (likeness: (one: Candidate) => unknown) =>
    groupBy(
      all.filter(({ file }) => !matched.has(file)),
      (one) => `${likeness(one)} ${one.file.rules}`,
    )
      .map((alike) => both([0, 1], (wanted) => alike.filter(({ side }) => side === wanted)))
      .filter((sides) => sides.every(({ length }) => length > 0));
  const pairsIn = ([ours, theirs]: Pair<Candidate[]>) =>
    ours.slice(0, theirs.length).map((one, place): Pair<Candidate> => [one, at(theirs, place)]);
  const match = ([one, other]: Pair<Candidate>) => matched.add(one.file).add(other.file);

  groups(({ path }) => path)
    .flatMap(pairsIn)
    .forEach(match);
  // Files of one size are most often in one order, and comparing bytes costs far less than hashing them.
  const contested: Candidate[] = [];
  for (const sides of groups(({ bytes }) => bytes)) {
    for (const pair of pairsIn(sides)) {
      const whole = [{ starts: [0, 0] as const, bytes: pair[0].bytes }];
      if (
        at(
          await areSameBytes(
            both(pair, ({ path }) => path),
            whole,
            signal,
          ),
          0,
        )
      )
        match(pair);
    }
    const rest = sides.map((own) => own.filter(({ file }) => !matched.has(file)));
    if (sides.flat().length > 2 && rest.every(({ length }) => length > 0)) contested.push(...rest.flat());
  }
  const digests = new Map<Candidate, string>();
  for (const one of contested) digests.set(one, await digestOf(one.path, signal));
  groups((one) => digests.get(one) ?? one.side)
    .flatMap(pairsIn)
    .forEach(match);
  return matched;
}

/** For tables of any files: those that both have, and read by the same rules, cancel. */
export async function cancelFiles(cancelling: Cancelling): Promise<Cancelled | undefined> {
  const { tables, fewestRows, signal } = cancelling;
  const filesOf = ({ files, withDeletes }: (typeof tables)[0]) => withDeletes?.(cancelling.rows) ?? files;
  const files = [await filesOf(tables[0]), await filesOf(tables[1])] as const;
  const matched = await matchFiles(files, signal);
  let rows = sum(files[0].map((file) => (matched.has(file) ? (file.rows ?? 0) : 0)));
  const uncounted = files[0].map((file) => (matched.has(file) && file.rows === undefined ? file.path : undefined));
  if (uncounted.some(Boolean))
    rows += Number(at(await cancelling.rows(sql`select count(*) from ${tables[0].fromPaths(uncounted)}`), 0)[0]);
  if (rows < fewestRows) return undefined;
  const rest = both(tables, ({ fromPaths }, side) =>
    fromPaths(at(files, side).map((file) => (matched.has(file) ? undefined : file.path))),
  );
  return { rows, proof: "identical files", areKeysUnique: false, rest };
}
