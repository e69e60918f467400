import { networkFailure } from "../batches.js";
import { codeOf, type DiffError, driverError, engineError, reasonOf } from "../errors.js";
import { overLimit } from "./billing.js";
import { LOGIN_REMEDY } from "./client.js";

const ROLES = "The login needs the roles BigQuery Job User on the project and BigQuery Data Viewer on the dataset.";

/** The reasons for which https://cloud.google.com/bigquery/docs/error-messages says to try again, with a new job. */
const TRANSIENT = [
  ...["backendError", "internalError", "jobBackendError", "jobInternalError"],
  ...["rateLimitExceeded", "jobRateLimitExceeded", "tableUnavailable"],
];

const reasonsOf = (error: unknown) =>
  ((error as { errors?: { reason?: string }[] }).errors ?? []).flatMap(({ reason }) => reason ?? []);

export const isTransient = (error: unknown): boolean =>
  reasonsOf(error).some((reason) => TRANSIENT.includes(reason)) || /^(408|429|50[0234])$/.test(codeOf(error));

export function translate(label: string, cause: unknown): DiffError {
  const status = Number(codeOf(cause));
  const reasons = reasonsOf(cause);
  if (reasons.includes("bytesBilledLimitExceeded")) return overLimit(`${label}: ${reasonOf(cause)}`, cause);
  if (status === 401) return driverError("LOGIN_REFUSED", label, cause, LOGIN_REMEDY);
  if (reasons.includes("accessDenied")) return driverError("ACCESS_DENIED", label, cause, ROLES);
  if (reasons.includes("quotaExceeded"))
    return driverError("QUERY_FAILED", label, cause, "Wait for the quota to refill, or use another billing_project.");
  if (/query is too large/i.test(reasonOf(cause))) return engineError("VALUE_TOO_LARGE", label, cause);
  if (isTransient(cause)) return engineError("CONNECTION_LOST", label, cause);
  if (reasons.length > 0 || (status >= 400 && status < 500)) return engineError("QUERY_FAILED", label, cause);
  return networkFailure(label, cause);
}
