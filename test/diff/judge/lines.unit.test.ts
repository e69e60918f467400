import { expect, test } from "vitest";
import { surveyLines } from "../../../src/diff/judge/lines.js";
import { useFolder } from "../../support/folder.js";

const folder = useFolder();

test.each([
  ["NULLs alone", "a\t\\N\n\\N\t\\N\n", false],
  ["a text that looks like NULL", "\\N\t\\\\N\n", true],
  ["a tab", "a\\tb\n", true],
  ["a tab across two blocks", `${"a".repeat(2 ** 20 - 1)}\\t\n`, true],
])("a spool's escapes are noticed: %s", async (_, content, expected) => {
  const spool = { path: folder.write("spool", content), format: "text", rows: 1, bytes: content.length } as const;
  expect((await surveyLines(spool)).mayHaveEscapes).toBe(expected);
});
