import { driverError } from "../errors.js";
import { callService, jsonIn } from "../http.js";
import { requireInstalled } from "../optional.js";
import { badSetting, readSwitch } from "../settings.js";
import type { Iam } from "./settings.js";

export interface Login {
  readonly user: string;
  readonly password: string;
}

/** A temporary password opens sessions for 15 minutes. */
const REUSE_MS = 600_000;

const NO_CREDENTIALS = "Set iam_profile or AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.";
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

const element = (xml: string, tag: string) =>
  new RegExp(`<${tag}>([^<]*)<`).exec(xml)?.[1]?.replace(/&(\w+);/g, (entity, name) => ENTITIES[name] ?? entity);

function requestFor({ workgroup, cluster_id = "", user, database, db_groups, autocreate }: Iam) {
  if (workgroup) {
    const headers = {
      "content-type": "application/x-amz-json-1.1",
      "x-amz-target": "RedshiftServerless.GetCredentials",
    };
    const body = JSON.stringify({ workgroupName: workgroup, dbName: database });
    return { service: "redshift-serverless", action: "GetCredentials", headers, body };
  }
  // With no user, AWS derives one from the IAM identity.
  const action = user ? "GetClusterCredentials" : "GetClusterCredentialsWithIAM";
  const form = new URLSearchParams({ Action: action, Version: "2012-12-01", ClusterIdentifier: cluster_id });
  if (database) form.set("DbName", database);
  if (user) {
    form.set("DbUser", user);
    form.set("AutoCreate", String(readSwitch("autocreate", autocreate)));
    for (const [index, group] of (db_groups?.match(/[^\s,"[\]]+/g) ?? []).entries())
      form.set(`DbGroups.DbGroup.${index + 1}`, group);
  }
  return {
    service: "redshift",
    action,
    headers: { "content-type": "application/x-www-form-urlencoded" },
    body: `${form}`,
  };
}

/** The S3 client, which datadiff has anyway, finds credentials as the AWS command line does, and signs for any service. */
async function awsConfig({ region, iam_profile: profile, access_key_id, secret_access_key, session_token }: Iam) {
  if (Boolean(access_key_id) !== Boolean(secret_access_key))
    throw badSetting("access_key_id and secret_access_key go together.", "Give both, or neither.");
  requireInstalled("An IAM login to Redshift", "@aws-sdk/client-s3");
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const { S3Client } = await import("@aws-sdk/client-s3");
  const credentials =
    access_key_id && secret_access_key
      ? { accessKeyId: access_key_id, secretAccessKey: secret_access_key, sessionToken: session_token }
      : undefined;
  return new S3Client({ region, profile, credentials }).config;
}

async function fetchLogin(iam: Iam, label: string): Promise<Login> {
  const config = await awsConfig(iam);
  const region = await config.region().catch(() => {
    throw badSetting("An IAM login to Redshift needs a region.", "Add region to the connection, or set AWS_REGION.");
  });
  const { service, action, headers, body } = requestFor(iam);
  const url = new URL(
    iam.iam_endpoint ?? `https://${service}.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`,
  );
  const { protocol, hostname, host, pathname: path } = url;
  const request = { method: "POST", protocol, hostname, path, headers: { ...headers, host }, body };
  const signed = await (await config.signer())
    .sign(request, { signingService: service, signingRegion: region })
    .catch((error) => Promise.reject(driverError("LOGIN_REFUSED", label, error, NO_CREDENTIALS)));
  const answer = await callService(label, url, { headers: signed.headers, body });
  const json = jsonIn(answer.body);
  const user = json.dbUser ?? element(answer.body, "DbUser");
  const password = json.dbPassword ?? element(answer.body, "DbPassword");
  if (user && password) return { user, password };
  const reason =
    json.message ?? json.Message ?? element(answer.body, "Message") ?? `AWS answered with status ${answer.status}`;
  const remedy = `Check the cluster or workgroup and the region, and that the AWS identity may call ${service}:${action}.`;
  // After its first line, the refusal of a signature quotes the request, with the session's token.
  throw driverError(answer.status >= 500 ? "CONNECT_FAILED" : "LOGIN_REFUSED", label, reason.split("\n")[0], remedy);
}

/** Gives a database user and a temporary password, which it renews in a long run. */
export function iamLogins(iam: Iam): () => Promise<Login> {
  const label = `redshift ${iam.workgroup ?? iam.cluster_id}`;
  let latest: { login: Login; expiry: number } | undefined;
  return async () => {
    if (!latest || Date.now() > latest.expiry)
      latest = { login: await fetchLogin(iam, label), expiry: Date.now() + REUSE_MS };
    return latest.login;
  };
}
