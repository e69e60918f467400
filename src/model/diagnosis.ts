/**
 * - `slow`: answers are right, but rows with such values are fetched, since their checksums cannot match.
 * - `skipped`: the engine has no such type or value, or no literal for it.
 * - `failed`: a comparison of such values could be wrong, or would stop.
 */
export type Status = "ok" | "slow" | "skipped" | "failed";

export interface Check {
  name: string;
  /** The engine's name for the type that was tried. */
  type: string | null;
  status: Status;
  detail: string | null;
}

/** It holds no secret, host, login, name or value of the user's, so that it can be shared. */
export interface Diagnosis {
  format: "datadiff.doctor";
  version: 1;
  tool_version: string;
  engine: string;
  tested: string;
  server_version: string | null;
  checks: Check[];
}
