import { createHash, randomBytes } from "node:crypto";
import type { Interceptor } from "../postgresql/guard.js";

// Redshift's own way to check a password that is stored as SHA-256, as in Amazon's JDBC and Python drivers.

const DIGEST_REQUEST = 13;
const SHA_256 = 0;
const NOTHING = Buffer.alloc(0);

const sha256 = (...parts: Buffer[]) => createHash("sha256").update(Buffer.concat(parts)).digest();

function word(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

const withLength = (bytes: Buffer) => [word(bytes.length), bytes];
const fieldAt = (bytes: Buffer, start: number) => bytes.subarray(start + 4, start + 4 + bytes.readInt32BE(start));

/** The request holds the algorithm, the salt and the server's nonce. */
function answer(request: Buffer, password: string | undefined): Buffer {
  if (!password) throw new Error("The server asks for a password, and none was given.");
  if (request.readInt32BE(0) !== SHA_256) throw new Error("The server asks for a password digest other than SHA-256.");
  const salt = fieldAt(request, 4);
  const ownNonce = Buffer.from(randomBytes(6).toString("hex"));
  const digest = sha256(sha256(Buffer.from(password), salt), fieldAt(request, 8 + salt.length), ownNonce);
  const body = Buffer.concat([...withLength(digest), ...withLength(ownNonce)]);
  return Buffer.concat([Buffer.from("d"), word(body.length + 4), body]);
}

/** Answers the server's first message if it asks for a digest, which the driver does not know. */
export function answeringDigest(password: () => Promise<string | undefined>): Interceptor {
  let held: Buffer | undefined = NOTHING;
  return (chunk, stream) => {
    if (!held) return chunk;
    const arrived = Buffer.concat([held, chunk]);
    const isAuthentication = arrived.toString("latin1", 0, 1) === "R";
    const end = arrived.length < 9 ? Infinity : 1 + arrived.readInt32BE(1);
    held = isAuthentication && arrived.length < end ? arrived : undefined;
    if (held) return NOTHING;
    if (!isAuthentication || arrived.readInt32BE(5) !== DIGEST_REQUEST) return arrived;
    password()
      .then((secret) => stream.write(answer(arrived.subarray(9, end), secret)))
      .catch((error) => stream.destroy(error));
    return arrived.subarray(end);
  };
}
