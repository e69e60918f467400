import { type CellSource, standard } from "../dialect.js";
import { at, DiffError } from "../errors.js";
import type { Column } from "../kinds.js";
import { allOf, join, keyword, name, type Sql, sql, text, userSql } from "../sql.js";
import { cells } from "./cells.js";
import {
  type Family,
  filled,
  isFiniteNumber,
  isReadable,
  orStop,
  partsOf,
  roughly,
  sortKey,
  wholeSeconds,
} from "./exact.js";
import { type Node, nodesOf, operandsOf, Syntax } from "./syntax.js";

const FAMILIES: readonly Family[] = ["number", "time"];
const LITERAL_TYPES: Record<string, string> = { STRING: "quoted", NULL_LITERAL: "null", INTEGER: "BIGINT" };
/** Functions that compare their arguments, and cast a text to do so. */
const COMPARING = /^(nullif|contains|(list|array)_(contains|has|position|indexof))$/;
/** Products of decimals with more places soon pass DuckDB's 38 digits. */
const MOST_PLACES = 12;

interface Operand {
  readonly node: Node;
  readonly value: Sql;
  /** DuckDB's name for it, or `quoted` or `null` for such a literal. Empty if it is not known. */
  readonly type: string;
  readonly column?: Column;
}

function familyOf(type: string): Family | undefined {
  if (/^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM|DECIMAL\(.*\)|DOUBLE|FLOAT)$/.test(type)) return "number";
  return /^(DATE|TIMESTAMP[\w ]*)$/.test(type) ? "time" : undefined;
}

const isText = ({ type }: Operand) => type === "VARCHAR";
const isComparison = ({ class: kind, type }: Node) => /^(COMPARISON|BETWEEN)$/.test(kind) || /_IN$/.test(type);
const quotedIn = (operands: readonly Operand[]) =>
  operands.flatMap(({ type, node }) => (type === "quoted" ? (node.literal?.text ?? "") : []));
const spellingOf = ({ node, value }: Operand) =>
  filled(node.literal?.text === undefined ? sql`cast(${value} as varchar)` : text(node.literal.text));

/** Reads each text in an expression as what its place there calls for. */
class Rereader {
  readonly syntax: Syntax;

  constructor(private readonly source: CellSource) {
    this.syntax = new Syntax(source.from, source.ask);
  }

  async visit(node: Node): Promise<void> {
    const inner = operandsOf(node);
    await this.#readBlanks(node, inner);
    if (node.class === "OPERATOR" && /NULL|NOT$/.test(node.type)) return;
    if (isComparison(node) && inner.every(({ function_name }) => function_name === "row")) {
      for (const place of operandsOf(at(inner, 0)).keys()) {
        await this.#meet(await this.#operands(inner.flatMap((row) => operandsOf(row)[place] ?? [])));
      }
      return;
    }
    const operands = await this.#operands(inner, /json|->/.test(node.function_name ?? ""));
    if (isComparison(node)) return this.#compare(node, operands);
    if (node.subquery_type === "ANY") {
      const scalar = { ...node, subquery_type: "SCALAR", comparison_type: "INVALID", child: null };
      return this.#meet([...operands, ...(await this.#operands([scalar]))]);
    }
    if (COMPARING.test(node.function_name ?? "")) await this.#meet(operands);
    await this.#fit(node, operands);
  }

