type Part = { readonly code: string } | { readonly name: string } | { readonly text: string };

/** Code is a bare string here, since a query may have a hundred thousand pieces. */
type Leaf = string | Exclude<Part, { code: string }>;

/** How one engine writes names and text values. */
export interface Quoting {
  quoteName(name: string): string;
  quoteText(text: string): string;
}

/** A piece of SQL that keeps names and values apart from code until an engine renders it. */
class Sql {
  declare private readonly brand: never; // look-alike objects do not type-check
  /** A tree, since copying the parts into each enclosing piece takes long for a thousand columns. Mere code is one string. */
  private readonly pieces: string | readonly (Leaf | Sql)[];

  /** A user wrote some of it, so it may read any table. */
  readonly hasUserSql: boolean;

  // Here and in `sql`, V8 copies the code into every caller that it optimizes. Plain loops keep that quick.
  constructor(pieces: readonly (Leaf | Sql)[], hasUserSql = false) {
    const codes: string[] = [];
    for (let place = 0; place < pieces.length; place++) {
      const piece = pieces[place];
      const code = piece instanceof Sql ? piece.pieces : piece;
      if (typeof code === "string") codes.push(code);
      hasUserSql ||= piece instanceof Sql && piece.hasUserSql;
    }
    this.pieces = codes.length === pieces.length ? codes.join("") : pieces;
    this.hasUserSql = hasUserSql;
  }

  private visit(take: (leaf: Leaf) => void): void {
    const waiting: (Leaf | Sql)[] = [this];
    for (let next = waiting.pop(); next !== undefined; next = waiting.pop()) {
      if (!(next instanceof Sql)) take(next);
      else if (typeof next.pieces === "string") take(next.pieces);
      else for (let place = next.pieces.length - 1; place >= 0; place--) waiting.push(next.pieces[place] ?? "");
    }
  }

  get parts(): readonly Part[] {
    const parts: Part[] = [];
    this.visit((leaf) => parts.push(typeof leaf === "string" ? { code: leaf } : leaf));
    return parts;
  }

  render(quoting: Quoting): string {
    let rendered = "";
    this.visit((leaf) => {
      if (typeof leaf === "string") rendered += leaf;
      else rendered += "name" in leaf ? quoting.quoteName(leaf.name) : quoting.quoteText(leaf.text);
    });
    return rendered;
  }
}

export type { Sql };

/** A string in a hole is a type error: outside text enters through `name` or `text`. */
export const sql = (code: TemplateStringsArray, ...holes: (Sql | number | bigint)[]): Sql => {
  const pieces: (Leaf | Sql)[] = [];
  for (let index = 0; index < code.length; index++) {
    const piece = code[index];
    const hole = holes[index];
    if (piece) pieces.push(piece);
    if (hole !== undefined) pieces.push(hole instanceof Sql ? hole : String(hole));
  }
  return new Sql(pieces);
};

export const text = (value: string): Sql => new Sql([{ text: value }]);

/** A name, or a dotted path of names. */
export const name = (...path: string[]): Sql =>
  join(
    path.map((part) => new Sql([{ name: part }])),
    sql`.`,
  );

/** Code that we wrote or an engine's catalog gave us, such as a type name. Never a user's text. */
export const keyword = (code: string): Sql => new Sql([code]);

/** The one door for SQL that a user wrote. The line break keeps a closing comment from swallowing what follows. */
export const userSql = (code: string): Sql => new Sql([`(${code.replace(/[\s;]+$/, "")}\n)`], true);

export function join(pieces: readonly Sql[], separator: Sql = sql`, `): Sql {
  const joined: Sql[] = [];
  for (const piece of pieces) joined.push(separator, piece);
  return new Sql(joined.slice(1));
}

// Halving keeps a thousand terms from becoming a tree a thousand deep, which parsers refuse.
export function balanced(terms: readonly Sql[], operator: Sql): Sql {
  if (terms.length <= 32) return sql`(${join(terms, operator)})`;
  const half = terms.length >> 1;
  return sql`(${balanced(terms.slice(0, half), operator)}${operator}${balanced(terms.slice(half), operator)})`;
}

export const allOf = (terms: readonly Sql[]): Sql => (terms.length ? balanced(terms, sql` and `) : sql`1 = 1`);
export const anyOf = (terms: readonly Sql[]): Sql => (terms.length ? balanced(terms, sql` or `) : sql`1 = 0`);

/** 1 where the condition holds, else 0. Several engines cannot select or sum a condition itself. */
export const flag = (condition: Sql): Sql => sql`case when ${condition} then 1 else 0 end`;
