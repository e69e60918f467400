import { columnsOf } from "../../duckdb/catalog.js";
import { at, DiffError } from "../../errors.js";
import { join, name, sql, text } from "../../sql.js";
import { groupBy, pathLiteral } from "../piece.js";
import { badFile, type Reading } from "../reading.js";
import { bytesOf, type Found, inParallel, listFiles, localFile } from "../storage/fetch.js";
import { labelOf, type Place, percentDecoded, within } from "../storage/store.js";
import { parseMetadata } from "./snapshot.js";

export interface VectorDescriptor {
  readonly storageType: string;
  readonly pathOrInlineDv: string;
  readonly offset?: number | null;
  readonly sizeInBytes: number;
  readonly cardinality: number;
}

export interface FileAction {
  readonly path: string;
  readonly size?: number;
  /** As JSON. */
  readonly stats?: string | null;
  readonly partitionValues?: Readonly<Record<string, string | null>> | null;
  readonly deletionVector?: VectorDescriptor | null;
}

interface Action {
  readonly add?: FileAction;
  readonly remove?: FileAction;
  readonly sidecar?: { readonly path: string };
  readonly protocol?: { readonly minReaderVersion: number; readonly readerFeatures?: readonly string[] | null };
  readonly metaData?: {
    readonly schemaString: string;
    readonly format?: { readonly provider: string };
    readonly partitionColumns?: readonly string[] | null;
    readonly configuration?: Readonly<Record<string, string>> | null;
  };
}

export type DeltaState = Required<Pick<Action, "protocol" | "metaData">> & { readonly files: readonly FileAction[] };

/** What is taken from a Parquet checkpoint. The first member of each is never NULL. */
const CHECKPOINT_MEMBERS: Record<string, readonly string[]> = {
  add: ["path", "size", "partitionValues", "deletionVector"],
  sidecar: ["path"],
  protocol: ["minReaderVersion", "readerFeatures"],
  metaData: ["schemaString", "format", "partitionColumns", "configuration"],
};

const COMMIT = /^\d{20}\.json$/;
const CHECKPOINT = /^\d{20}\.checkpoint(?:\.\d{10}\.(\d{10})|\.[\da-f-]{36})?\.(?:parquet|json)$/i;
const versionOf = ({ relative }: Found) => Number(relative.slice(0, 20));
const incomplete = (label: string, what: string) =>
  badFile(`The log of ${label} lacks ${what}.`, "Copy the whole _delta_log folder.");

async function checkpointActions(place: Place, reading: Reading): Promise<Action[]> {
  const { channel, signal } = reading;
  const file = await localFile(place, reading);
  channel.files.add({ ...file, format: "a Delta checkpoint" });
  const from = sql`read_parquet(${pathLiteral(file.path)}, hive_partitioning = false)`;
  const actions: Action[] = [];
  for (const { name: action, type } of await columnsOf(channel, from, signal)) {
    const members = CHECKPOINT_MEMBERS[action]?.filter((member) =>
      type.parts?.fields.some((field) => field.name === member),
    );
    if (!members?.length) continue;
    const packed = join(members.map((member) => sql`${text(member)}: ${name(action, member)}`));
    const query = sql`select to_json({${text(action)}: {${packed}}}) from ${from} where ${name(action, at(members, 0))} is not null`;
    for (const [json] of await channel.rows(query, signal)) actions.push(JSON.parse(String(json)));
  }
  return actions;
}

async function jsonActions(place: Place, reading: Reading): Promise<Action[]> {
  const lines = (await bytesOf(place, reading)).toString().split("\n");
  return lines.filter((line) => line.trim()).map((line) => parseMetadata<Action>(labelOf(place), line));
}

/** The files of each checkpoint that has all its parts, oldest first. */
function completeCheckpoints(log: readonly Found[]): Found[][] {
  const partCount = ({ relative }: Found) => CHECKPOINT.exec(relative)?.[1];
  const files = log.filter(({ relative, bytes }) => CHECKPOINT.test(relative) && bytes > 0);
  const checkpoints = groupBy(files, (file) => (partCount(file) ? `${versionOf(file)} ${partCount(file)}` : file));
  return checkpoints.filter((parts) => parts.length === Number(partCount(at(parts, 0)) ?? 1));
}

/** The newest checkpoint at or before a version, and the commits from there to it. */
function logSegment(label: string, log: readonly Found[], wanted: string | undefined) {
  const commits = log.filter(({ relative }) => COMMIT.test(relative));
  const checkpoints = completeCheckpoints(log);
  const starts = checkpoints.map((parts) => versionOf(at(parts, 0)));
  const latest = Math.max(starts.at(-1) ?? -1, ...commits.slice(-1).map(versionOf));
  if (latest < 0)
    throw badFile(`${label} is not a Delta table: its _delta_log folder holds no commit.`, "Check the path.");
  const version = wanted === undefined ? latest : /^v?\d+$/.test(wanted) ? Number(wanted.replace("v", "")) : Number.NaN;
  const index = starts.findLastIndex((start) => start <= version);
  const start = starts[index] ?? -1;
  const following = commits.filter((commit) => versionOf(commit) > start && versionOf(commit) <= version);
  if (following.length === version - start) return { checkpoint: checkpoints[index] ?? [], commits: following };
  const earliest = commits[0] && versionOf(commits[0]) === 0 ? 0 : (starts[0] ?? -1);
  if (version <= latest && version >= earliest) throw incomplete(label, `commits that version ${version} needs`);
  throw new DiffError("FILE_NOT_FOUND", {
    problem: `${label} has no version ${wanted}.`,
    remedy: `Its log has the versions ${Math.max(0, earliest)} to ${latest}.`,
  });
}

// Writers spell a local file with and without its scheme.
const identityOf = ({ path, deletionVector: vector }: FileAction) =>
  JSON.stringify([
    percentDecoded(path).replace(/^file:(\/\/)?/i, ""),
    ...(vector?.storageType ? [vector.storageType, vector.pathOrInlineDv, vector.offset] : []),
  ]);

/** The table's state at a version, or at its latest. */
export async function replayLog(table: Place, version: string | undefined, reading: Reading): Promise<DeltaState> {
  const label = labelOf(table);
  const folder = within(table, "_delta_log");
  const { checkpoint, commits } = logSegment(label, await listFiles(folder, reading, false), version);
  const files = new Map<string, FileAction>();
  const state: { -readonly [Key in keyof Action]: Action[Key] } = {};
  function apply(actions: readonly Action[]): void {
    for (const { remove } of actions) if (remove) files.delete(identityOf(remove));
    for (const { add, protocol, metaData } of actions) {
      if (add) files.set(identityOf(add), add);
      state.protocol = protocol ?? state.protocol;
      state.metaData = metaData ?? state.metaData;
    }
  }
  const parts: Place[] = [...checkpoint];
  for (const part of parts) {
    const actions = await (part.key.endsWith(".json") ? jsonActions : checkpointActions)(part, reading);
    apply(actions);
    for (const { sidecar } of actions) {
      if (sidecar) parts.push(within(folder, `_sidecars/${percentDecoded(sidecar.path).split("/").at(-1)}`));
    }
  }
  for (const actions of await inParallel(commits, (commit) => jsonActions(commit, reading))) apply(actions);
  const { protocol, metaData } = state;
  if (!protocol || !metaData) throw incomplete(label, protocol ? "a schema" : "a protocol");
  return { protocol, metaData, files: [...files.values()] };
}
