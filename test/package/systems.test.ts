import { readFileSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { localStore } from "../../adapters/files/storage/local.js";
import { locateListed } from "../../adapters/files/storage/locate.js";
import { windowsQuoted } from "../../adapters/shell.js";
import { runCommand } from "../support/command.js";
import { compare } from "../support/compare.js";
import { useFolder } from "../support/folder.js";

// What macOS and Windows do otherwise, as far as any system can show it. platform.ts runs on those systems themselves.
const folder = useFolder();

test("advice on Windows is quoted so that cmd and PowerShell keep it", () => {
  expect(["a,b", "it's", "%", "$,it's", "%d/%m"].map(windowsQuoted)).toEqual([
    '"a,b"',
    '"it\'s"',
    '"%"',
    "'$,it''s'",
    "'%d/%m'",
  ]);
});

test.each(["file:/C:/t/0.parquet", "file:///C:/t/0.parquet", "C:/t/0.parquet"])("a log may list %s", async (path) => {
  expect((await locateListed("C:/t", path, () => localStore)).key).toBe("C:/t/0.parquet");
});

test("git-diff knows an added file by its mode, whatever stands for /dev/null", async () => {
  const path = folder.write("added.csv", "id\n1\n");
  const { stdout } = await runCommand(["git-diff", "--", "added.csv", "nul", ".", ".", path, "0", "100644"]);
  expect(stdout).toMatch(/new file mode 100644.*\(1 added\)/s);
});

test("a source's file is not overwritten under another spelling of its folder", async () => {
  const part = folder.write("data/1.csv", "id\n1\n");
  symlinkSync(folder.path("data"), folder.path("link"));
  for (const source of [folder.path("link"), folder.path("link/*.csv")]) {
    const other = folder.write("other.csv", "id\n2\n");
    await expect(compare(source, other, { out: [part] })).rejects.toThrow("would be overwritten");
    expect(readFileSync(part, "utf8")).toBe("id\n1\n");
  }
});
