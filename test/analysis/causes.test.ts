import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { loadConfig } from "../../conf/toml.js";
import { diffCommand } from "../../src/frontends/cli/commands/diff.js";
import { parseFlags } from "../../src/frontends/cli/flags.js";
import { diff, diffMany, toHtml, toMarkdown, toText } from "../../src/index.js";
import { loadSaved } from "../../src/output/report/saved/load.js";
import { useDatabase } from "../support/databases.js";
import { useFolder } from "../support/folder.js";

const postgresql = useDatabase("postgresql");
const folder = useFolder();

const random = (salt: string) => `abs(hashtext(id || '${salt}')::bigint)`;
const MOMENT = `timestamp '2030-01-01' + ${random("t")} % 30000000 * interval '1.000123 second'`;
const MIDNIGHT = `timestamp '2030-01-01' + id * interval '6 days'`;
const PRICE = `(${random("p")} % 100000 / 100.0)::numeric(12, 2)`;
const NAME = "'Zoë ' || md5(id::text)";

const query = (columns: string, rows: number, where = "true") => ({
  database: postgresql.uri,
  query: `select id, ${columns} from generate_series(1, ${rows}) id where ${where}`,
});

async function causesOf(left: string, right: string, rows = 60, options = {}) {
  const sources = [query(`${left} as v`, rows), query(`${right.replaceAll("@", `(${left})`)} as v`, rows)];
  const result = await diff({ sources, key: "id", ...options });
  const causes = result.causes ?? [];
  expect(causes.reduce((sum, cause) => sum + cause.rows, 0)).toBe(result.rows.changed);
  return { result, causes, sources };
}

/** The request that a shell and the command make of a suggested option. */
function withOption(sources: readonly object[], option: string) {
  const words = execFileSync("sh", ["-c", `printf '%s\\0' ${option}`], { encoding: "utf8" }).split("\0");
  const { flags, sideFlags } = parseFlags(words.slice(0, -1), diffCommand);
  return { key: "id", ...flags, sources: sources.map((source, side) => ({ ...source, ...sideFlags.get(side + 1) })) };
}

test.each([
  [
    MOMENT,
    "@ + interval '2 hours'",
    "constant_offset",
    "right is 2 h later in all of them: a time zone?",
    "--1.timezone 'v=-02:00'",
  ],
  [MOMENT, "@ at time zone 'Europe/Berlin'", "constant_offset", "1 h or 2 h earlier", "--1.timezone v=Europe/Berlin"],
  [MOMENT, "@ - interval '3 seconds'", "constant_offset", "3 s earlier", "--tolerance-abs v=3s"],
  [MIDNIGHT, "@ - interval '5.5 hours'", "constant_offset", "5.5 h earlier", "--1.timezone 'v=+05:30'"],
  [MIDNIGHT, "@ at time zone 'Europe/London'", "constant_offset", "1 h earlier", "--1.timezone v=Europe/London"],
  [
    `(${MIDNIGHT})::date`,
    "@::timestamp at time zone 'America/Chicago'",
    "constant_offset",
    "5 h or 6 h later",
    "--1.timezone v=America/Chicago",
  ],
  // The other half of the rows would then differ.
  [MOMENT, "@ + id % 2 * interval '2 hours'", "constant_offset", "2 h later", undefined],
  [PRICE, "@ * (1 + id % 2)", "constant_factor", "2 times", undefined],
  ["(id % 2 + 0.99)", "round(@ * 0.94, 2)", "other", "no pattern", undefined],
  ["lpad(id::text, 5, '0')", "id::text", "leading_zeros", "leading zeros", undefined],
  [PRICE, "@ + 0.05", "constant_offset", "right is 0.05 more", "--tolerance-abs v=0.05"],
  [`${PRICE}::float8`, "@ - 0.1", "constant_offset", "right is 0.1 less", "--tolerance-abs v=0.1000001"],
  [PRICE, "@ * 100", "constant_factor", "right is 100 times left", `--1.expr 'v="v" * 100'`],
  [PRICE, "round(@ * 1.19, 2)", "constant_factor", "right is 1.19 times left", `--1.expr 'v=round("v" * 1.19, 2)'`],
  [PRICE, "@::numeric(12, 1)", "rounded", "right is rounded to 1 decimal place", "--precision lowest"],
  [MOMENT, "@::timestamp(0)", "rounded", "right is rounded to seconds", "--precision lowest"],
  [`${PRICE}::float8 / 7`, "@::real", "rounded", "32-bit float", "--tolerance-rel v=1e-6"],
  [MOMENT, "date_trunc('second', @)", "truncated", "right is cut to seconds", "--tolerance-abs v=1s"],
  [NAME, "left(@, 20)", "truncated", "right is cut to 20 characters", undefined],
  [NAME, "@ || ' '", "whitespace", "at the ends", "--trim"],
  ["id || E'\\n.'", "replace(@, E'\\n', E'\\r\\n')", "whitespace", "within", undefined],
  ["md5(id::text)", "upper(@)", "letter_case", "letter case", "--ignore-case"],
  ["''::text", "null::text", "null_vs_empty", "empty text", "--empty-as-null"],
  [PRICE, "null::numeric", "became_null", "right is NULL", undefined],
  [NAME, "convert_from(convert_to(@ , 'UTF8'), 'WIN1252')", "encoding", "Latin-1", undefined],
  [NAME, "replace(@, 'ë', '?')", "encoding", "outside ASCII", undefined],
  [
    "make_date(2030, id % 12 + 1, id / 12 + 1)",
    "make_date(2030, id / 12 + 1, id % 12 + 1)",
    "day_month_swapped",
    "swapped",
    undefined,
  ],
])("%s against %s is %s", async (left, right, cause, detail, option) => {
  const { causes, sources } = await causesOf(left, right);
  expect(causes).toMatchObject([{ column: "v", cause, detail: expect.stringContaining(detail), example: {} }]);
  expect(causes[0]?.option).toBe(option);
  if (!option) return;
  expect(causes[0]?.explains).toBe(causes[0]?.rows);
  expect(causes[0]?.hides === undefined).toBe(/timezone|expr/.test(option));
  expect((await diff(withOption(sources, option))).result).toBe("same");
});

