import type { ConnectionSettings, Row } from "../../../adapters/contract.js";
import type { Dialect } from "../../../adapters/dialect.js";
import { asDiffError, at, hasCode } from "../../../adapters/errors.js";
import type { ColumnType } from "../../../adapters/kinds.js";
import { findAdapter } from "../../../adapters/registry.js";
import { flag, join, type Sql, sql, text } from "../../../adapters/sql.js";
import { numbered } from "../../diff/fetch.js";
import { frameFor, hashOf, rowText } from "../../diff/plan/row-text.js";
import { referenceRowText, referenceSum } from "../../diff/self-check/reference.js";
import { readsBack, selfCheck } from "../../diff/self-check/self-check.js";
import type { Check, Diagnosis } from "../../model/diagnosis.js";
import { VERSION } from "../../model/version.js";
import { allFinished, type Link } from "../../runtime/link.js";
import type { Runtime } from "../../runtime/runtime.js";
import { serverVersion } from "../../runtime/server-version.js";
import { textOf } from "../../source/side.js";
import { AWKWARD_TEXTS, SAMPLES, type Sample, type SampleType } from "./conformance.js";
import { Redactor, shareableVersion } from "./shareable.js";
import { findType } from "./type-names.js";

type Outcome = Pick<Check, "status" | "detail">;

/** The server under test. */
class Server {
  readonly dialect: Dialect;

  constructor(
    readonly link: Link,
    readonly redactor: Redactor,
  ) {
    this.dialect = link.connection.dialect;
  }

  rows(query: Sql): Promise<Row[]> {
    this.redactor.allow(query);
    return this.link.rows(query);
  }

  async aggregate(value: Sql, from: Sql): Promise<string | null | undefined> {
    return (await this.rows(sql`select ${numbered([this.dialect.integerText(value)])} from ${from}`))[0]?.[0];
  }

  /** The type of a query's first column; nothing if the query is refused. */
  readonly typeOf = (query: string) =>
    this.link
      .call((session, signal) => session.describe({ query }, signal))
      .then(({ columns }) => columns[0]?.type)
      .catch((error) => void this.whyRefused(error));

  /** The engine's reason for refusing a query, fit to be shared. Any other error is thrown. */
  readonly whyRefused = (error: unknown): string => {
    if (!hasCode(error, ...REFUSALS)) throw error;
    return this.redactor.reason(error);
  };
}

const REFUSALS = ["QUERY_FAILED", "ACCESS_DENIED", "VALUE_TOO_LARGE", "SELF_CHECK_FAILED", "UNSUPPORTED"] as const;

const OK: Outcome = { status: "ok", detail: null };
const failed = (detail: string): Outcome => ({ status: "failed", detail });
const slow = (detail: string): Outcome => ({ status: "slow", detail });
const shown = (value: string | null | undefined) =>
  typeof value === "string" ? JSON.stringify(value.slice(0, 48)) : "NULL";

/** A table of literals, with a NULL last. */
function literals({ dialect }: Server, values: readonly string[], type: ColumnType): Sql {
  const cells = values.map((value) => dialect.literal(value, type));
  const rows = [...cells, sql`case when 1 = 0 then ${at(cells, 0)} end`].map((cell, index) =>
    dialect.selectRow(sql`${index} as dd_id, ${cell} as dd_value`),
  );
  return sql`(${join(rows, sql` union all `)}) samples`;
}

/** Some engines read NaN as 0 or a distant date as their first, and some take empty text for NULL. */
async function whyUnsupported(server: Server, { values }: Sample, { kind }: ColumnType, from: Sql) {
  const isNull = flag(sql`dd_value is null`);
  const held = kind === "float" || kind === "date" ? sql`count(distinct dd_value)` : sql`count(*) - sum(${isNull})`;
  const explain = (count: unknown) => (count === String(values.length) ? undefined : "the type cannot hold them all");
  return server.aggregate(held, from).then(explain, server.whyRefused);
}

async function checkTexts(server: Server, sample: Sample, type: ColumnType, from: Sql): Promise<Outcome> {
  const { dialect } = server;
  const own = textOf(dialect, sql`dd_value`, type);
  const rows = await server.rows(sql`select ${numbered([own])} from ${from} order by dd_id`);
  const texts = rows.map(([cell]) => cell ?? null);
  const expected = [...sample.values, null];
  const wrong = expected.findIndex((spelling, index) =>
    spelling === null ? texts[index] !== null : !readsBack({ type, spelling }, texts[index] ?? null),
  );
  if (wrong >= 0) return failed(`${shown(expected[wrong])} is read as ${shown(texts[wrong])}`);
  if (type.fetchOnly) return slow("the engine cannot hash this type");

  const operand = dialect.comparesExactly(type) ? sql`dd_value` : dialect.exactText(own);
  const side = sql`(select ${operand} as dd_x from ${from})`;
  const alike = sql`${side} a cross join ${side} b where ${flag(dialect.differs(sql`a.dd_x`, sql`b.dd_x`))} = 0`;
  if ((await server.aggregate(sql`count(*)`, alike)) !== String(texts.length))
    return failed("different values compare as equal");

  if (dialect.lacksChecksums) return slow("the engine has no checksums");
  const frame = frameFor([type]);
  const row = rowText(dialect, [
    { value: dialect.integerText(sql`dd_id`), frame: "bare", nullable: false },
    { value: own, frame, nullable: true },
  ]);
  const reference = referenceSum(
    texts.map((cell, index) => referenceRowText([String(index), cell], ["bare", frame])),
    dialect.lacksMd5,
  );
  const sum = await server.aggregate(dialect.exactSum(hashOf(dialect, row)), from).catch(server.whyRefused);
  if (sum !== String(reference)) return slow(`the checksum is not the reference's: ${sum}`);
  const respelled = sample.freeSpelling ? -1 : expected.findIndex((spelling, index) => spelling !== texts[index]);
  return respelled < 0 ? OK : slow(`${shown(expected[respelled])} is spelled ${shown(texts[respelled])}`);
}

