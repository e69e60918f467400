import { both, type Cancelled, type Cancelling } from "./cancelling.js";
import { cancelByPosition } from "./positions.js";
import { cancelRecords } from "./records.js";
import { cancelFiles } from "./whole-files.js";

/** Finds rows that two file sources have in common, by the cheapest proof that their storage allows. */
export async function cancelStored(cancelling: Cancelling): Promise<Cancelled | undefined> {
  const [left, right] = both(cancelling.tables, ({ files }) => (files.length === 1 ? files[0] : undefined));
  if (left && right && left.rules === right.rules) {
    if (left.records && right.records) {
      const [ours, theirs] = await Promise.all([left.records(cancelling.signal), right.records(cancelling.signal)]);
      if (ours && theirs) return cancelRecords(cancelling, [ours, theirs]);
    }
    if (left.chunks && right.chunks) return cancelByPosition(cancelling, [left.chunks, right.chunks]);
  }
  return cancelFiles(cancelling);
}
