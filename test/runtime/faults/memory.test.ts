import { expect, test } from "vitest";
import { diff } from "../../../src/index.js";
import { copyTo } from "../../adapters/files/writers.js";
import { useFolder } from "../../support/folder.js";

const folder = useFolder();

test("a grouping keeps within a --memory-limit that each of its sources would nearly fill", async () => {
  const file = (odd: number) =>
    copyTo(
      folder.path(`${odd}.parquet`),
      `select range as id, repeat(md5(if(range = ${odd}, -1, range)::text), 8) as v from range(100000)`,
      "row_group_size 20000",
    );
  const sources = await Promise.all([-1, -2, -3, 7].map(file));
  const { rows } = await diff({ sources, key: ["id"], algorithm: "joindiff", memoryLimit: "128MB" });
  expect(rows).toMatchObject({ changed: 1, unchanged: 99_999 });
});
