import { createHash } from "node:crypto";
import type { Row } from "../../../adapters/contract.js";
import { type Frame, HASH_DIGITS } from "../plan/row-text.js";

// The row text and its checksums in TypeScript, which every engine has to match.

/** With `bySha256`, the first half of a SHA-256 stands in for it. */
export const referenceMd5 = (text: string, bySha256 = false): string =>
  createHash(bySha256 ? "sha256" : "md5")
    .update(text)
    .digest("hex")
    .slice(0, 32);

export function referenceRowText(row: Row, frames: readonly Frame[]): string {
  const fields = row.map((value, index) => {
    if (frames[index] === "counted") return value === null ? "-1," : `${Buffer.byteLength(value)},${value}`;
    return value !== null && frames[index] === "digest" ? referenceMd5(value) : (value ?? "");
  });
  return fields.join(",");
}

export const referenceHash = (text: string, bySha256?: boolean): bigint =>
  BigInt(`0x${referenceMd5(text, bySha256).slice(0, HASH_DIGITS)}`);

/** The checksum of a bucket whose rows are hashed one by one. */
export const referenceSum = (texts: readonly string[], bySha256?: boolean): bigint =>
  texts.reduce((sum, text) => sum + referenceHash(text, bySha256), 0n);

/** The checksum of a bucket whose rows are joined in key order and hashed once. */
export const referenceConcat = (texts: readonly string[], bySha256?: boolean): bigint =>
  referenceHash(texts.join(";"), bySha256);
