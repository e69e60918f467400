import { at } from "../../../adapters/errors.js";
import { codeOf, hasWords, spell, splitAt, type Token, tokenize } from "../../../adapters/tokens.js";

/** An expression without its spelling. `value` is a leaf's content, or a function's or an operator's name. */
export interface Expression {
  readonly kind: "column" | "text" | "number" | "word" | "call" | "operator" | "terms";
  readonly value: string;
  readonly parts: readonly Expression[];
}

/** The name that a column has on every side, or nothing if there is no such column. */
export type ColumnNamer = (written: string) => string | undefined;

const node = (kind: Expression["kind"], value: string, ...parts: Expression[]): Expression => ({ kind, value, parts });

/** Equal for two expressions only if they mean the same to one engine. */
export const meaningOf = (expression: Expression): string => JSON.stringify(expression);

export const columnsIn = ({ kind, value, parts }: Expression): string[] =>
  kind === "column" ? [value] : [...new Set(parts.flatMap(columnsIn))];

/** The conditions that an expression joins with AND. */
export const conditionsOf = (expression: Expression): readonly Expression[] =>
  expression.kind === "operator" && expression.value === "and" ? expression.parts : [expression];

const SYNONYMS = new Map([
  ...["now", "localtimestamp", "transaction_timestamp", "get_current_timestamp"].map(
    (word) => [word, "current_timestamp"] as const,
  ),
  ...["gen_random_uuid", "uuid_generate_v4", "uuidv4"].map((word) => [word, "uuid"] as const),
  ...Object.entries({ curdate: "current_date", today: "current_date", curtime: "current_time", ifnull: "coalesce" }),
  ...Object.entries({ lcase: "lower", ucase: "upper", "!=": "<>", "==": "=", "~~": "like" }),
]);
const CLOCKS = new Map([
  ["datetime", "current_timestamp"],
  ["date", "current_date"],
  ["time", "current_time"],
]);
const KEYWORDS = /^(and|or|not|is|in|like|between|case|when|then|else|end|null|true|false|current_\w+)$/;
const TYPE_WORDS = /^(varying|precision|with|without|time|zone|\.)$/;
const TEXT_TYPE = /^(text|varchar|character varying|bpchar)(\[\])?$/;
const NUMBER_TYPE = /^((small|big)?int(eger)?|numeric|decimal|real|double precision)\b/;

const wordOf = (token: Token | undefined) => SYNONYMS.get(codeOf(token)) ?? codeOf(token);
const byMeaning = (parts: readonly Expression[]) =>
  [...new Map(parts.map((part) => [meaningOf(part), part]))].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, one]) => one);

function junction(operator: string, parts: readonly Expression[]): Expression {
  const flat = parts.flatMap((part) => (part.kind === "operator" && part.value === operator ? part.parts : [part]));
  return node("operator", operator, ...byMeaning(flat));
}

function comparison(operator: string, left: Expression, right: Expression): Expression {
  const [list] = right.parts;
  const isList = right.kind === "call" && list?.kind === "call" && list.value === "array";
  if (isList && operator === "=" && right.value === "any") return membership("in", left, list.parts);
  if (isList && operator === "<>" && right.value === "all") return membership("not in", left, list.parts);
  if (operator === ">" || operator === ">=") return node("operator", operator.replace(">", "<"), right, left);
  return node(
    "operator",
    operator,
    ...(operator === "=" || operator === "<>" ? byMeaning([left, right]) : [left, right]),
  );
}

const membership = (operator: string, value: Expression, list: readonly Expression[]) =>
  node("operator", operator, value, ...byMeaning(list));

/** Engines add casts of literals, and casts to text, when they store an expression. */
function cast(value: Expression, typeTokens: readonly Token[]): Expression {
  const type = spell(typeTokens).toLowerCase();
  if (value.kind === "text" && NUMBER_TYPE.test(type) && !type.endsWith("]")) return node("number", value.value);
  const isLiteral = value.kind === "text" || value.kind === "number" || meaningOf(value) === meaningOf(NULL);
  return isLiteral || TEXT_TYPE.test(type) ? value : node("call", `cast as ${type}`, value);
}

const NULL = node("word", "null");

class Parser {
  constructor(private readonly columnOf: ColumnNamer) {}

