import { doubling } from "./dialect.js";

// Reads the SQL that catalogs give back: CREATE statements and expressions.

export interface Token {
  /** A `name` was quoted, and a `word` was not. A `group` is in brackets, and its value is the opening one. */
  readonly kind: "word" | "name" | "text" | "number" | "mark" | "group";
  /** Without quotes and escapes. */
  readonly value: string;
  readonly items: readonly Token[];
  readonly followsSpace: boolean;
}

export interface Lexicon {
  /** A backslash escapes in text, and what is in a comment that starts with `!` is code. */
  readonly hasBackslashes?: boolean;
  /** `[a]` is a name, and `#` and `@` are letters. */
  readonly hasBracketedNames?: boolean;
}

const ESCAPES: Record<string, string> = { 0: "\0", b: "\b", n: "\n", r: "\r", t: "\t", Z: "\x1a" };

const patternOf = ({ hasBackslashes, hasBracketedNames }: Lexicon) =>
  new RegExp(
    [
      String.raw`(?<space>\s+|${hasBackslashes ? String.raw`/\*M?!\d*|\*/` : String.raw`--.*|/\*[^]*?(?:\*/|$)`})`,
      `(?<text>'(?:${hasBackslashes ? String.raw`[^'\\]|\\[^]` : "[^']"}|'')*')`,
      `(?<name>"(?:[^"]|"")*"|\`(?:[^\`]|\`\`)*\`${hasBracketedNames ? String.raw`|\[(?:[^\]]|\]\])*\]` : ""})`,
      String.raw`(?<number>(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?!\w))`,
      String.raw`(?<word>[\w${hasBracketedNames ? "#@" : ""}$\u0080-\uffff]+)`,
      "(?<mark>::|->>?|[<>=!~|&@#^?]+|[^])",
    ].join("|"),
    "gi",
  );

function unquoted(kind: string, source: string, { hasBackslashes }: Lexicon): string {
  if (kind !== "text" && kind !== "name") return source;
  const [quote = "", inner] = [source[0], source.slice(1, -1)];
  if (kind === "text" && hasBackslashes)
    return inner.replace(/''|\\(.)/gs, (_, escaped = "'") => ESCAPES[escaped] ?? escaped);
  const closing = quote === "[" ? "]" : quote;
  return inner.replaceAll(closing + closing, closing);
}

export function tokenize(code: string, lexicon: Lexicon = {}): Token[] {
  const outer: Token[][] = [];
  let tokens: Token[] = [];
  let followsSpace = false;
  for (const { 0: source, groups = {} } of code.matchAll(patternOf(lexicon))) {
    const kind = Object.keys(groups).find((group) => groups[group] !== undefined) as Token["kind"] | "space";
    if (source === "(" || source === "[") {
      const items: Token[] = [];
      tokens.push({ kind: "group", value: source, items, followsSpace });
      outer.push(tokens);
      tokens = items;
    } else if (source === ")" || source === "]") tokens = outer.pop() ?? tokens;
    else if (kind !== "space") tokens.push({ kind, value: unquoted(kind, source, lexicon), items: [], followsSpace });
    followsSpace = kind === "space";
  }
  return outer[0] ?? tokens;
}

export const quotedName = doubling('"');
export const quotedText = doubling("'");

/** Tokens as SQL with standard quoting. */
export const spell = (tokens: readonly Token[]): string =>
  tokens
    .map(({ kind, value, items, followsSpace }, index) => {
      const space = followsSpace && index > 0 ? " " : "";
      if (kind === "group") return `${space}${value}${spell(items)}${value === "(" ? ")" : "]"}`;
      return space + (kind === "text" ? quotedText(value) : kind === "name" ? quotedName(value) : value);
    })
    .join("");

/** A keyword or an operator in lower case, and nothing for any other token. */
export const codeOf = (token: Token | undefined): string =>
  token?.kind === "word" || token?.kind === "mark" ? token.value.toLowerCase() : "";

/** Where these keywords first follow each other, or -1. */
export function indexOfWords(tokens: readonly Token[], phrase: string): number {
  const words = phrase.split(" ");
  return tokens.findIndex((_, start) => words.every((word, offset) => codeOf(tokens[start + offset]) === word));
}

export const hasWords = (tokens: readonly Token[], phrase: string): boolean => indexOfWords(tokens, phrase) >= 0;

/** What follows these keywords, if they are there. */
export function after(tokens: readonly Token[], phrase: string): Token[] | undefined {
  const start = indexOfWords(tokens, phrase);
  return start < 0 ? undefined : tokens.slice(start + phrase.split(" ").length);
}

export function splitAt(tokens: readonly Token[], separator = ","): Token[][] {
  const pieces: Token[][] = [[]];
  for (const token of tokens) {
    if (codeOf(token) === separator) pieces.push([]);
    else pieces.at(-1)?.push(token);
  }
  return tokens.length > 0 ? pieces : [];
}

/** The entries of the first list in brackets. */
export const firstList = (tokens: readonly Token[]): Token[][] =>
  splitAt(tokens.find(({ kind }) => kind === "group")?.items ?? []);

export const namesIn = (list: readonly (readonly Token[])[]): string[] => list.map(([first]) => first?.value ?? "");

/** What is in the brackets after each use of a keyword. */
export const bracketsAfter = (tokens: readonly Token[], keyword: string): (readonly Token[])[] =>
  tokens.flatMap(({ kind, items }, index) =>
    kind === "group" && codeOf(tokens[index - 1]) === keyword ? [items] : [],
  );

/** A foreign key's action on `delete` or `update`, from the clause that declares it. */
export function actionIn(clause: readonly Token[], event: string): string {
  const [first = "no", second = "action"] = (after(clause, `on ${event}`) ?? []).map(codeOf);
  return first === "no" || first === "set" ? `${first} ${second}` : first;
}
