import { expect, test } from "vitest";
import { compareChecksums } from "../../../src/diff/hashdiff/checksum.js";

const answer = (...lines: string[]) => lines.map((line) => `${line.replaceAll(" ", "\t")}\n`).join("");
const compared = (...answers: string[]) =>
  Object.fromEntries(compareChecksums(answers).map(({ id, rows, isSettled }) => [isSettled ? "settled" : id, rows]));

test("buckets settle in any order, and one that a side lacks does not", () => {
  expect(compared(answer("0 5 a", "1 6 b", "2 7 c", "3 8 d"), answer("0 5 a", "3 8 d", "2 7 e", "4 9 b"))).toEqual({
    settled: [13, 13],
    1: [6, 0],
    2: [7, 7],
    4: [0, 9],
  });
});

test("every side has to agree, in its count too", () => {
  const usual = answer("0 5 a", "1 6 b", "2 7 c");
  expect(compared(usual, usual, answer("0 5 a", "1 6 f", "2 8 c"))).toEqual({
    settled: [5, 5, 5],
    1: [6, 6, 6],
    2: [7, 7, 8],
  });
});

test("a bucket in which a key repeats does not settle, though the sides agree", () => {
  expect(compared(answer("0 5 a 5", "1 12 b 1", "2 1 c 12"), answer("0 5 a", "1 12 b", "2 1 c"))).toEqual({
    settled: [5, 5],
    1: [12, 12],
    2: [1, 1],
  });
});

test("the rows outside the grid are a bucket like any other", () => {
  expect(compared(answer("\\N 2 a"), answer("\\N 2 a"))).toEqual({ settled: [2, 2] });
  expect(compared(answer("\\N 2 a"), answer())).toEqual({ null: [2, 0] });
});

test("a bucket without a checksum does not settle, wherever it stands", () => {
  const masked = answer("0 5 XXXX", "1 60 b", "2 7 \\N", "3 800 d", "4 9 ");
  expect(compared(masked, masked)).toEqual({ settled: [860, 860], 0: [5, 5], 2: [7, 7], 4: [9, 9] });
});

test("a line that starts like another is not taken for it, and nothing of an earlier answer is seen", () => {
  const long = answer("0 5 a", "1 6 bb", "2 7 c");
  expect(compared(long, long)).toEqual({ settled: [18, 18] });
  expect(compared(long, answer("0 5 a", "1 6 b"))).toEqual({ settled: [5, 5], 1: [6, 6], 2: [7, 0] });
  expect(compared(answer("0 5 a"), long, answer())).toEqual({ 0: [5, 5, 0], 1: [0, 6, 0], 2: [0, 7, 0] });
});