  #columnOf(node: Node): Column | undefined {
    const wanted = node.column_names?.at(-1)?.toLowerCase();
    return this.source.columns.find((one) => one.name.toLowerCase() === wanted);
  }

  /** A blank cell is one value whether it is quoted or not, unless a source that declares text can tell them apart. */
  async #readBlanks(node: Node, operands: readonly Node[]): Promise<void> {
    const isAgainstEmpty =
      isComparison(node) && operands.some(({ literal }) => literal?.kind === "STRING" && !literal.text);
    for (const operand of operands) {
      const column = this.#columnOf(operand);
      if (!column?.type.blankIsNull || this.source.kindsOf(column).includes("text")) continue;
      const cell = await this.syntax.print(operand);
      const read = isAgainstEmpty
        ? sql`coalesce(${cell}, '')`
        : sql`case when cast(${cell} as varchar) <> '' then ${cell} end`;
      this.syntax.replaced.set(operand, read);
    }
  }

  async #operands(nodes: readonly Node[], wantsJson = false): Promise<Operand[]> {
    const { syntax } = this;
    const operands: Operand[] = [];
    for (const node of nodes) {
      const { kind = "", text: spelling = "" } = node.literal ?? {};
      const literalType = kind === "NUMERIC" && !/e/i.test(spelling) ? "DECIMAL()" : LITERAL_TYPES[kind];
      if (literalType) {
        const value = kind === "STRING" ? text(spelling) : keyword(spelling || "null");
        operands.push({ node, value, type: literalType });
        continue;
      }
      const column = this.#columnOf(node);
      // A column that mixes strings with other values holds them with their quotes.
      if (column?.type.inJsonFile && column.type.kind === "json" && !wantsJson) {
        const json = name(column.name);
        syntax.replaced.set(node, sql`case when prefix(${json}, '"') then ${json} ->> '$' else ${json} end`);
      }
      const value = await syntax.print(node);
      operands.push({ node, value, column, type: (await syntax.typeOf(value)) ?? "" });
    }
    return operands;
  }

  async #compare(node: Node, operands: readonly Operand[]): Promise<void> {
    if (!operands.every(({ type }) => familyOf(type) || /^(VARCHAR|quoted|null)$/.test(type))) return;
    const family = FAMILIES.find((one) => operands.some(({ type }) => familyOf(type) === one));
    if (!family) return this.#compareTexts(node, operands);
    const hasFloat = operands.some(({ type }) => /DOUBLE|FLOAT/.test(type));
    const mayRound = hasFloat
      ? operands.some(({ column }) => column?.type.inJsonFile)
      : quotedIn(operands).some((quoted) => !/^-?\d+$/.test(quoted));
    if (operands.some(isText) || (family === "number" && mayRound)) {
      this.syntax.replaced.set(node, await this.#exactly(node, operands, family));
    }
  }

  /** Texts are compared as texts, unless a source declares a type for them, or two cells both hold numbers. */
  async #compareTexts(node: Node, operands: readonly Operand[]): Promise<void> {
    const columns = operands.flatMap(({ column }) => column ?? []);
    const kinds = columns.flatMap((column) => this.source.kindsOf(column));
    const areCells = columns.length === operands.length && columns.every(({ type }) => type.kind !== "text");
    const isDated = kinds.some((kind) => kind === "date" || kind === "timestamp");
    if (!isDated && !areCells && !kinds.some((kind) => /integer|decimal|float/.test(kind))) {
      const number = quotedIn(operands).find((quoted) => /^-?[1-9]\d*(\.\d+)?$/.test(quoted));
      if (number && columns.some(({ type }) => type.kind === "untyped") && /THAN|BETWEEN/.test(node.type)) {
        this.source.warn(
          `A number in quotes is compared as text, where '10' comes before '9'. Without them it is not.`,
        );
      }
      return;
    }
    const fit = operands.map((one) =>
      isDated ? isReadable(spellingOf(one), "time") : cells.fits(spellingOf(one), "decimal"),
    );
    const [typed, plain] = [
      await this.#exactly(node, operands, isDated ? "time" : "number"),
      await this.syntax.print(node),
    ];
    this.syntax.replaced.set(node, sql`case when ${allOf(fit)} then ${typed} else ${plain} end`);
  }

  async #exactly(node: Node, operands: readonly Operand[], family: Family): Promise<Sql> {
    const over = (values: readonly Sql[]) =>
      this.syntax.print(node, new Map(operands.map((one, index) => [one.node, at(values, index)])));
    // The keys of a long list would make a very long query, so those of literals are worked out now.
    const literals = join(operands.map((one) => (one.node.literal ? spellingOf(one) : sql`null::varchar`)));
    const known = await this.source.ask(
      sql`select case when ${isReadable(sql`given`, family)} then ${sortKey(sql`given`, family)} end
        from unnest([${literals}]) with ordinality as literals(given, place) order by place`,
    );
    const byKeys = await over(
      operands.map((one, index) => {
        const [key] = at(known, index);
        return key ? text(key) : sortKey(spellingOf(one), family);
      }),
    );
    // The engine's own types are quick, and right wherever their values differ.
    const rough = operands.map((one) => roughly(isText(one) ? one.value : spellingOf(one), family));
    return sql`case when ${at(rough, 0)} not in (${join(rough.slice(1))}) then ${await over(rough)} else ${byKeys} end`;
  }

  /** Gives a type to the texts among values that are compared with a number or a time, or a list of those. */
  async #meet(operands: readonly Operand[]): Promise<void> {
    const family = operands.map(({ type }) => familyOf(type.replace(/\[\]$/, ""))).find(Boolean);
    for (const one of family ? operands.filter(isText) : []) {
      const reading = (await this.#readings(one)).find((found) => found.family === family);
      if (reading) this.syntax.replaced.set(one.node, reading.value());
    }
  }

  /** Where a function does not take its arguments as they are, finds a reading of them that it does take. */
  async #fit(node: Node, operands: readonly Operand[]): Promise<void> {
    const { syntax } = this;
    const guessed = operands.filter((one) => one.column?.type.inJsonFile && !isText(one));
    const texts = operands.filter(isText);
    if (guessed.length + texts.length === 0 || (await syntax.typeOf(await syntax.print(node)))) return;
    const attempts: [Node, () => Sql][][] = [
      guessed.map((one) => [one.node, () => sql`cast(${one.value} as varchar)`]),
    ];
    const readings = [];
    for (const one of texts) readings.push({ one, likely: (await this.#readings(one)).filter((it) => it.isLikely) });
    for (const rank of [0, 1]) {
      const all = readings.flatMap(({ one, likely }): [Node, () => Sql][] => {
        const reading = likely[rank] ?? likely[0];
        return reading ? [[one.node, reading.value]] : [];
      });
      attempts.push(all, ...all.map((single) => [single]));
    }
    for (const attempt of attempts.filter(({ length }) => length > 0)) {
      const instead = new Map(attempt.map(([operand, value]) => [operand, value()]));
      if (!(await syntax.typeOf(await syntax.print(node, instead)))) continue;
      for (const [operand, value] of instead) syntax.replaced.set(operand, value);
      return;
    }
  }

  /** A text as a number and as a time, each in a type that a scan shows to hold all its values. */
  async #readings({ value, column }: Operand) {
    const cell = sql`cell`;
    const [digits, size] = [sql`digits`, sql`size`];
    const ofNumbers = (measure: Sql) => sql`max(case when digits <> '' then ${measure} end)`;
    const count = (condition: Sql) => sql`count(case when ${condition} then 1 end)`;
    const asDouble = partsOf(sql`cast(try_cast(cell as double) as varchar)`);
    const measures = [
      sql`count(cell)`,
      ...FAMILIES.map((family) => count(isReadable(cell, family))),
      count(sql`contains(cell, ':')`),
      sql`count(digits)`,
      ofNumbers(sql`greatest(${size}, 0)`),
      ofNumbers(sql`greatest(strlen(${digits}) - ${size}, 0)`),
      ofNumbers(
        sql`case when strlen(${digits}) > 15 or abs(${size}) > 300 then (${digits} is distinct from ${asDouble.digits})::int end`,
      ),
    ];
    const parts = partsOf(sql`number`);
    const query = sql`select ${join(measures)} from (select cell, ${parts.digits} as digits, ${parts.size} as size
      from (select cell, case when ${isFiniteNumber(cell)} then cell end as number
        from (select distinct ${filled(value)} as cell from ${this.source.from})))`;
    const [all, numbers = 0, times = 0, clocks, finite, whole = 0, places = 0, lossy] = at(
      await this.source.ask(query),
      0,
    ).map(Number);

    function numberType(): Sql {
      const fits = finite === numbers && whole + places <= 38;
      if (fits && places === 0) return whole <= 18 ? sql`bigint` : sql`hugeint`;
      if (fits && (places <= MOST_PLACES || lossy)) return sql`decimal(${Math.max(19, whole + places)}, ${places})`;
      if (!lossy) return sql`double`;
      throw new DiffError("UNSUPPORTED", {
        problem: `The numbers${column ? ` in "${column.name}"` : ""} have too many digits to calculate with exactly.`,
        remedy: "Compare them as they are, or write cast(… as double) to have them rounded.",
      });
    }

    const given = filled(value);
    const moment = sql`coalesce(try_cast(${given} as timestamptz), ${wholeSeconds(given)})`;
    const read = {
      number: () => sql`cast(${given} as ${numberType()})`,
      time: () => sql`cast(${moment} as ${clocks ? sql`timestamp` : sql`date`})`,
    };
    return (times > numbers ? FAMILIES.toReversed() : FAMILIES).map((family) => ({
      family,
      isLikely: all === 0 || (family === "number" ? numbers : times) > 0,
      value: () => orStop(given, family, read[family]()),
    }));
  }
}

/** The user's expression, with no cast of a text that could round it. */
export async function reread(code: string, source: CellSource): Promise<Sql> {
  const given = userSql(code);
  const rereader = new Rereader(source);
  const tree = await rereader.syntax.parse(given.render(standard));
  for (const node of nodesOf(tree)) if (operandsOf(node).length > 0) await rereader.visit(node);
  return tree && rereader.syntax.replaced.size > 0 ? rereader.syntax.print(tree) : given;
}