  /** What it cannot take apart stays a row of terms, so an unknown operator never makes two expressions equal. */
  parse(tokens: readonly Token[]): Expression {
    if (hasWords(tokens, "case")) return this.#terms(tokens);
    const alternatives = splitAt(tokens, "or");
    if (alternatives.length > 1) return junction("or", this.#each(alternatives));
    const [pieces, parsed] = [splitAt(tokens, "and"), [] as Expression[]];
    for (let piece = pieces.shift(); piece; piece = pieces.shift()) {
      const upper = hasWords(piece, "between") ? pieces.shift() : undefined;
      parsed.push(upper ? this.#range(piece, upper) : this.#condition(piece));
    }
    return parsed.length === 1 ? at(parsed, 0) : junction("and", parsed);
  }

  #each(pieces: readonly (readonly Token[])[]): Expression[] {
    return pieces.map((piece) => this.parse(piece));
  }

  #range(start: readonly Token[], upper: readonly Token[]): Expression {
    const [value = [], lower = []] = splitAt(start, "between");
    if (start.some((token) => /^(not|symmetric)$/.test(codeOf(token))))
      return node("terms", "and", this.#terms(start), this.#terms(upper));
    const [own, from, to] = [this.parse(value), this.parse(lower), this.parse(upper)];
    return junction("and", [comparison("<=", from, own), comparison("<=", own, to)]);
  }

  #condition(tokens: readonly Token[]): Expression {
    if (codeOf(tokens[0]) === "not") return node("operator", "not", this.parse(tokens.slice(1)));
    const list = tokens.at(-1);
    const ending = tokens.slice(-3, -1).map(codeOf).join(" ");
    const [operator] = /(\bnot )?\bin$/.exec(ending) ?? [];
    if (operator && list?.kind === "group") {
      const value = this.#terms(tokens.slice(0, -1 - operator.split(" ").length));
      return membership(operator, value, this.#each(splitAt(list.items)));
    }
    const isOperator = (token: Token, place: number) =>
      (token.kind === "mark" && !/^(::|\.)$/.test(token.value) && place > 0 && tokens[place - 1]?.kind !== "mark") ||
      /^(is|in|like|not)$/.test(codeOf(token));
    const operators = [...tokens.keys()].filter((place) => isOperator(at(tokens, place), place));
    const among = (pattern: RegExp) => operators.filter((place) => pattern.test(wordOf(tokens[place])));
    const [comparisons, sums, products] = [among(/^([<>]=?|=|<>)$/), among(/^[-+]$/), among(/^[*/%]$/)];
    const isKnown = comparisons.length < 2 && comparisons.length + sums.length + products.length === operators.length;
    const place = isKnown ? (comparisons[0] ?? sums.at(-1) ?? products.at(-1)) : undefined;
    if (place === undefined) return this.#terms(tokens);
    return comparison(wordOf(tokens[place]), this.parse(tokens.slice(0, place)), this.parse(tokens.slice(place + 1)));
  }

  #terms(tokens: readonly Token[]): Expression {
    const terms: Expression[] = [];
    for (let place = 0; place < tokens.length; place++) {
      const [token, next] = [at(tokens, place), tokens[place + 1]];
      if (codeOf(token) === "::") {
        const continues = (end: number) =>
          tokens[end]?.kind === "group" || TYPE_WORDS.test(codeOf(tokens[end])) || codeOf(tokens[end - 1]) === ".";
        let end = place + 2;
        while (end < tokens.length && continues(end)) end++;
        terms.push(cast(terms.pop() ?? NULL, tokens.slice(place + 1, end)));
        place = end - 1;
      } else if (token.kind === "word" && next?.kind === "group" && !this.#isOperand(token)) {
        terms.push(this.#call(wordOf(token), next.items));
        place++;
      } else if (
        token.kind === "word" &&
        next?.kind === "text" &&
        (!next.followsSpace || /^(date|time(stamp)?)$/i.test(token.value))
      ) {
        terms.push(node("word", wordOf(token))); // the type of a literal, even if a column has that name
      } else terms.push(this.#term(token));
    }
    const [first, second] = terms;
    if (terms.length === 2 && first?.value === "-" && second?.kind === "number")
      return node("number", `-${second.value}`);
    return terms.length === 1 ? at(terms, 0) : node("terms", "", ...terms);
  }

  #isOperand(token: Token): boolean {
    return KEYWORDS.test(codeOf(token)) && !codeOf(token).startsWith("current_");
  }

  #call(name: string, items: readonly Token[]): Expression {
    const [value = [], type] = splitAt(items, "as");
    if (name === "cast" && type) return cast(this.parse(value), type);
    const parts = this.#each(splitAt(items));
    const clock = parts.length === 1 && parts[0]?.value === "now" && CLOCKS.get(name);
    // The digits of a clock's seconds are the column's business.
    if (clock || /^current_(timestamp|date|time)$/.test(name)) return node("word", clock || name);
    return node("call", name, ...parts);
  }

  #term(token: Token): Expression {
    const { kind, value, items } = token;
    if (kind === "text" || kind === "number") return node(kind, value);
    if (kind === "group") {
      const parts = this.#each(splitAt(items));
      return value === "(" && parts.length === 1
        ? at(parts, 0)
        : node("call", value === "(" ? "row" : "array", ...parts);
    }
    const column = kind === "mark" || KEYWORDS.test(codeOf(token)) ? undefined : this.columnOf(value);
    return column === undefined ? node("word", wordOf(token) || value) : node("column", column);
  }
}

export const parseExpression = (code: string, columnOf: ColumnNamer): Expression =>
  new Parser(columnOf).parse(tokenize(code));

/** As the catalog gave it, less outer brackets and needless quotes. */
export function shown(code: string): string {
  const plain = (tokens: readonly Token[]): Token[] =>
    tokens.map((token) => ({
      ...token,
      kind: token.kind === "name" && /^\w+$/.test(token.value) ? "word" : token.kind,
      items: plain(token.items),
    }));
  let tokens: readonly Token[] = plain(tokenize(code));
  while (tokens.length === 1 && tokens[0]?.value === "(" && tokens[0].kind === "group") tokens = tokens[0].items;
  return spell(tokens);
}
