import { asyncBufferFromFile, parquetMetadataAsync } from "hyparquet";
import { ByteWriter, ParquetWriter, schemaFromColumnData } from "hyparquet-writer";
import { join, sql } from "../../../adapters/sql.js";
import { headline } from "../../model/headline.js";
import { gapsOf } from "../../model/ledger.js";
import type { Line } from "./change-table.js";
import { changesOf, FAILURE_HEADER, type Part } from "./changes.js";
import type { Batches } from "./listing.js";
import type { BinaryReport } from "./report.js";
import { linesOf } from "./saved/lines.js";

/** The key in the footer that holds the verdict. */
const VERDICT = "datadiff";
const GROUP_CHARACTERS = 8_000_000;

async function* linesIn(parts: AsyncIterable<Part>): AsyncGenerator<Line[]> {
  for await (const part of parts) {
    if ("lines" in part) {
      yield [...part.lines];
      continue;
    }
    const cells = join(part.sheet.cells.map((cell) => sql`(${cell})::varchar`));
    const chunks = part.differences.streamed(sql`select to_json({cells: [${cells}]}) ${part.sheet.from}`);
    for await (const lines of linesOf(chunks)) yield lines.map((line) => JSON.parse(line).cells as Line);
  }
}

/** A file of text columns, written a row group at a time. */
async function* parquetOf(header: readonly string[], batches: Batches<Line>, verdict: object) {
  const columnsOf = (lines: readonly Line[]) =>
    header.map((name, index) => ({ name, type: "STRING" as const, data: lines.map((line) => line[index]) }));
  const bytes = new ByteWriter();
  const file = new ParquetWriter({
    writer: bytes,
    schema: schemaFromColumnData({ columnData: columnsOf([]) }),
    statistics: false,
    kvMetadata: [{ key: VERDICT, value: JSON.stringify({ format: "datadiff.changes", version: 1, ...verdict }) }],
  });
  let [group, characters]: [Line[], number] = [[], 0];
  async function flush(isLast: boolean): Promise<Uint8Array> {
    if (group.length > 0) await file.write({ columnData: columnsOf(group), rowGroupSize: group.length });
    if (isLast) await file.finish();
    const written = new Uint8Array(bytes.getBuffer());
    [group, characters, bytes.index] = [[], 0, 0];
    return written;
  }
  for await (const batch of batches) {
    for (const line of batch) {
      group.push(line);
      for (const cell of line) characters += (cell?.length ?? 0) + 1;
    }
    if (characters >= GROUP_CHARACTERS) yield await flush(false);
  }
  yield await flush(true);
}

/** The lines of the CSV report, with exact values. */
export const parquetReport: BinaryReport = {
  draw(findings) {
    const { result } = findings;
    const { header, parts } = changesOf(findings);
    return parquetOf(header, linesIn(parts), {
      result: result.result,
      headline: headline(result),
      gaps: gapsOf(result),
    });
  },
  drawFailure: ({ code, message }) => parquetOf(FAILURE_HEADER, [[["error", code, message]]], { result: "error" }),
  async openingOf(path) {
    const { key_value_metadata } = await parquetMetadataAsync(await asyncBufferFromFile(path));
    return key_value_metadata?.find(({ key }) => key === VERDICT)?.value ?? "";
  },
};
