import { connectionIn } from "../../../conf/arguments.js";
import { splitList } from "../../../conf/option.js";
import type { Settings } from "../../../conf/request.js";
import type { Config } from "../../../conf/toml.js";
import { maskSql } from "../../model/mask.js";
import { isSecret, Secrets } from "../../runtime/secrets.js";
import { connectionOf } from "./draft.js";
import { entriesOf } from "./form.js";
import { type Draft, type DraftSource, NOT_KEPT, type Values } from "./protocol.js";

/** A URI's password, and the value of each of its parameters, whose name is then the first group. */
export const SECRET_PLACES = /(?<=^[\w+:-]+:\/\/[^:?]*:)[^/?]+(?=@)|(?<=[?&]([\w.-]+)=)[^&]+/g;

function withoutSecrets(text: string): string {
  const hidden = new Secrets().hide(text);
  return hidden === text ? text : hidden.replaceAll("***", NOT_KEPT);
}

function isWhole(source: DraftSource, config: Config): boolean {
  try {
    // A password of digits whose @ is yet to come looks like a port.
    return (
      connectionOf({ ...source, address: source.address.replaceAll(NOT_KEPT, "x") }, 1, config) &&
      !/\/\/[^@/]*:\d+$/.test(source.address)
    );
  } catch {
    return false;
  }
}

function storedAddress(source: DraftSource, config: Config): string {
  const { kind, address } = source;
  if (config.databaseNames.includes(address)) return address;
  const isConnection = kind !== "file" || connectionIn(address, () => undefined) !== undefined;
  // In a connection that is malformed or half typed, the password cannot be found.
  if (isConnection ? !isWhole(source, config) : /^\w+:\/\/[^@/]*:[^@/]*$/.test(address)) return "";
  // The query of a web address may hold a key under any name.
  const marked = (value: string, key = "password") =>
    isSecret(key, value) || /^https?:/i.test(address) ? NOT_KEPT : value;
  return withoutSecrets(address.replace(SECRET_PLACES, marked));
}

/** The form as it may be stored: with no password, and no literal in SQL that names a masked column. */
export function redacted({ sources, options }: Draft, config: Config): Draft {
  const { mask, tables = {} } = config.options(undefined);
  const masks = [options.mask, mask, ...Object.values(tables as Record<string, Settings>).map((own) => own.mask)];
  const masked = masks.flatMap((one) => (typeof one === "string" ? splitList(one) : entriesOf(one ?? [])));
  const storedSql = (code: string) => withoutSecrets(maskSql(code, masked, NOT_KEPT));
  const stored = (values: Values): Values =>
    Object.fromEntries(
      Object.entries(values).map(([name, value]) => {
        if (typeof value !== "string") return [name, value];
        return [name, name === "where" || name === "expr" ? storedSql(value) : withoutSecrets(value)];
      }),
    );
  return {
    sources: sources.map((source) => ({
      kind: source.kind,
      address: storedAddress(source, config),
      table: storedSql(source.table),
      options: stored(source.options),
    })),
    options: stored(options),
  };
}
