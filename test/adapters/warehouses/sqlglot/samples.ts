import type { Row } from "../../../../adapters/contract.js";
import { name, type Sql, sql } from "../../../../adapters/sql.js";
import { frameFor, hashOf, rowText } from "../../../../src/diff/plan/row-text.js";
import { referenceRowText, referenceSum } from "../../../../src/diff/self-check/reference.js";
import { readsBack } from "../../../../src/diff/self-check/self-check.js";
import type { Sample } from "../../../../src/workflows/doctor/conformance.js";
import { sampleSeed } from "../../../conformance/values.js";
import type { Read, Way } from "./sqlglot.js";
import { attempt } from "./stand-in.js";
import type { Warehouse } from "./warehouses.js";

export type Outcome = "alone" | "helped" | "untranslated" | "no such type" | `wrong: ${string}`;

/** Translates the text and the checksum of a sample's table, runs them in DuckDB and holds them to the reference. */
export async function trySample(
  { dialect, grammar, types }: Warehouse,
  sample: Sample,
  read: Read,
  ask: (query: Sql) => Promise<Row[]>,
): Promise<Outcome> {
  const type = types[sample.type];
  if (!type) return "no such type";
  const [value, frame, from] = [dialect.text(name("v"), type), frameFor([type]), name(sampleSeed(sample).name)];
  const row = rowText(dialect, [
    { value: dialect.integerText(name("id")), frame: "bare", nullable: false },
    { value, frame, nullable: true },
  ]);
  const queries = [
    sql`select ${value} from ${from} order by ${name("id")}`,
    sql`select ${dialect.integerText(dialect.exactSum(hashOf(dialect, row)))} from ${from}`,
  ];

  async function outcomeOf(way: Way): Promise<Outcome> {
    const [rows, sums] = await Promise.all(
      queries.map(async (query) => attempt(ask, (await read(grammar, query.render(dialect), way)).duckdb)),
    );
    if (!rows || !sums) return "untranslated";
    const texts = rows.map(([text]) => text);
    for (const [index, spelling] of [...sample.values, null].entries()) {
      const text = texts[index];
      if (text !== spelling && !(sample.freeSpelling && spelling && readsBack({ type, spelling }, text)))
        return `wrong: ${JSON.stringify(spelling?.slice(0, 50))} is ${JSON.stringify(text?.slice(0, 50))}`;
    }
    const reference = referenceSum(texts.map((text, id) => referenceRowText([String(id), text], ["bare", frame])));
    return sums[0][0] === String(reference) ? way : "wrong: the checksum";
  }
  return (await outcomeOf("alone")) === "alone" ? "alone" : outcomeOf("helped");
}
