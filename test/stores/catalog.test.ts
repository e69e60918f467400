import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { inspect } from "node:util";
import { GetObjectCommand } from "@aws-sdk/client-s3";
import { AssumeRoleCommand, STSClient } from "@aws-sdk/client-sts";
import { BlobServiceClient, ContainerSASPermissions } from "@azure/storage-blob";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { diffMany } from "../../src/index.js";
import { avroBytes, avroRecord, copyTo } from "../adapters/files/writers.js";
import { freePort, LOOPBACK, startDaemon } from "../servers/daemon.js";
import { execute } from "../servers/programs.js";
import { compare, marks } from "../support/compare.js";
import { useFolder } from "../support/folder.js";
import { type Catalog, CLIENT, startCatalog } from "../support/iceberg-catalog.js";
import { minio, type Started, startAzurite, startGcsFront, startMinio } from "./servers.js";

const folder = useFolder();
const LOGIN = { "s3.access-key-id": "tester", "s3.secret-access-key": "tester-secret", "s3.region": "us-east-1" };
/** What orders.py does after its tag. */
const PLANTED = ["+9007199254740993", "-1", "~2"];
const CURRENT = "id,status,amount\n2,placed,2.51\n3,sent,3.50\n4,sent,4.50\n9007199254740993,new,0.01\n";

async function pyiceberg(properties: object, ...args: string[]): Promise<string> {
  const words = [`${import.meta.dirname}/orders.py`, JSON.stringify(properties), ...args];
  return (await execute(String(process.env.DATADIFF_TEST_PYICEBERG), words)).stdout.trim();
}

const versions = (database: string, more = {}) =>
  compare({ database, table: "sales.orders@before" }, { database, table: "sales.orders" }, { key: ["id"], ...more });

let catalog: Catalog;
beforeAll(async () => {
  catalog = await startCatalog();
});
afterEach(() => vi.unstubAllEnvs());
afterAll(() => catalog.stop());

