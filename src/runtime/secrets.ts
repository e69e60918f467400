import { asDiffError, DiffError } from "../../adapters/errors.js";

const SECRET_KEY = /pass(word|phrase|code)?$|pwd|secret|token|private[-_]?key$|key[-_]?content|keyfile[-_]?json/i;

const SECRET_SHAPES = [
  /(?<=[\w+]:\/+[^\s:/@]*:)\S+(?=@)/g, // the password of a URI
  /(?<=(?:^|[\s/])[a-z][\w.-]*:)(?<!:\/\/\S*)[^\s/\\]+(?=@)/gi, // the same with a mistyped scheme or none, which is taken for a path
  /(?<=\b(?:password|passphrase|pwd)=)(?:'(?:[^'\\]|\\.)*'|"[^"]*")/gi,
  /(?<=\b(?:password|passphrase|pwd|secret|token|\w+_token|sig|signature|x-amz-[\w-]+|x-goog-[\w-]+)=)[^\s&"']+/gi,
  /(?<=[?&][\w-]*(?:pass(?:word|phrase|code)|secret(?:[-_]?access[-_]?key)?|private[-_]?key|key[-_]?content|keyfile[-_]?json)=)[^\s&"']+/gi,
];

/** A key that was pasted where its file's path belongs: PEM, JSON or base64, perhaps URL-encoded. */
const KEY_CONTENT = /^-----BEGIN|^(?:\{|%7B)|^[\w+/=%\s]{256,}$/i;

/** Whether a parameter of a connection or an address holds a secret. */
export const isSecret = (key: string, value: string): boolean =>
  SECRET_KEY.test(key) || new Secrets().hide(`${key}=x`).endsWith("*") || (/key/i.test(key) && KEY_CONTENT.test(value));

/** Settings as text, less the secrets of their connections and addresses. */
export const withoutSecrets = (settings: unknown): string =>
  JSON.stringify(settings, function (this: object, key, value) {
    if ("driver" in this && SECRET_KEY.test(key)) return undefined;
    if (typeof value === "bigint") return String(value);
    return typeof value === "string" && /^[\w+]+:\/\//.test(value) ? new Secrets().hide(value) : value;
  });

/** Keeps passwords and tokens out of messages, including those that a driver or a server wrote. */
export class Secrets {
  readonly #known = new Set<string>();

  /** With `masksValues`, an error also loses what it quotes of a file or a query, since its column is not known. */
  constructor(private readonly masksValues = false) {}

  learn(settings: Readonly<Record<string, unknown>>): void {
    for (const [key, value] of Object.entries(settings)) {
      // Hiding a very short one would garble every message and so give it away.
      if (SECRET_KEY.test(key) && typeof value === "string" && value.length >= 4) {
        this.#known.add(value).add(encodeURIComponent(value));
      }
    }
  }

  hide(message: string): string {
    let hidden = message;
    for (const secret of this.#known) hidden = hidden.replaceAll(secret, "***");
    return SECRET_SHAPES.reduce((current, shape) => current.replace(shape, "***"), hidden);
  }

  /** A copy that is safe to print. A driver's error may carry its whole configuration, so only its stack is kept. */
  cleanse(thrown: unknown): DiffError {
    const { code, problem, remedy, cause, stack } = asDiffError(thrown);
    if (this.masksValues && (code === "BAD_FILE" || code === "QUERY_FAILED")) {
      const unquoted = this.hide(problem).replace(/"(?:[^"\\]|\\.)*"|(?<!\w)'(?:[^']|'')*'/g, '"***"');
      return new DiffError(code, { problem: unquoted, remedy: this.hide(remedy) });
    }
    const copy = new DiffError(code, {
      problem: this.hide(problem),
      remedy: this.hide(remedy),
      cause:
        cause instanceof Error
          ? this.hide(cause.stack ?? cause.message)
          : typeof cause === "string"
            ? this.hide(cause)
            : undefined,
    });
    copy.stack = this.hide(stack ?? "");
    return copy;
  }
}
