import { describe } from "vitest";
import { isThorough } from "../support/thorough.js";
import { describeTrino } from "./trino-suite.js";

// Its download and its start take too much of CI's time.
describe.runIf(isThorough)("a real server", () => {
  describeTrino("trino", {}, [
    [
      "timestamp '2024-01-02 03:04:05.123456789000'",
      "timestamp '2024-01-02 03:04:05.123456789001'",
      "timestamp_ns '2024-01-02 03:04:05.123456789'",
    ],
    ["time '01:02:03 +05:00'", "time '01:02:03 +06:00'", "'01:02:03+05:00'"],
  ]);
});
