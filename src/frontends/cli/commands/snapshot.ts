import { parseSnapshotRequest, SNAPSHOT_OPTIONS } from "../../../../conf/snapshot-options.js";
import type { SavedSnapshot } from "../../../model/snapshot.js";
import { byteCount, counted } from "../../../model/words.js";
import { visible } from "../../../output/report/escape.js";
import { takeSnapshot } from "../../../workflows/snapshot/take.js";
import { type Command, EXIT, SOURCE_NOTE } from "../command.js";
import { CONFIG_OPTIONS } from "../request.js";
import { oneSource } from "./one-source.js";

function snapshotText({ path, source, rows, columns, bytes, key }: SavedSnapshot): string {
  const size = `${counted(rows, "row")} and ${counted(columns.length, "column")}`;
  const keyed = key.length > 0 ? `the key ${key.join(", ")}` : "no key";
  return `${visible(`Saved ${size} of ${source.table} in ${path} (${byteCount(bytes)}), with ${keyed}.`)}\n`;
}

export const snapshotCommand: Command = {
  usage: ["snapshot SOURCE --out FILE.parquet [options]"],
  notes: [SOURCE_NOTE],
  options: { ...SNAPSHOT_OPTIONS, conf: CONFIG_OPTIONS.conf },
  examples: [
    ["snapshot postgresql://app@db/shop orders --out before.parquet", "Before a deploy"],
    ["before.parquet postgresql://app@db/shop orders", "After it, by the key that the snapshot keeps"],
    ['snapshot mysql://app@db/shop "(select id, total from orders)" -k id --out totals.parquet', "A query"],
  ],
  async run(invocation, console) {
    const request = parseSnapshotRequest(oneSource("snapshot", invocation));
    const saved = await takeSnapshot(request, console.hooks(request.options));
    await console.answer(saved, request.options, snapshotText);
    for (const { detail } of saved.gaps) console.warn(detail);
    return EXIT.same;
  },
};
