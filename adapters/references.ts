import { codeOf, type Token } from "./tokens.js";

/** Something that follows FROM or JOIN. */
export interface Reference {
  /** The parts of its name. One that is left out, as in `shop..orders`, is empty. */
  readonly path: readonly string[];
  /** A table function. */
  readonly isCall: boolean;
}

const STARTS_ITEM = ["join", "apply", ","];
/** Only reserved words: a column named LIMIT, say, may stand in a join's condition. */
const ENDS_FROM = ["select", "where", "group", "having", "order", "union", "except", "intersect", "values"];

const isName = (token: Token | undefined) => token?.kind === "word" || token?.kind === "name";

/**
 * The tables, views and table functions that a query or a view's definition reads, at any depth, less its own WITH
 * queries. `stored` gives a name as the catalog has it. What is no name at all, such as a stage, has an empty path.
 */
export function referencesIn(query: readonly Token[], stored: (name: Token) => string): Reference[] {
  const found: Reference[] = [];

  function readItem(tokens: readonly Token[], start: number, own: ReadonlySet<string>): void {
    const path: string[] = [];
    let end = start;
    for (let token = tokens[end]; token && isName(token); token = tokens[end]) {
      path.push(stored(token));
      if (codeOf(tokens[++end]) !== ".") break;
      while (codeOf(tokens[++end]) === ".") path.push("");
    }
    const isCall = tokens[end]?.kind === "group";
    if (isCall || path.length !== 1 || !own.has(path[0] ?? "")) found.push({ path, isCall });
  }

  function scan(tokens: readonly Token[], outer: ReadonlySet<string>, startsInFrom: boolean): void {
    const own = new Set(outer);
    const isQuery = tokens.some((token) => codeOf(token) === "select");
    let isInFrom = startsInFrom && !isQuery;
    let wantsItem = isInFrom;
    let isRecursive = false;
    for (const [index, token] of tokens.entries()) {
      const [code, before] = [codeOf(token), codeOf(tokens[index - 1])];
      isRecursive ||= code === "recursive";
      if (token.kind === "group") {
        // NAME AS (…) or NAME (COLUMNS) AS (…). Unless it is recursive, the name means a table inside those brackets.
        const at = index - (tokens[index - 2]?.kind === "group" ? 3 : 2);
        const defined = before === "as" && ["with", "recursive", ","].includes(codeOf(tokens[at - 1])) && tokens[at];
        if (defined && isRecursive) own.add(stored(defined));
        scan(token.items, own, wantsItem);
        if (defined) own.add(stored(defined));
        wantsItem = false;
      } else if (code === "from" && isQuery && before !== "distinct") isInFrom = wantsItem = true;
      else if (ENDS_FROM.includes(code) && before !== ".") isInFrom = wantsItem = false;
      else if (isInFrom && STARTS_ITEM.includes(code)) wantsItem = true;
      else if (wantsItem && code !== "lateral" && code !== "table") {
        readItem(tokens, index, own);
        wantsItem = false;
      }
    }
  }

  scan(query, new Set(), false);
  return found;
}
