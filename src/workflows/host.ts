import type { DatabaseSettings } from "../../conf/uri.js";
import type { Link } from "../runtime/link.js";

/** With the port. Nothing for a database in a file. */
export function hostOf(settings: DatabaseSettings, link: Link | undefined): string | undefined {
  const host = ["host", "account", "server_hostname"].map((key) => settings[key]?.toString()).find(Boolean);
  return link?.connection.server?.host ?? (host && settings.port ? `${host}:${settings.port}` : host);
}