async function checkSample(server: Server, sample: Sample, type: ColumnType | undefined): Promise<Outcome> {
  // Every engine has a text type, so finding none means that the adapter cannot describe a query.
  if (!type && sample.type === "text") return failed("no text type could be described");
  if (!type) return { status: "skipped", detail: "no such type" };
  const from = literals(server, sample.values, type);
  const detail = await whyUnsupported(server, sample, type, from);
  if (detail) return { status: "skipped", detail };
  // Long literals may pass the engine's limit on a query, which says nothing of long values in a table.
  return checkTexts(server, sample, type, from).catch((error) => ({
    status: sample.type === "longText" ? "skipped" : "failed",
    detail: server.whyRefused(error),
  }));
}

/** Queries of no type in particular, and the rows that they have to give. */
function basics(dialect: Dialect): [string, Sql, Row[]][] {
  const numbers = join(
    [1, 2, 3].map((id) => dialect.selectRow(sql`${id} as dd_id`)),
    sql` union all `,
  );
  const ids = sql`select ${numbered([dialect.integerText(sql`dd_id`)])} from (${numbers}) numbers order by dd_id desc`;
  const quotient = dialect.integerText(dialect.divide(sql`9007199254740992`, 9007199254740993n));
  const trimmed = ["1.500", "100"].map((value) => dialect.trimEnd(text(value), "0"));
  return [
    ["text in a query stays text", dialect.selectRow(numbered(AWKWARD_TEXTS.map(text))), [AWKWARD_TEXTS]],
    ["bucket arithmetic", dialect.selectRow(numbered([quotient])), [["0"]]],
    ["trailing zeros", dialect.selectRow(numbered(trimmed)), [["1.5", "1"]]],
    ["a limit", dialect.limit(ids, 2), [["3"], ["2"]]],
  ];
}

async function checkAnswer(server: Server, query: Sql, expected: Row[]): Promise<Outcome> {
  const got = JSON.stringify(await server.rows(query));
  return got === JSON.stringify(expected) ? OK : failed(`the answer is ${got.slice(0, 160)}`);
}

const checkSums = async ({ link }: Server): Promise<Outcome> =>
  (await selfCheck(link, [], true)) ? OK : slow("every row would be fetched");

function diagnosisOf(engine: string, server_version: string | null, checks: Check[]): Diagnosis {
  const { tested } = findAdapter(engine);
  return { format: "datadiff.doctor", version: 1, tool_version: VERSION, engine, tested, server_version, checks };
}

/** In place of a diagnosis that an error has stopped. */
export function failedDiagnosis(settings: ConnectionSettings, error: unknown): Diagnosis {
  const outcome = failed(new Redactor(settings).reason(asDiffError(error)));
  return diagnosisOf(findAdapter(settings.driver).engine, null, [{ name: "connection", type: null, ...outcome }]);
}

/** Tries the conformance set on a server. It selects literals only, so it needs no table and no right to write. */
export async function diagnose(runtime: Runtime, settings: ConnectionSettings): Promise<Diagnosis> {
  const server = new Server(await runtime.link(settings), new Redactor(settings));
  const { dialect, engine } = server.link.connection;
  const check = async (name: string, outcome: Promise<Outcome>, type?: ColumnType): Promise<Check> => ({
    name,
    type: type?.native ?? null,
    ...(await outcome.catch((error) => failed(server.whyRefused(error)))),
  });
  const types: Partial<Record<SampleType, Promise<ColumnType | undefined>>> = {};
  const checks = await allFinished([
    ...basics(dialect).map(([name, query, expected]) => check(name, checkAnswer(server, query, expected))),
    check("checksums past 64 bits", checkSums(server)),
    ...SAMPLES.map(async (sample) => {
      types[sample.type] ??= findType(sample.type, dialect, server.typeOf);
      const type = await types[sample.type];
      return check(sample.name, checkSample(server, sample, type), type);
    }),
  ]);
  const banner = await serverVersion(server.link, server.whyRefused);
  return diagnosisOf(engine, shareableVersion(banner ?? ""), checks);
}
