/** Tests of two texts that need no figure. */
export type TextTest =
  | "null_vs_empty"
  | "became_null"
  | "outer_space"
  | "inner_space"
  | "letter_case"
  | "misread"
  | "replaced"
  | "accents"
  | "leading_zeros"
  | "day_month_swapped";

/** `side` is the source that has lost something, from 0. Amounts of time are in seconds. */
export type CauseTest =
  | { test: TextTest }
  | { test: "float32" }
  | { test: "cut_text"; side: number; length: number }
  | { test: "offset"; of: "numbers" | "floats" | "times"; amounts: string[] }
  | { test: "factor"; ratio: number; last_place: number }
  | { test: "rounded" | "cut"; of: "numbers" | "times"; side: number; unit: string };

/** Tells which changes have a cause. A change that passes several tests has the cause of the lowest `rank`. */
export interface CauseRule {
  rank: number;
  match: CauseTest;
}
