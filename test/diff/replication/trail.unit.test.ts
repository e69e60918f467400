import { expect, test } from "vitest";
import { aspectsOf, ENOUGH_CLOSE_LOOKS, ENOUGH_LOOKS, Trail, type Version } from "../../../src/diff/live/trail.js";
import { STRICT } from "../../../src/model/values/rule.js";

const column = (rule: "number" | "text") => {
  const type = { kind: rule === "number" ? "integer" : "text", native: "" } as const;
  return { name: rule, rule, types: [type, type], columns: [], loosening: STRICT };
};

/** What becomes of a row of a counter and a note. Look `n` sees the source at 10n and 10n + 9, and the replica in between. */
function outcome(source: (time: number) => Version, replica: (time: number) => Version) {
  const trail = new Trail(aspectsOf([column("number"), column("text")], 1));
  const all: Version[] = [];
  for (let time = 0; time < 10 * ENOUGH_LOOKS; time += 10) {
    all.push(source(time), source(time + 9));
    trail.add(replica(time + 4), all.slice(-2));
  }
  if (trail.isConfirmed) return "confirmed";
  return trail.isWrongAt(ENOUGH_LOOKS) || trail.isAdrift(all, ENOUGH_LOOKS) ? "wrong" : "pending";
}

const row = (count: number, note = "a") => [String(Math.floor(count)), note];
const wandering = (time: number) => row((time * 7919) % 1009);

test.each<[string, (time: number) => Version, (time: number) => Version, string]>([
  ["shows one of the source's versions", (time) => row(time / 7), (time) => row(time / 7), "confirmed"],
  ["changes faster than it can be seen", row, row, "pending"],
  ["wanders faster than it can be seen", wandering, wandering, "pending"],
  [
    "has a flag that flips back",
    (time) => row(time, time % 20 === 4 ? "b" : "a"),
    (time) => row(time, time % 20 === 4 ? "b" : "a"),
    "pending",
  ],
  [
    "is deleted on both",
    (time) => (time < 30 ? row(time) : null),
    (time) => (time < 30 ? row(time) : null),
    "confirmed",
  ],
  ["has a wrong cell beside the busy one", row, (time) => row(time, "b"), "wrong"],
  ["has a counter that is ahead", row, (time) => row(time + 1000), "wrong"],
  ["has a counter that is behind by one look", row, (time) => row(time - 14), "wrong"],
  ["is stuck", wandering, () => row(5000), "wrong"],
  ["is missing", row, () => null, "wrong"],
  ["is left over", () => null, row, "wrong"],
])("a busy row that %s", (_, source, replica, expected) => {
  expect(outcome(source, replica)).toBe(expected);
});

test("a busy cell that is never one of the source's is wrong, but only after enough close looks", () => {
  function isWrong(closeLooks: number, agreesAt?: number) {
    const [trail, looks] = [new Trail(aspectsOf([column("number"), column("text")], 1)), 30];
    const all = Array.from({ length: looks + 1 }, (_, look) => wandering(look));
    for (let look = 0; look < looks; look++)
      trail.add(look === agreesAt ? all[look] : row(-1 - look), all.slice(look, look + 2), look < closeLooks);
    return trail.isAdrift(all, looks);
  }
  expect([isWrong(ENOUGH_CLOSE_LOOKS), isWrong(ENOUGH_CLOSE_LOOKS - 1), isWrong(29, 29)]).toEqual([true, false, false]);
});

test("a frozen row is not confirmed when the source passes through its value, but only if it rests there", () => {
  const all = [1, 9, 2, 7, 3, 8, 4, 6].map((count) => row(count));
  const trail = new Trail(aspectsOf([column("number"), column("text")], 1), true);
  for (let look = 2; look <= all.length; look++) trail.add(row(7), all.slice(0, look));
  trail.rest(row(6));
  expect([trail.isConfirmed, trail.isAdrift(all, all.length - 1)]).toEqual([false, true]);
  trail.rest(row(7));
  expect(trail.isConfirmed).toBe(true);
});
