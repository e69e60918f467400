import type { ConnectionSettings } from "../contract.js";
import { badSetting, plain, readSettings, readSwitch, type SettingsOf } from "../settings.js";

const OWN = [
  ...["iam", "cluster_id", "workgroup", "region", "is_serverless", "iam_endpoint"],
  ...["iam_profile", "access_key_id", "secret_access_key", "session_token", "db_groups", "autocreate"],
] as const;

/** What an IAM login asks AWS for. It has either a cluster or a workgroup. */
export type Iam = SettingsOf<typeof OWN> & { readonly user?: string; readonly database?: string };

/** NAME.ID.REGION.redshift.amazonaws.com, where the name is the cluster's or the workgroup's. */
const ENDPOINT = /^([^.]+)\.[^.]+\.([a-z\d-]+)\.redshift(-serverless)?\.amazonaws\.com(\.cn)?$/i;

/** Parts Redshift's own settings from PostgreSQL's. */
export function redshiftSettings(given: ConnectionSettings) {
  const isOwn = (key: string) => OWN.some((name) => plain(name) === plain(key));
  const part = (wanted: boolean) => ({
    ...Object.fromEntries(Object.entries(given).filter(([key]) => isOwn(key) === wanted)),
    driver: given.driver,
  });
  const own = readSettings(part(true), OWN);
  const common: ConnectionSettings = { port: 5439, ...part(false) };
  const [, named, region, serverless] = ENDPOINT.exec(String(given.host)) ?? [];
  const isServerless = Boolean(serverless || own.workgroup) || readSwitch("is_serverless", own.is_serverless);
  if (!readSwitch("iam", own.iam)) {
    const stray = Object.keys(own).find((key) => !["iam", "is_serverless", "workgroup"].includes(key));
    if (stray) throw badSetting(`The Redshift setting ${stray} is for an IAM login.`, "Add iam=true, or leave it out.");
    return { common, isServerless };
  }
  const target = isServerless ? "workgroup" : "cluster_id";
  const [user, database] = [given.user, given.database ?? given.dbname].map((value) =>
    value ? String(value) : undefined,
  );
  const iam: Iam = { region, [target]: named, ...own, user, database };
  if (!iam[target]) {
    const problem = "An IAM login to Redshift needs a cluster_id or a workgroup, and the host's name gives neither.";
    throw badSetting(problem, "Add one of them to the connection.");
  }
  // AWS accepts its temporary passwords only over TLS.
  const choosesTls =
    Object.keys(common).some((key) => /^ssl(mode|rootcert)?$/.test(plain(key))) || process.env.PGSSLMODE;
  return { common: choosesTls ? common : { ...common, sslmode: "require" }, isServerless, iam };
}
