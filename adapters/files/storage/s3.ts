import type { Readable } from "node:stream";
import { GetObjectCommand, HeadObjectCommand, paginateListObjectsV2, S3Client } from "@aws-sdk/client-s3";
import { readSettingFile } from "../../settings.js";
import { httpsAgent } from "./agent.js";
import { orAbsent, type Properties, type Store } from "./store.js";

function vendedIn(properties: Properties) {
  const { "s3.access-key-id": accessKeyId, "s3.secret-access-key": secretAccessKey } = properties;
  if (!accessKeyId || !secretAccessKey) return undefined;
  return async () => ({ accessKeyId, secretAccessKey, sessionToken: properties["s3.session-token"] });
}

/** Takes credentials, region, endpoint, authorities and proxy from wherever the AWS command line does. */
export async function s3Store(scheme: string, Bucket: string, properties: Properties): Promise<Store> {
  // The SDK otherwise prints a notice about the Node releases that it will drop.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const { AWS_REGION, AWS_DEFAULT_REGION, AWS_CA_BUNDLE } = process.env;
  const agent = httpsAgent(readSettingFile("AWS_CA_BUNDLE", AWS_CA_BUNDLE || undefined));
  const requestHandler = { connectionTimeout: 15_000, socketTimeout: 120_000, httpsAgent: agent };
  const { config } = new S3Client({});
  const { "s3.endpoint": endpoint, "s3.path-style-access": pathStyle } = properties;
  const region =
    properties["client.region"] ||
    properties["s3.region"] ||
    AWS_REGION ||
    AWS_DEFAULT_REGION ||
    (await config.region().catch(() => "us-east-1"));
  // Credentials that come from a role or a sign-on are fetched by the same way.
  const provider =
    vendedIn(properties) ??
    config.credentialDefaultProvider({
      clientConfig: { requestHandler },
      parentClientConfig: { region },
    });
  const credentials = await provider().catch((error: Error) => error);
  const isAnonymous = credentials instanceof Error;
  const unsigned = {
    credentials: { accessKeyId: "", secretAccessKey: "" },
    signer: { sign: async <T>(request: T) => request },
  };
  const client = new S3Client({
    region,
    ...(endpoint && { endpoint }),
    followRegionRedirects: true,
    // Other makers' servers seldom have a host name for each bucket.
    forcePathStyle: pathStyle
      ? /^true$/i.test(pathStyle)
      : Boolean(endpoint || (await config.serviceConfiguredEndpoint?.())),
    requestHandler,
    responseChecksumValidation: "WHEN_REQUIRED",
    ...(isAnonymous ? unsigned : { credentials: provider }),
  });
  return {
    label: (key) => `${scheme}://${Bucket}/${key}`,
    credentials: isAnonymous
      ? `No AWS credentials were found (${credentials.message}). Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.`
      : "Check the AWS credentials, and that they allow s3:GetObject and s3:ListBucket.",
    async size(Key, abortSignal) {
      return (await orAbsent(client.send(new HeadObjectCommand({ Bucket, Key }), { abortSignal })))?.ContentLength;
    },
    async *list(Prefix, deep, abortSignal) {
      const request = { Bucket, Prefix, Delimiter: deep ? undefined : "/" };
      for await (const { Contents = [] } of paginateListObjectsV2({ client }, request, { abortSignal })) {
        yield* Contents.map(({ Key = "", Size = 0 }) => ({ key: Key, bytes: Size }));
      }
    },
    async read(Key, range, abortSignal) {
      const Range = range && `bytes=${range.start}-${range.end - 1}`;
      const { Body, ContentLength } = await client.send(new GetObjectCommand({ Bucket, Key, Range }), { abortSignal });
      return { chunks: Body as Readable, bytes: ContentLength };
    },
  };
}
