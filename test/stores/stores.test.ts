import { PutBucketPolicyCommand } from "@aws-sdk/client-s3";
import pLimit from "p-limit";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { show } from "../../src/index.js";
import { read, rowsOf } from "../adapters/files/read.js";
import { parquetBytes } from "../adapters/files/writers.js";
import { compare, marks } from "../support/compare.js";
import { useFolder } from "../support/folder.js";
import { minio, type Settings, type Started, startAzurite, startGcsFront, startMinio } from "./servers.js";

const folder = useFolder();

const useSettings = (settings: Settings) => {
  for (const [name, value] of Object.entries(settings)) vi.stubEnv(name, value);
};

describe.each([
  { root: "s3://data", start: startMinio },
  { root: "az://data", start: startAzurite },
  { root: "gs://data", start: startGcsFront },
])("$root", ({ root, start }) => {
  let store: Started;
  const put = (key: string, content: string | Buffer) => store.put(key, Buffer.from(content));
  beforeAll(async () => {
    store = await start(folder.root);
    await put("a b+é.csv", "id,v\n1,x\n2,y\n");
  });
  beforeEach(() => useSettings(store.env));
  afterEach(() => vi.unstubAllEnvs());
  afterAll(() => store?.stop());

  test("a file against a local one", async () => {
    expect(
      marks(await compare(`${root}/a b+é.csv`, folder.write("a.csv", "id,v\n1,x\n2,z\n"), { key: ["id"] })),
    ).toEqual(["~2"]);
  });

  test("a folder in partitions, and a pattern", async () => {
    for (const id of [1, 2, 3]) await put(`parts/p=${id}/0.csv`, `id\n${id}\n`);
    await put("parts/_SUCCESS", "");
    await put("parts-old/0.csv", "id\n9\n");
    expect(await rowsOf(`${root}/parts`)).toEqual([
      ["1", "1"],
      ["2", "2"],
      ["3", "3"],
    ]);
    expect(await rowsOf(`${root}/parts/p=[13]/*.csv`)).toHaveLength(2);
  });

  test("two versions of a Delta table", async () => {
    const schemaString = JSON.stringify({ type: "struct", fields: [{ name: "id", type: "long" }] });
    for (const version of [0, 1]) {
      await put(`lake/${version}.parquet`, await parquetBytes(folder.path("row.parquet"), `select ${version} as id`));
      const actions = [
        { protocol: { minReaderVersion: 1 } },
        { metaData: { schemaString } },
        { add: { path: `${version}.parquet` } },
      ];
      await put(
        `lake/_delta_log/${String(version).padStart(20, "0")}.json`,
        actions.map((action) => JSON.stringify(action)).join("\n"),
      );
    }
    expect(marks(await compare(`${root}/lake@0`, `${root}/lake/`, { key: ["id"] }))).toEqual(["+1"]);
    await put("lake/p=1/2.parquet", await parquetBytes(folder.path("row.parquet"), "select 2 as id"));
    for (const part of ["p=1", "*.parquet"])
      await expect(compare(`${root}/lake`, `${root}/lake/${part}`)).rejects.toThrow("of the lake table");
  });

  test("the schema and count of Parquet files need no download", async () => {
    const bytes = await parquetBytes(folder.path("big.parquet"), "select md5(range::text) as s from range(9000)");
    for (const part of [1, 2]) await put(`big/p=${part}/0.parquet`, bytes);
    const units: string[] = [];
    const shown = await show({
      source: `${root}/big`,
      schema: true,
      count: true,
      onProgress: ({ unit }) => units.push(unit),
    });
    expect(shown).toMatchObject({
      rows: 18_000,
      columns: [{ name: "s" }, { name: "p" }],
      file: { bytes: 2 * bytes.length },
    });
    expect(units).not.toContain("bytes");
  });

  test("what is missing or refused says so", async () => {
    for (const path of [`${root}/none.csv`, `${root}-none/a.csv`]) {
      await expect(read(path)).rejects.toMatchObject({
        code: "FILE_NOT_FOUND",
        message: expect.stringContaining("404"),
      });
    }
    useSettings(store.wrongLogin);
    await expect(read(`${root}/a b+é.csv`)).rejects.toMatchObject({
      code: "ACCESS_DENIED",
      problem: expect.stringContaining("403"),
    });
  });

  if (root.startsWith("s3")) {
    test("a listing of more than one page", async () => {
      await pLimit(16).map(Array.from({ length: 1000 }).keys(), (index) => put(`many/_${index}`, ""));
      await put("many/last.csv", "id\n1\n");
      expect(await rowsOf(`${root}/many/`)).toEqual([["1"]]);
    });

    test("a public file, with no credentials", async () => {
      useSettings({ AWS_ACCESS_KEY_ID: "", AWS_SECRET_ACCESS_KEY: "" });
      await expect(read(`${root}/a b+é.csv`)).rejects.toThrow("No AWS credentials");
      const Statement = [{ Effect: "Allow", Principal: "*", Action: "s3:GetObject", Resource: "arn:aws:s3:::data/*" }];
      await minio.send(
        new PutBucketPolicyCommand({ Bucket: "data", Policy: JSON.stringify({ Version: "2012-10-17", Statement }) }),
      );
      expect(await rowsOf(`${root}/a b+é.csv`)).toHaveLength(2);
    });
  }

  if (root.startsWith("az")) {
    test("an abfss address", async () => {
      expect(await rowsOf("abfss://data@tester.dfs.core.windows.net/a b+é.csv")).toHaveLength(2);
    });
  }
});
