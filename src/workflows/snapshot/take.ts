import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { sqlName, withSqlNames } from "../../../adapters/column-names.js";
import { at } from "../../../adapters/errors.js";
import { SNAPSHOT_FORMAT, SNAPSHOT_VERSION, type SnapshotNote } from "../../../adapters/files/parquet/snapshot.js";
import type { Column } from "../../../adapters/kinds.js";
import { join, type Sql, sql, text } from "../../../adapters/sql.js";
import type { SnapshotRequest } from "../../../conf/snapshot-options.js";
import { numbered } from "../../diff/fetch.js";
import { linesOf } from "../../diff/judge/load.js";
import { makePlan, type Plan } from "../../diff/plan/plan.js";
import { selfCheck } from "../../diff/self-check/self-check.js";
import { ledgerMismatch } from "../../model/ledger.js";
import type { SavedSnapshot } from "../../model/snapshot.js";
import { isoSeconds } from "../../model/words.js";
import { checkTargets, targetsOf } from "../../output/report/deliver.js";
import { type Hooks, type Runtime, withRuntime } from "../../runtime/runtime.js";
import { writeWhole } from "../../runtime/write.js";
import { headerWarnings } from "../../source/header-advice.js";
import { openSides } from "../../source/open.js";
import { assertUnchanged, rowsOf, type Side, textOf } from "../../source/side.js";
import { skippedAlone } from "../../source/skipped-lines.js";
import { isSchemaless } from "../../source/typed.js";
import { chooseStorage } from "./storage.js";

/** A column less what tells only its own engine how to read it. */
function portable({ name, nullable, type }: Column, side: Side): Column {
  const {
    spelled: _spelled,
    irregular: _irregular,
    inUtf8: _inUtf8,
    inView: _inView,
    fetchOnly: _fetchOnly,
    ...traits
  } = type;
  const system = side.table.file?.format ?? side.engine;
  const declared = isSchemaless(side) ? undefined : (type.declared ?? { system, native: type.native });
  return { name, nullable, type: { ...traits, declared } };
}

/** The columns' texts, read by one statement and so at one moment. Each line's `fields` start with a constant. */
async function fetchRows(
  runtime: Runtime,
  plan: Plan,
  columns: readonly Column[],
): Promise<{ lines: Sql; count: number }> {
  const side = at(plan.sides, 0);
  await selfCheck(
    side.link,
    columns.map(({ type }) => type),
    false,
  );
  const cells = columns.map((column) => textOf(side.dialect, sqlName(column), column.type));
  const query = sql`select ${numbered([sql`'1'`, ...cells])} ${rowsOf(side)}`;
  const spool = await side.link.read((reader) => reader.spool(query));
  assertUnchanged([side]);
  const witness = side.filters.length === 0 ? await side.countStored(runtime.signal) : undefined;
  if (witness !== undefined && witness !== spool.rows) throw ledgerMismatch(side.title, witness, spool.rows);
  if (spool.rows === 0) return { lines: sql`(select null::varchar[] as fields where false)`, count: 0 };
  return { lines: await linesOf(plan, [{ layout: "rows", side: 0, padded: true, spool }]), count: spool.rows };
}

async function save(runtime: Runtime, { source, options, path }: SnapshotRequest): Promise<SavedSnapshot> {
  const plan = makePlan(await openSides(runtime, [source], options), options);
  const side = at(plan.sides, 0);
  const columns = plan.chosen.flatMap((pairing) => pairing.columns[0] ?? []);
  const filters = [options.where, source.options.where].filter((filter) => filter !== undefined);
  const where = filters.length > 1 ? filters.map((filter) => `(${filter})`).join(" and ") : filters[0];
  const note = {
    version: SNAPSHOT_VERSION,
    taken_at: isoSeconds(),
    source: { engine: side.engine, table: side.title, where: where ? runtime.secrets.hide(where) : null },
    key: plan.key.map(({ name }) => name),
    columns: columns.map((column) => portable(column, side)),
    gaps: [...(side.table.gaps ?? []), ...skippedAlone(side)],
  } satisfies SnapshotNote;

  const { lines, count } = await fetchRows(runtime, plan, columns);
  const { scratch } = runtime;
  await scratch.useAllCores();
  const cells = columns.map(({ type }, index) => ({ type, cell: sql`fields[${index + 2}]` }));
  const stored = await chooseStorage(scratch.run, lines, cells);
  const names = withSqlNames(note.columns).map(sqlName);
  const values = stored.map(({ value }, index) => sql`${value} as ${at(names, index)}`);
  // In key order, a later comparison can read a range of keys without the rest.
  const places = note.key.map((key) => sql`${columns.findIndex(({ name }) => name === key) + 1}`);
  const draft = scratch.path("parquet");
  const [[written] = []] = await scratch.run(sql`copy (
    select ${join(values)} from ${lines} source ${places.length > 0 ? sql`order by ${join(places)}` : sql``}
  ) to ${text(draft)} (format parquet, kv_metadata {${text(SNAPSHOT_FORMAT)}: encode(${text(JSON.stringify(note))})})`);
  if (Number(written) !== count) throw ledgerMismatch(`What was fetched from ${side.title}`, count, Number(written));
  await writeWhole(path, createReadStream(draft));

  const isKeyless = note.key.length === 0 && !options.noKey;
  return {
    format: SNAPSHOT_FORMAT,
    version: SNAPSHOT_VERSION,
    path,
    taken_at: note.taken_at,
    source: note.source,
    rows: count,
    bytes: (await stat(draft)).size,
    key: note.key,
    columns: columns.map(({ name, type }, index) => ({ name, type: type.native, stored_as: at(stored, index).native })),
    gaps: note.gaps.map((gap) => ({ ...gap, source: side.name })),
    warnings: [
      ...plan.warnings,
      ...headerWarnings([side]),
      ...(isKeyless ? [`${side.title} declares no key, so the snapshot has none. Give -k to keep one.`] : []),
    ],
  };
}

/** Saves a source as a Parquet file that reads back with its key, types and exact values. */
export async function takeSnapshot(request: SnapshotRequest, hooks: Hooks): Promise<SavedSnapshot> {
  await checkTargets(targetsOf({ ...request.options, out: [request.path] }), [request.source]);
  return withRuntime(request.options, hooks, (runtime) => save(runtime, request));
}
