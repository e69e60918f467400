import { expect } from "vitest";
import type { Dialect } from "../../adapters/dialect.js";
import { at } from "../../adapters/errors.js";
import type { ColumnType } from "../../adapters/kinds.js";
import { flag, name, type Sql, sql } from "../../adapters/sql.js";
import { type Frame, frameFor, hashOf, looseValue, rowText } from "../../src/diff/plan/row-text.js";
import { referenceConcat, referenceRowText, referenceSum } from "../../src/diff/self-check/reference.js";
import { readsBack } from "../../src/diff/self-check/self-check.js";
import { floor, parseDecimal } from "../../src/model/values/decimal.js";
import { parseInstant } from "../../src/model/values/time.js";
import { textOf } from "../../src/source/side.js";
import { SAMPLE_TYPES, SAMPLES, type Sample } from "../../src/workflows/doctor/conformance.js";
import { isThorough } from "../support/thorough.js";
import type { Fixture, Seed } from "./fixture.js";
import { type Probe, readSpool } from "./probe.js";

const tableName = (sample: Sample) => `sample_${SAMPLES.indexOf(sample)}`;

export const sampleSeed = (sample: Sample): Seed => ({
  name: tableName(sample),
  columns: [
    { name: "id", type: "int32" },
    { name: "v", type: sample.type },
  ],
  rows: [...sample.values, null].map((value, index) => [String(index), value]),
});

function expectedPosition(value: string, { kind }: ColumnType): string {
  if (kind === "uuid") return String(Number.parseInt(value.slice(0, 8), 16));
  const number = kind === "date" || kind === "timestamp" ? parseInstant(value) : parseDecimal(value);
  return String(number && floor(number) / (kind === "date" ? 86_400n : 1n));
}

/** A sample's table, as the adapter sees it. */
async function open(probe: Probe, sample: Sample) {
  const { from, columns } = await probe.table(tableName(sample));
  const dialect = await probe.dialect();
  const [id, value] = [name(at(columns, 0).name), name(at(columns, 1).name)];
  const { type } = at(columns, 1);
  const select = async (expression: Sql) =>
    (await probe.rows(sql`select ${expression} from ${from} order by ${id}`)).map(([cell]) => cell ?? null);
  return { from, dialect, id, value, type, text: textOf(dialect, value, type), select };
}

const counted = (dialect: Dialect) => dialect.integerText(sql`count(*)`);

/** The tests of one sample. They share its name, so that a gap covers a kind of value. */
export function checkSample(fixture: Fixture, probe: Probe, sample: Sample): void {
  probe.check(sample.name, async () => {
    const { from, dialect, id, value, type, text, select } = await open(probe, sample);
    expect(type.kind, "the kind").toBe(fixture.kinds?.[sample.type] ?? SAMPLE_TYPES[sample.type]);

    const texts = await select(text);
    const isRight = (spelling: string, index: number) =>
      sample.freeSpelling && readsBack({ type, spelling }, texts[index] ?? null);
    const expected = sample.values.map((spelling, index) => (isRight(spelling, index) ? texts[index] : spelling));
    expect(texts, "the text").toEqual([...expected, null]);

    const sent = (frameFor([type]) === "bare" && looseValue(dialect, value, type, "bare")?.value) || text;
    const spool = await probe.read((reader) =>
      reader.spool(sql`select ${dialect.integerText(id)} as a, ${sent} as b from ${from}`),
    );
    const spooled = (await readSpool(spool)).sort(([a], [b]) => Number(a) - Number(b)).map((row) => row[1]);
    expect({ rows: spool.rows, spooled }, "the spool").toEqual({ rows: texts.length, spooled: texts });

    // A digest depends on the text alone, whatever type that came from.
    const frames: Frame[] = isThorough || type.kind === "text" ? [frameFor([type]), "digest"] : [frameFor([type])];
    for (const frame of dialect.lacksChecksums ? [] : frames) {
      const row = rowText(dialect, [
        { value: dialect.integerText(id), frame: "bare", nullable: false },
        { value: text, loose: looseValue(dialect, value, type, frame), frame, nullable: true },
      ]);
      const reference = texts.map((cell, index) => referenceRowText([String(index), cell], ["bare", frame]));
      expect(await select(row), `the ${frame} row text`).toEqual(reference);
      const joined = dialect.orderedConcat?.(row, id);
      const sum = dialect.integerText(dialect.exactSum(hashOf(dialect, row)));
      const once = joined ? dialect.integerText(hashOf(dialect, joined)) : counted(dialect);
      expect(await probe.rows(sql`select ${sum}, ${once} from ${from}`), `the ${frame} checksums`).toEqual([
        [String(referenceSum(reference)), String(joined ? referenceConcat(reference) : texts.length)],
      ]);
    }

    const exact = dialect.exactText(dialect.groupingDigest?.(text, type) ?? text);
    const groups = await probe.rows(
      sql`select ${counted(dialect)} from (select ${exact} as x from ${from}) grouped group by x`,
    );
    expect(groups, "the groups").toEqual(texts.map(() => ["1"]));

    const operand = dialect.comparesExactly(type) ? value : dialect.exactText(text);
    const side = sql`(select ${operand} as x from ${from})`;
    const alike = sql`select ${counted(dialect)} from ${side} a cross join ${side} b
      where ${flag(dialect.differs(sql`a.x`, sql`b.x`))} = 0`;
    expect(await probe.rows(alike), "the pairs that do not differ").toEqual([[String(texts.length)]]);

    const position = sample.type === "wideDecimal" || type.spelled ? undefined : dialect.position(value, type);
    if (!position) return;
    expect(await select(dialect.integerText(position)), "the positions").toEqual([
      ...sample.values.map((spelling) => expectedPosition(spelling, type)),
      null,
    ]);
    for (const [index, spelling] of [...sample.values.entries()].slice(0, isThorough ? undefined : 1)) {
      const found = sql`select ${dialect.integerText(id)} from ${from} where ${value} = ${dialect.literal(spelling, type)}`;
      expect(await probe.rows(found), `the literal ${spelling}`).toEqual([[String(index)]]);
    }
  });
}
