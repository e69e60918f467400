import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";

/** A path that `resolve` reads as the system does. That drops `link/..` as text, where the system follows the link. */
export function pastLinks(path: string): string {
  const [, upward, rest = ""] = /^(.*[/\\]\.\.)([/\\].*)?$/s.exec(path) ?? [];
  if (upward === undefined || !existsSync(upward)) return path;
  const real = realpathSync.native(upward);
  return real === resolve(upward) ? path : real + rest;
}
