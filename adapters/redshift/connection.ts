import { Client } from "pg";
import { patientTimeoutMs } from "../cancel.js";
import type { Connect, Session } from "../contract.js";
import { at } from "../errors.js";
import { connectTo, type Flavour, query } from "../postgresql/connection.js";
import { guarded } from "../postgresql/guard.js";
import { spoolBatches } from "../spool.js";
import { sql } from "../sql.js";
import { describe, listTables } from "./catalog.js";
import { redshift } from "./dialect.js";
import { answeringDigest } from "./digest.js";
import { iamLogins, type Login } from "./iam.js";
import { keepingCase } from "./letter-case.js";
import { describeWithPolicies, probingSettings, USUAL_SETTINGS } from "./policies.js";
import { redshiftSettings } from "./settings.js";

const REDSHIFT: Flavour = {
  engine: "redshift",
  setUp: `set timezone to 'UTC';
    set datestyle to 'ISO, YMD';
    set describe_field_name_in_uppercase to off;
    set query_group to 'datadiff'`,
  quoting: redshift,
  describe,
  listTables,
  // Reading an external or shared table writes to the catalog, which a read-only transaction refuses. It is rolled back.
  beginReading: "begin",
  query: (client, text) => keepingCase(client, text, () => query(client, text)),
  // COPY cannot send to a client here.
  spool(client, text, path) {
    async function* batches() {
      await query(client, `declare datadiff cursor for ${text}`);
      // The most that a cluster of one node allows.
      const fetch = async () => (await query(client, "fetch forward 1000 from datadiff")).rows;
      for (let rows = await fetch(); rows.length > 0; rows = await fetch()) yield rows;
      await query(client, "close datadiff");
    }
    return keepingCase(client, text, () => spoolBatches(batches(), path));
  },
  async adapt(server, ask) {
    const [usual] = at(await ask(sql`select current_setting('enable_case_sensitive_super_attribute')`), 0);
    const probing = probingSettings(String(usual));
    const session = async (): Promise<Session> => ({
      ...server.begin(USUAL_SETTINGS).session,
      describe: (relation, signal) => describeWithPolicies(server, probing, relation, signal),
    });
    // It bills for scans of external tables, and by the second when it is serverless.
    return { dialect: redshift, billsByScan: true, session };
  },
};

const clientFor =
  (iamLogin: (() => Promise<Login>) | undefined): Flavour["newClient"] =>
  async (given) => {
    const config = { ...given, ...(await iamLogin?.()) };
    const client = new Client(config);
    const { password } = config;
    // A function finds the password in ~/.pgpass.
    const find = password as (login: object) => Promise<string | undefined>;
    const { host, port, database, user } = client;
    const lookUp = async () => (typeof password === "function" ? find({ host, port, database, user }) : password);
    return guarded(client, answeringDigest(lookUp));
  };

export const connect: Connect = (settings, context) => {
  const { common, isServerless, iam } = redshiftSettings(settings);
  const flavour = { ...REDSHIFT, newClient: clientFor(iam && iamLogins(iam)) };
  return connectTo(flavour, common, context, isServerless ? patientTimeoutMs(context) : context.connectTimeoutMs);
};