describe.each([1, 7, 500])("%i random changes are other", (rows) => {
  test.each([
    [PRICE, `(${random("q")} % 100000 / 100.0)::numeric(12, 2)`],
    [PRICE, `@ + (${random("q")} % 99 + 1) / 100.0`],
    [`${random("n")} % 1000`, `@ + ${random("q")} % 9 + 1`],
    [MOMENT, `@ + ${random("q")} % 100000 * interval '1 second'`],
    [NAME, "md5(@)"],
  ])("%s against %s", async (left, right) => {
    expect((await causesOf(left, right, rows)).causes.map(({ cause }) => cause)).toEqual(["other"]);
  });
});

test("one column may have several causes, and the report gives each a count and an example", async () => {
  const right = "case when id <= 30 then left(@, 5) when id <= 50 then null when id <= 55 then 'x' || id else @ end";
  const { causes, result } = await causesOf(NAME, right);
  expect(causes.map(({ cause, rows }) => `${cause} ${rows}`)).toEqual(["truncated 30", "became_null 20", "other 5"]);
  expect(toText(result)).toMatch(/v +30 rows +right is cut to 5 characters\n +as in Zoë \w+ → Zoë \w\n/);
});

test("advice survives an awkward name, and says what it leaves and what it breaks", async () => {
  const name = `"it's $a \`b\` *"`;
  const right = `case when id <= 40 then ${PRICE} * 100 when id <= 50 then id * 3.7 else ${PRICE} end`;
  const sources = [query(`${PRICE} as ${name}`, 60), query(`${right} as ${name}`, 60)];
  const result = await diff({ sources, key: "id" });
  const [{ option = "", ...cause } = {}] = result.causes ?? [];
  expect(cause).toMatchObject({ explains: 40, breaks: 10 });
  expect(toText(result)).toContain(`${option}\n      explains 40 rows; makes about 10 equal rows differ\n`);
  expect((await diff(withOption(sources, option))).rows.changed).toBe(50 - 40 + 10);
});