describe("a table that pyiceberg wrote to MinIO", () => {
  let store: Started;
  let metadata: string;
  let endpoint: string;

  /** Temporary credentials from MinIO's own token service, which read only below a prefix. */
  async function vend(prefix: string) {
    const credentials = { accessKeyId: "tester", secretAccessKey: "tester-secret" };
    const Statement = [{ Effect: "Allow", Action: ["s3:GetObject"], Resource: [`arn:aws:s3:::data/${prefix}*`] }];
    const { Credentials: given } = await new STSClient({ endpoint, region: "us-east-1", credentials }).send(
      new AssumeRoleCommand({
        RoleArn: "arn:aws:iam::000000000000:role/reader",
        RoleSessionName: "catalog",
        Policy: JSON.stringify({ Version: "2012-10-17", Statement }),
      }),
    );
    return {
      "s3.access-key-id": given?.AccessKeyId,
      "s3.secret-access-key": given?.SecretAccessKey,
      "s3.session-token": given?.SessionToken,
    };
  }

  const serve = (more: () => Promise<{ config?: object; "storage-credentials"?: object[] }>) =>
    catalog.tables.set("sales/orders", {
      metadata,
      async more(isDelegated) {
        const { config, ...rest } = isDelegated ? await more() : { config: {} };
        return { config: { "s3.endpoint": endpoint, "s3.region": "us-east-1", ...config }, ...rest };
      },
    });

  beforeAll(async () => {
    store = await startMinio(folder.root);
    endpoint = String(store.env.AWS_ENDPOINT_URL);
    const own = { type: "sql", uri: "sqlite:///:memory:", warehouse: "s3://data/lake", "s3.endpoint": endpoint };
    const Key = (await pyiceberg({ ...own, ...LOGIN })).replace("s3://data/", "");
    metadata = String(
      await (await minio.send(new GetObjectCommand({ Bucket: "data", Key }))).Body?.transformToString(),
    );
  });
  afterAll(() => store?.stop());

  test("is read with vended credentials alone, as pyiceberg's own client reads it", async () => {
    serve(async () => ({ config: await vend("lake/") }));
    const credential = `${CLIENT.user}:${CLIENT.password}`;
    const theirs = await pyiceberg({ type: "rest", uri: catalog.address, warehouse: "main", credential }, "read");
    expect(theirs).toBe("[2, 3, 4, 9007199254740993]");
    const source = { database: catalog.uri, table: "sales.orders" };
    expect((await compare(source, folder.write("now.csv", CURRENT), { key: ["id"] })).result).toBe("same");

    const notes: string[] = [];
    const result = await versions(catalog.uri, { onLog: (_: string, note: string) => notes.push(note) });
    expect(marks(result)).toEqual(PLANTED);
    expect(notes).toContain("1 row cancelled, as identical files.");
  });

  test("the credentials with the longest prefix win over shorter ones, the table's and the user's", async () => {
    for (const [name, value] of Object.entries({ ...store.env, ...store.wrongLogin })) vi.stubEnv(name, value);
    const { location } = JSON.parse(metadata);
    const below = async (prefix: string) => ({ prefix, config: await vend(prefix.replace("s3://data/", "")) });
    serve(async () => ({
      config: await vend("other/"),
      "storage-credentials": [
        await below(`${location}/data`),
        { prefix: "s3", config: await vend("other/") },
        await below(`${location}/metadata`),
      ],
    }));
    expect(marks(await versions(catalog.uri))).toEqual(PLANTED);
  });

  test("credentials that stop working part of the way are renewed once", async () => {
    let loads = 0;
    const start = JSON.parse(metadata).location.replace("s3://data/", "");
    serve(async () => ({ config: await vend(loads++ === 0 ? `${start}/metadata` : start) }));
    const source = { database: catalog.uri, table: "sales.orders" };
    expect((await compare(source, folder.write("now.csv", CURRENT), { key: ["id"] })).result).toBe("same");
    expect(loads).toBe(2);
  });

  test("credentials that are refused say so, and are not shown", async () => {
    const config = await vend("other/");
    serve(async () => ({ config }));
    const error = await versions(catalog.uri).catch((thrown) => thrown);
    expect(error.code).toBe("ACCESS_DENIED");
    for (const secret of Object.values(config).slice(1)) expect(inspect(error)).not.toContain(secret);

    for (const [name, value] of Object.entries(store.env)) vi.stubEnv(name, value);
    expect(marks(await versions(`${catalog.uri}&vended_credentials=false`))).toEqual(PLANTED);
  });
});

test("SeaweedFS's catalog, to which pyiceberg wrote", async () => {
  const weed = String(process.env.DATADIFF_TEST_SEAWEEDFS);
  const ports: Record<string, number> = {};
  for (const server of ["master", "volume", "filer", "s3", "admin"])
    for (const port of ["port", "port.grpc"]) ports[`${server}.${port}`] = await freePort();
  ports["s3.port.iceberg"] = await freePort();
  const [address, endpoint] = ["s3.port.iceberg", "s3.port"].map((name) => `${LOOPBACK}:${ports[name]}`);
  const env = { AWS_ACCESS_KEY_ID: "tester", AWS_SECRET_ACCESS_KEY: "tester-secret", HOME: folder.root };
  const flags = [`-dir=${folder.root}`, `-ip=${LOOPBACK}`, `-ip.bind=${LOOPBACK}`, "-admin.ui=false", "-webdav=false"];
  const { stop } = await startDaemon(
    weed,
    ["mini", ...flags, ...Object.entries(ports).map(([name, port]) => `-${name}=${port}`)],
    { env, cwd: folder.root, ready: () => fetch(`http://${address}/v1/config`) },
  );
  try {
    const master = `${LOOPBACK}:${ports["master.port"]}.${ports["master.port.grpc"]}`;
    const input = "s3tables.bucket -create -name lake -account 000000000000\n";
    expect(spawnSync(weed, ["shell", "-master", master], { env, input, encoding: "utf8" }).stdout).toContain("ARN");
    await pyiceberg({
      type: "rest",
      uri: `http://${address}`,
      prefix: "lake",
      "s3.endpoint": `http://${endpoint}`,
      ...LOGIN,
    });

    for (const [name, value] of Object.entries({ ...env, AWS_ENDPOINT_URL: `http://${endpoint}` }))
      vi.stubEnv(name, value);
    const database = `iceberg://${address}?ssl=false&prefix=lake`;
    expect(marks(await versions(database))).toEqual(PLANTED);
    folder.write("export/orders.csv", CURRENT);
    const { tables } = await diffMany({
      sources: [{ database, table: "sales.*" }, folder.path("export")],
      key: ["id"],
    });
    expect(tables.map(({ name, result }) => [name, result])).toEqual([["orders", "same"]]);
    await expect(compare({ database, table: "sales.order" }, folder.path("export/orders.csv"))).rejects.toMatchObject({
      code: "UNKNOWN_TABLE",
    });
  } finally {
    await stop();
    // It keeps sockets there, whatever it is told.
    const isIts = (name: string) => Object.values(ports).some((port) => name.endsWith(`-${port}.sock`));
    for (const name of readdirSync("/tmp")) if (name.startsWith("seaweedfs-") && isIts(name)) rmSync(`/tmp/${name}`);
  }
});

