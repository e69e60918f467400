import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { CreateBucketCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { BlobServiceClient } from "@azure/storage-blob";
import { freePort, LOOPBACK, startDaemon } from "../servers/daemon.js";

export type Settings = Record<string, string>;

export interface Started {
  readonly env: Settings;
  readonly wrongLogin: Settings;
  put(key: string, content: Buffer): unknown;
  stop(): unknown;
}

export let minio: S3Client;

export async function startMinio(folder: string): Promise<Started> {
  const address = `${LOOPBACK}:${await freePort()}`;
  const credentials = { accessKeyId: "tester", secretAccessKey: "tester-secret" };
  const { stop } = await startDaemon(
    String(process.env.DATADIFF_TEST_MINIO),
    ["server", join(folder, "minio"), "--address", address],
    {
      env: {
        ...process.env,
        HOME: folder,
        MINIO_ROOT_USER: "tester",
        MINIO_ROOT_PASSWORD: "tester-secret",
        MINIO_BROWSER: "off",
      },
      ready: async () => (await fetch(`http://${address}/minio/health/cluster`)).ok,
    },
  );
  minio = new S3Client({ endpoint: `http://${address}`, region: "us-east-1", forcePathStyle: true, credentials });
  await minio.send(new CreateBucketCommand({ Bucket: "data" }));
  return {
    // By name, which the SDK would otherwise put the bucket in front of.
    env: {
      AWS_ENDPOINT_URL: `http://${address.replace(LOOPBACK, "localhost")}`,
      AWS_ACCESS_KEY_ID: "tester",
      AWS_SECRET_ACCESS_KEY: "tester-secret",
    },
    wrongLogin: { AWS_SECRET_ACCESS_KEY: "wrong" },
    put: (Key, Body) => minio.send(new PutObjectCommand({ Bucket: "data", Key, Body })),
    stop,
  };
}

export async function startAzurite(folder: string): Promise<Started> {
  const port = await freePort();
  const login = (key: string) =>
    `DefaultEndpointsProtocol=http;AccountName=tester;AccountKey=${btoa(key)};BlobEndpoint=http://${LOOPBACK}:${port}/tester`;
  const flags = [
    "--blobHost",
    LOOPBACK,
    "--blobPort",
    String(port),
    "--inMemoryPersistence",
    "--disableTelemetry",
    "--silent",
  ];
  const { stop } = await startDaemon(process.execPath, [String(process.env.DATADIFF_TEST_AZURITE), ...flags], {
    cwd: folder,
    env: { ...process.env, AZURITE_ACCOUNTS: `tester:${btoa("right")}` },
    ready: () => fetch(`http://${LOOPBACK}:${port}`),
  });
  const container = BlobServiceClient.fromConnectionString(login("right")).getContainerClient("data");
  await container.create();
  return {
    env: { AZURE_STORAGE_CONNECTION_STRING: login("right") },
    wrongLogin: { AZURE_STORAGE_CONNECTION_STRING: login("wrong") },
    put: (key, content) => container.getBlockBlobClient(key).uploadData(content),
    stop,
  };
}

/** Answers as Cloud Storage's JSON API does, with two objects on a page. Below /vended it demands a token. */
export async function startGcsFront(): Promise<Started> {
  const objects = new Map<string, Buffer>();
  const about = (name: string) => ({ name, size: String(objects.get(name)?.length) });
  const server = createServer((request, response) => {
    const { pathname, searchParams: query } = new URL(String(request.url), "http://front");
    const reply = (status: number, body: object) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    const fail = (code: number) => reply(code, { error: { code, message: "No." } });
    if (pathname.startsWith("/closed")) return fail(403);
    if (pathname.startsWith("/vended") && request.headers.authorization !== "Bearer vended-token") return fail(401);
    const [found, key] = /\/b\/data\/o(?:\/(.+))?$/.exec(decodeURIComponent(pathname)) ?? [];
    if (!found) return fail(404);
    if (key === undefined) {
      const prefix = query.get("prefix") ?? "";
      const names = [...objects.keys()].filter(
        (name) => name.startsWith(prefix) && !(query.has("delimiter") && name.includes("/", prefix.length)),
      );
      const end = Number(query.get("pageToken")) + 2;
      return reply(200, {
        items: names.slice(end - 2, end).map(about),
        nextPageToken: end < names.length ? String(end) : undefined,
      });
    }
    const content = objects.get(key);
    if (!content) return fail(404);
    const [start = 0, last = content.length] = request.headers.range?.match(/\d+/g)?.map(Number) ?? [];
    return query.get("alt") === "media" ? response.end(content.subarray(start, last + 1)) : reply(200, about(key));
  });
  const port = await freePort();
  await once(server.listen(port, LOOPBACK), "listening");
  return {
    env: { STORAGE_EMULATOR_HOST: `http://${LOOPBACK}:${port}` },
    wrongLogin: { STORAGE_EMULATOR_HOST: `http://${LOOPBACK}:${port}/closed` },
    put: (key, content) => objects.set(key, content),
    stop: () => server.close().closeAllConnections(),
  };
}