test("a run groups its causes, and prints the TOML that accepts them", async () => {
  const table = (name: string, columns: string) =>
    `create table ${name} as select id, ${columns} from generate_series(1, 20) id;`;
  await postgresql.run(`create schema was; create schema now;
    ${table("was.a", `${MIDNIGHT} as "paid at", ${PRICE} as total, ${NAME} as who, 1 as fixed`)}
    ${table("now.a", `${MIDNIGHT} - interval '2h' as "paid at", ${PRICE} * 100 as total, ${NAME} || ' ' as who, 2 as fixed`)}
    ${table('was."b.c"', `${MOMENT} as at, ${PRICE} as total, null as note, 1 as fixed`)}
    ${table('now."b.c"', `${MOMENT} - interval '2h' as at, ${PRICE} + 0.05 as total, nullif(id, 1)::text as note, 2 as fixed`)}`);
  const sources = [{ ...postgresql.table("was.*"), expr: "fixed=fixed + 1" }, postgresql.table("now.*")];
  const run = await diffMany({ sources, key: "id", out: folder.path("run.json") });
  expect((await loadSaved(folder.path("run.json"), 20)).result).toMatchObject({ tables: run.tables });
  const [causes, toml = ""] =
    toText(run)
      .split("Causes across tables")[1]
      ?.split(/.*datadiff\.toml:/) ?? [];
  expect(causes).toMatch(/2 h earlier.* 40 +2 tables: a.paid at, b.c.at/);
  expect(toml).toContain("# total: explains 20 rows; hides any change of up to 0.05 in this column, either way");
  expect(toMarkdown(run)).toContain(toml.trim());
  expect(toHtml(run)).toContain("<pre>[run.default.tables.a]\n# ");
  const accepted = await diffMany({
    sources,
    ...loadConfig(folder.write("accept.toml", toml)).options(undefined),
    key: "id",
  });
  expect(accepted.tables).toMatchObject([{ result: "same" }, { changed_columns: { note: 19 } }]);
  expect(Object.keys(Object(accepted.tables[1]).changed_columns)).toEqual(["note"]);
});

test("very many changes are explained from a sample, which is stated", async () => {
  const { causes, result } = await causesOf(PRICE, "@ + 1", 20_000);
  expect(causes).toMatchObject([{ cause: "constant_offset", rows: 20_000, sampled: 1000 }]);
  expect(toText(result)).toContain("in a sample of 1,000");
});

test("a masked column's cause gives no amount and no example", async () => {
  const { causes } = await causesOf(PRICE, "@ + 777", 60, { mask: "v" });
  expect(causes).toEqual([{ column: "v", cause: "constant_offset", rows: 60, detail: "constant offset" }]);
});

test("codes that lost their zeros get no advice", async () => {
  const sources = ["007", "7"].map((code) => folder.write(`${code}.csv`, `id,zip\n1,${code}\n`));
  const { causes, warnings } = await diff({ sources, key: "id" });
  expect([causes?.map(({ cause, option }) => [cause, option]), warnings]).toEqual([[["leading_zeros", undefined]], []]);
});

test("cells of text files are explained too", async () => {
  const left = folder.write(
    "left.csv",
    "id,at,n\n1,2030-01-01 10:00,1.5\n2,2030-01-02 11:00,2\n3,2030-01-03 12:00,7\n",
  );
  const right = folder.write(
    "right.csv",
    "id,at,n\n1,2030-01-01 15:30,150\n2,2030-01-02 16:30,200\n3,2030-01-03 17:30,700\n",
  );
  const { causes } = await diff({ sources: [left, right], key: "id" });
  expect(causes?.map(({ detail }) => detail)).toEqual([
    "right is 5.5 h later in all of them: a time zone?",
    "right is 100 times left",
  ]);
});

describe("missing rows", () => {
  const columns = `id * 10 as sparse, ${MOMENT} as at`;
  const patternsOf = async (kept: string, key: string) =>
    (await diff({ sources: [query(columns, 200), query(columns, 200, kept)], key })).missing_patterns;

  test.each([
    ["id not between 50 and 59", "id", { pattern: "key_range", column: "id", from: "50", to: "59", rows: 10 }],
    ["id not between 50 and 59", "sparse", { pattern: "key_range", column: "sparse", from: "500", to: "590" }],
    ["id <= 190", "id", { pattern: "newest", column: "id", from: "191", to: "200" }],
    [`${MOMENT} < '2030-11-01'`, "id", { pattern: "newest", column: "at" }],
  ])("keeping %s, by %s", async (kept, key, pattern) => {
    expect(await patternsOf(kept, key)).toMatchObject([{ kind: "removed", ...pattern }]);
  });

  test("scattered ones have no pattern", async () => {
    expect(await patternsOf("id % 17 > 0", "id")).toBeUndefined();
  });
});
