import { open } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { parquetMetadata, parquetSchema, type SchemaElement } from "hyparquet";
import { diskFull, isDiskFull } from "../../errors.js";
import { sum } from "../piece.js";
import { changedWhileRead, type Host, type LocalFile } from "../reading.js";
import { bytesOf, footerOf, inParallel } from "../storage/fetch.js";
import { type ByteRange, labelOf, type Place } from "../storage/store.js";

/** Leaving out fewer bytes saves less than another request costs. */
const FEWEST_SKIPPED_BYTES = 2 ** 16;
const MOST_REQUESTED_BYTES = 2 ** 22;

/** A scratch file of a remote file's size. It has the footer, and holes where columns are yet to be fetched. */
export interface HollowFile extends LocalFile {
  /** Fills in the columns of these names, ignoring case, and all that belongs to no column. */
  fill(columns: readonly string[], host: Host): Promise<void>;
}

interface Segment extends ByteRange {
  /** In lower case. */
  readonly column?: string;
}

/** Whether `exactCopies` may copy a file for such a column, which it does before any hole is filled. */
const mayBeCopied = ({ type, precision = 0, logical_type: logical }: SchemaElement) =>
  type === "INT96" || precision > 38 || (logical?.type === "TIME" && logical.unit === "NANOS");

/** The column chunks in file order; nothing for a file whose columns are read under other names, or when it is opened. */
function chunksOf(footer: Buffer): Segment[] | undefined {
  const { schema, row_groups } = parquetMetadata(new Uint8Array(footer).buffer, { geoparquet: false });
  const names = parquetSchema({ schema }).children.map(({ element }) => element.name.toLowerCase());
  if (names.includes("") || new Set(names).size < names.length) return undefined;
  if (schema.some(mayBeCopied)) return undefined;
  const chunks = row_groups.flatMap(({ columns }) => columns.flatMap(({ meta_data }) => meta_data ?? []));
  return chunks
    .map(({ dictionary_page_offset: dictionary, data_page_offset: data, total_compressed_size, path_in_schema }) => {
      const start = Number(dictionary && dictionary < data ? dictionary : data);
      return { start, end: start + Number(total_compressed_size), column: path_in_schema[0]?.toLowerCase() };
    })
    .sort((one, other) => one.start - other.start);
}

/** All bytes up to `end`, cut at the chunks that are large enough to leave out. Nothing if chunks overlap. */
function segmentsOf(chunks: readonly Segment[], end: number): Segment[] | undefined {
  const segments: Segment[] = [];
  let done = 0;
  for (const chunk of [...chunks, { start: end, end }]) {
    if (chunk.start < done || chunk.end < chunk.start) return undefined;
    const isLarge = chunk.end - chunk.start >= FEWEST_SKIPPED_BYTES;
    segments.push({ start: done, end: chunk.start }, isLarge ? chunk : { start: chunk.start, end: chunk.end });
    done = chunk.end;
  }
  return segments;
}

/** Neighbours share a request, as long as that stays small enough to hold. */
function requestsFor(segments: readonly Segment[]): ByteRange[] {
  const runs: { start: number; end: number }[] = [];
  for (const { start, end } of segments) {
    const last = runs.at(-1);
    if (last?.end === start) last.end = end;
    else runs.push({ start, end });
  }
  return runs.flatMap(({ start, end }) =>
    Array.from({ length: Math.ceil((end - start) / MOST_REQUESTED_BYTES) }, (_, index) => ({
      start: start + index * MOST_REQUESTED_BYTES,
      end: Math.min(end, start + (index + 1) * MOST_REQUESTED_BYTES),
    })),
  );
}

async function writeAt(path: string, position: number, bytes: Buffer, flags: string): Promise<void> {
  const file = await open(path, flags, 0o600);
  await pipeline([bytes], file.createWriteStream({ start: position })).catch((error) => {
    throw isDiskFull(error) ? diskFull(error) : error;
  });
}

/** Nothing where the file has to be downloaded whole. */
export async function hollowFile(place: Place, opener: Host): Promise<HollowFile | undefined> {
  const footer = await footerOf(place, opener);
  // DuckDB says what is wrong with a footer, once it has the file.
  const chunks = footer && (await (async () => chunksOf(footer.bytes))().catch(() => undefined));
  let holes = footer && chunks && segmentsOf(chunks, footer.start);
  if (!footer || !holes) return undefined;
  const [label, path] = [labelOf(place), opener.context.scratchPath("parquet")];
  await writeAt(path, footer.start, footer.bytes, "w");
  await writeAt(path, 0, Buffer.from("PAR1"), "r+");

  const fill: HollowFile["fill"] = async (columns, host) => {
    const wanted = new Set([undefined, ...columns.map((column) => column.toLowerCase())]);
    const requests = requestsFor((holes ?? []).filter(({ column }) => wanted.has(column)));
    if (requests.length === 0) return;
    const total = sum(requests.map(({ start, end }) => end - start));
    let done = 0;
    await inParallel(requests, async (range) => {
      const bytes = await bytesOf(place, host, range);
      if (bytes.length !== range.end - range.start) throw changedWhileRead(label, false);
      await writeAt(path, range.start, bytes, "r+");
      done += bytes.length;
      host.context.onProgress({ task: `Downloading ${label}`, unit: "bytes", done, total });
    });
    // Parts of two versions of the file must not pass for one.
    const again = await bytesOf(place, host, { start: footer.start, end: footer.start + footer.bytes.length });
    if (!again.equals(footer.bytes)) throw changedWhileRead(label, false);
    holes = holes?.filter(({ column }) => !wanted.has(column));
  };
  return { label, path, fill };
}