describe("other clouds' vended credentials", () => {
  /** Serves a table of one row, with the first of these properties and then the next. */
  async function read(store: Started, location: string, ...configs: object[]) {
    const file = { file_path: "string", file_format: "string", partition: avroRecord({}, "partition") };
    const data_file = { file_path: `${location}/t/0.parquet`, file_format: "PARQUET", partition: {} };
    const entries = avroRecord({ status: "int", data_file: avroRecord(file, "file") });
    await copyTo(folder.path("0.parquet"), "select 1 as id", "format parquet, field_ids {id: 1}");
    await store.put("t/0.parquet", readFileSync(folder.path("0.parquet")));
    await store.put("t/0.avro", await avroBytes(entries, [{ status: 1, data_file }]));
    const metadata = JSON.stringify({
      "format-version": 1,
      location,
      schema: { fields: [{ id: 1, name: "id", type: "int" }] },
      "partition-spec": [],
      "current-snapshot-id": 1,
      snapshots: [{ "snapshot-id": 1, manifests: [`${location}/t/0.avro`] }],
    });
    catalog.tables.set("a/t", { metadata, more: () => ({ config: configs.shift() }) });
    const other = folder.write("ids.csv", "id\n1\n2\n");
    const result = await compare({ database: catalog.uri, table: "a.t" }, other, { key: ["id"] }).finally(store.stop);
    return [marks(result), configs.length];
  }

  test("a shared access signature, on Azurite", async () => {
    const store = await startAzurite(folder.root);
    const service = BlobServiceClient.fromConnectionString(String(store.env.AZURE_STORAGE_CONNECTION_STRING));
    async function validFor(milliseconds: number) {
      const terms = { permissions: ContainerSASPermissions.parse("r"), expiresOn: new Date(Date.now() + milliseconds) };
      return {
        "adls.sas-token.tester.dfs.core.windows.net": (
          await service.getContainerClient("data").generateSasUrl(terms)
        ).split("?")[1],
        "adls.connection-string.tester.dfs.core.windows.net": service.url,
      };
    }
    const location = "abfss://data@tester.dfs.core.windows.net";
    expect(await read(store, location, await validFor(-3.6e6), await validFor(3.6e6))).toEqual([["+2"], 0]);
  });

  test("a token, on the front for Cloud Storage", async () => {
    const store = await startGcsFront();
    const withToken = (token: string) => ({
      "gcs.service.host": `${store.env.STORAGE_EMULATOR_HOST}/vended`,
      "gcs.oauth2.token": token,
    });
    expect(await read(store, "gs://data", withToken("expired"), withToken("vended-token"))).toEqual([["+2"], 0]);
  });
});
