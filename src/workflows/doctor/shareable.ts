import type { ConnectionSettings } from "../../../adapters/contract.js";
import { type DiffError, reasonOf } from "../../../adapters/errors.js";
import { escapeRegExp } from "../../../adapters/regexp.js";
import { listAdapters } from "../../../adapters/registry.js";
import type { Sql } from "../../../adapters/sql.js";

// A server's text may name any host, login or table, also ones that we were never told. So nothing is searched for and
// removed: only what is known to be harmless is kept.

const ERROR_WORDS = `a access account address ambiguous an and any are argument arguments at authentication be been binder
  by can cannot cast catalog certificate character closed collation column compilation connect connection conversion convert
  could data database denied did division does double driver encoding error exceeded exist expected expired expression failed
  file finish for found from function given has host identifier implemented in incorrect input installed invalid is large
  limit literal load login long lost many match matches memory missing must name near needs no not number numeric of on open
  operator or out overflow package parser password permission privileges query range recognized refused reset role schema
  server setting signature signed ssl statement string support supported syntax table text the this time timed timeout tls to
  token too truncated type types unable unexpected unknown unrecognized unsupported user value verify warehouse was with zero`;

const QUOTED = /"[^"]*"|(?<!\w)'[^']*'|`[^`]*`|\[[^\]]*\]/;
const PIECES = new RegExp(`${QUOTED.source}|[^\\s(),]+`, "g");
const LEFT_OUT = "…";
const LONGEST = 160;

const wordsIn = (text: string) => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];

/** Such as 42883, ORA-00904 or ECONNREFUSED, from the fields that drivers keep for it. */
function driverCodes(cause: unknown): string[] {
  const { code, number } = (cause ?? {}) as { code?: unknown; number?: unknown };
  return [code, number].map(String).filter((id) => /^[A-Z\d][A-Z\d_-]{0,47}$/.test(id));
}

/** Retells errors in words that say nothing of the user's server. */
export class Redactor {
  readonly #harmless = new Set(wordsIn(ERROR_WORDS));
  readonly #private: ReadonlySet<string>;

  constructor({ driver: _, ...settings }: ConnectionSettings) {
    this.#private = new Set(wordsIn(Object.values(settings).join(" ")));
  }

  /** The functions and types in a query of ours may be named. */
  allow(query: Sql): void {
    for (const part of query.parts)
      for (const word of "code" in part ? wordsIn(part.code) : []) if (/^[a-z]\w/.test(word)) this.#harmless.add(word);
  }

  reason({ code, problem, cause }: DiffError): string {
    const kept = reasonOf(problem).replace(PIECES, (piece) => (this.#isHarmless(piece) ? piece : LEFT_OUT));
    const short = kept.replace(/…(?:[\s,]*…)+/g, LEFT_OUT).slice(0, LONGEST);
    return `${[code, ...driverCodes(cause)].join(" ")}: ${short}`;
  }

  #isHarmless(piece: string): boolean {
    const word = piece.toLowerCase().replace(/^["'`[]|["'`\]]?[.:;!]?$/g, "");
    return this.#harmless.has(word) && !this.#private.has(word);
  }
}

/** The products and the version number in a server's banner, which may also name its host or its builder. */
export function shareableVersion(banner: string): string | null {
  const titles = listAdapters().map(({ title }) => escapeRegExp(title));
  const products = banner.match(new RegExp(`\\b(${titles.join("|")})\\b( \\d+(\\.\\d+)*)?`, "g")) ?? [];
  const [number] = /(?<=^v?|\sv|- )\d+(\.\d+)*/.exec(banner) ?? [];
  const named = [...new Set(products)].join(", ");
  return [named, number].filter(Boolean).join(" ") || null;
}
