import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { COMMAND, startNode } from "../../support/command.js";
import { useFolder } from "../../support/folder.js";

const folder = useFolder();

test("a code cache that V8 rejects changes no result, and is replaced", async () => {
  const [built, dist] = [dirname(COMMAND), folder.path("dist")];
  cpSync(built, dist, { recursive: true, filter: (path) => !path.includes(".cache", built.length) });
  for (const name of ["node_modules", "package.json"]) symlinkSync(join(built, "..", name), folder.path(name));
  // Only a short run saves its cache, and a busy machine would make this one long.
  const clock = folder.write("clock.cjs", "process.uptime = () => 0;");
  const files = [folder.write("a.csv", "id,v\n1,a\n2,b\n"), folder.write("b.csv", "id,v\n1,a\n2,c\n")];
  async function compare() {
    const { status, stdout } = await startNode([
      "-r",
      clock,
      join(dist, "datadiff.js"),
      ...files,
      "--key",
      "id",
      "--json",
    ]).finished;
    return [status, JSON.parse(stdout).rows];
  }

  const first = await compare();
  expect(first).toMatchObject([2, { changed: 1, unchanged: 1 }]);
  const caches = readdirSync(dist).flatMap((name) => (name.endsWith(".cache") ? join(dist, name) : []));
  expect(caches).not.toEqual([]);
  for (const path of caches) writeFileSync(path, "spoilt");
  expect(await compare()).toEqual(first);
  expect(caches.filter((path) => readFileSync(path, "latin1") === "spoilt")).toEqual([]);
});
