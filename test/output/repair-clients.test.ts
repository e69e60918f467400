import { describe } from "vitest";
import { useDatabase } from "../support/databases.js";
import { useFolder } from "../support/folder.js";
import { isThorough } from "../support/thorough.js";
import { clientOf } from "./repair-clients.js";
import { describeRepair } from "./repair-suite.js";

describe.each(["postgresql", "mysql"] as const)("%s", (engine) => {
  const { uri } = useDatabase(engine);
  describeRepair(clientOf(engine, () => uri));
});

// The client makes the file, since it may be too old to open one of ours.
describe.runIf(isThorough)("duckdb", () => {
  const folder = useFolder();
  describeRepair(clientOf("duckdb", () => `duckdb://${folder.path("shop.duckdb")}`));
});
