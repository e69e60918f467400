import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { JsonSplitter } from "../../../adapters/files/json/records.js";
import { Footer } from "../../../adapters/files/text/footer.js";
import { didYouMean } from "../../../adapters/names.js";
import { compare, marks } from "../../support/compare.js";
import { useFolder } from "../../support/folder.js";
import { read, rowsOf } from "./read.js";
import { copyTo } from "./writers.js";

const folder = useFolder();
let files = 0;
const file = (content: string) => folder.write(`${files++}.${/^[[{]/.test(content) ? "json" : "csv"}`, content);
const parquet = (query: string) => copyTo(folder.path(`${files++}.parquet`), query);
const KEY = { key: ["id"] };

const column = (...cells: string[]) => `id,v\n${cells.map((cell, id) => `${id},"${cell}"\n`).join("")}`;
const records = (...values: unknown[]) => JSON.stringify(values.map((v, id) => ({ id, v })));
const TABLE = "id,a,b\n1,5,x\n2,6,y\n3,7,z\n";

/** Compares, and then again with the first options that the warnings or the error name, as a shell reads them. */
async function followingHint(left: string, right: string, options: object = KEY) {
  const told = await compare(left, right, options).then(
    ({ result, warnings }) => (result === "different" ? warnings.join("\n") : result),
    (error) => String(error.message),
  );
  const hint = /use (--.*?)(?:(?<! )\.(?: |$)|$)/m.exec(told)?.[1] ?? told;
  const words = hint.startsWith("--") ? execFileSync("sh", ["-c", `printf '%s\\n' ${hint}`], { encoding: "utf8" }) : "";
  const [run, ...sides]: Record<string, string[] | true>[] = [{}, {}, {}];
  for (const [, side, name = "", value] of words.matchAll(/^--(?:(\d)\.)?(.*)\n(?:(?!--\w)(.+)\n)?/gm)) {
    const own = side ? sides[Number(side) - 1] : run;
    const key = name.replace(/-(.)/g, (_, letter) => letter.toUpperCase());
    own[key] = value === undefined ? true : own[key] ? [own[key], value].flat() : value;
  }
  const result = await compare({ path: left, ...sides[0] }, { path: right, ...sides[1] }, { ...options, ...run });
  return { hint, result };
}

describe("the option that a hint names makes the files the same", () => {
  const DAYS = column("2024-02-01", "2024-03-25");
  test.each<[string, string, string, object?]>([
    ["--2.units '$' --2.thousands ',' --2.accounting", column("5", "6", "-1234.5"), column("$5", "$6", "($1,234.50)")],
    ["--2.accounting", column("-12"), column("12.00-")],
    ["--2.percent --2.accounting", column("0.12", "0.005", "-12.345", "7"), column("12 %", "0.5%", "−1234.5%", "7")],
    [`--2.expr 'v=cast("v" as double)'`, column("1234.5", "7"), column("1.2345E+03", "+7")],
    ["--2.units '%'", column("12"), column("12 %")],
    ["--2.decimal ',' --2.thousands space --2.units '€'", column("1234.5"), column("1\u00A0234,50 €")],
    ["--2.thousands ','", column("1234"), column("1,234")],
    ["--1.units '$' --2.units USD", column("$5"), column("USD 5")],
    ["--2.units kg", column("5"), column("5 kg")],
    ["--1.date-format MM/DD/YYYY", column("02/01/2024"), column("2024-02-01")],
    ["--2.date-format '%b %d, %Y %I:%M %p'", column("2024-02-01 17:05:00"), column("Feb 1, 2024 5:05 PM")],
    ["--2.date-format 'MM/DD/YY 0:00'", DAYS, column("2/1/24 0:00", "3/25/24 0:00")],
    ["--2.date-format DD.MM.YYYY", DAYS, column("01.02.2024", "25.03.2024"), { noKey: true }],
    ["--2.date-serials v", column("2024-01-01", "2024-01-02 12:00:00"), column("45292", "45293.5")],
    ["--2.date-serials v", records("2024-01-01"), records(45292)],
    ["--2.date-format DD-MMM-YYYY", records("2024-02-13"), records("13-Feb-2024")],
    ["--2.thousands ',' --2.null-values NA", records(5, 1234, null), records(5, "1,234", "NA")],
    ["--trim", "id,v\na,1\n", "id,v\na ,1\n"],
    ["--pad-rows", "id,a,b\n1,5,\n2,6,y\n", "id,a,b\n1,5\n2,6,y\n"],
    ["--2.skip-footer 1", TABLE, `${TABLE}Total,18,\n\n`],
    ["--1.skip-footer 4", `${TABLE}\nTotal,18,\n\nSource: "a" survey\n"See notes"\n`, TABLE],
    ["--2.skip-rows 1", TABLE, `Account,123\n${TABLE}`],
    ["--2.skip-rows 3", TABLE, `Account,Owner,Sum\n123,Ann,18\n\n${TABLE}`],
    ["--2.skip-rows 2", TABLE, `Account,Owner,Sum\n123,Ann,18\n${TABLE}`, {}],
    ["--2.header-rows 2", TABLE, TABLE.replace("\n", "\n,kg,\n")],
    ["--2.header-rows 2", TABLE, TABLE.replace("a,b", "Sales,\n,a,b")],
    ["--2.records 'data.my items'", records(5), `{"tags":[{}],"data":{"my items":${records(5)}}}`],
  ])("%s", async (flags, left, right, options) => {
    const { hint, result } = await followingHint(file(left), file(right), options);
    expect([hint, result.result]).toEqual([flags, "same"]);
  });

  test("against a typed column, where amounts with one reading need none", async () => {
    const typed = await parquet("from (values (0, 1234.5), (1, -12), (2, 1234), (3, 12), (4, 5)) t(id, v)");
    const { hint, result } = await followingHint(typed, file(column("1 234,50 €", "(12.00)", "1,234", "12 %", "(5)")));
    expect([hint, marks(result)]).toEqual(["--2.thousands ',' --2.units '%'", ["~4"]]);
  });

  test("for keys whose counterparts are not among the differences in hand", async () => {
    const days = (format: string) =>
      copyTo(
        folder.path(`${files++}.csv`),
        `select strftime(date '2000-01-01' + range::int, '${format}') as id from range(0, 30000, 7) where range > 0`,
      );
    const { hint, result } = await followingHint(await days("%Y-%m-%d"), await days("%d/%m/%Y"));
    expect([hint, result.result]).toEqual(["--2.date-format DD/MM/YYYY", "same"]);
  });
});

test("a label is no unit, and a change of unit is no spelling", async () => {
  const pairs = [
    ...[
      ["Ann 1", "ANN 1"],
      ["Customer 12", "12"],
      ["A7", "B7"],
      ["v1.0", "v1.00"],
      ["12 Main Street", "12"],
    ],
    ...[
      ["5 kg", "5 lb"],
      ["5 mW", "5 MW"],
      ["$5", "€5"],
      ["$5", "5 EUR"],
    ],
  ];
  const [left, right] = [0, 1].map((side) => file(column(...pairs.map((pair) => pair[side]))));
  const { rows, warnings } = await compare(left, right, KEY);
  expect([rows.changed, warnings]).toEqual([pairs.length, []]);
});

test("a real change gets no hint, and a masked value is in none", async () => {
  const changed = await compare(
    file(column("$5", "01/02/2024", "45292")),
    file(column("$6", "03/02/2024", "45293")),
    KEY,
  );
  const masked = await compare(file(column("5")), file(column("5 secrets")), { ...KEY, mask: ["v"] });
  expect([changed.warnings, masked.warnings]).toEqual([[], []]);
});

test.each([
  ["labelled notes", `Source:,Survey,\nUnit:,Tonnes,\n${TABLE}`],
  ["a wider summary", `Account,Owner,Opening,Closing\n123,Ann,0,18\n\n${TABLE}`],
  ["a space after each delimiter", 'id, a, b\n1, 5, "x"\n2, 6,"y"\n3, 7, z\n'],
])("%s need no option", async (_, content) => {
  const result = await compare(file(TABLE.replace("z", "w")), file(content), KEY);
  expect([marks(result), result.rows.unchanged]).toEqual([["~3"], 2]);
});

test("commas in every row do not outweigh the header's semicolons", async () => {
  expect(await rowsOf(file("id;v\n1;1,5\n"))).toEqual([["1", "1,5"]]);
  expect(await rowsOf(file("1;1,5\n"), { decimal: ",", noHeader: true })).toEqual([["1", "1.5"]]);
});

test("repeated names take their group's, and the ledger has every line", async () => {
  const path = file("id,Sales,,Costs,\n,Q1,Q2,Q1,Q2\n1,2,3,4\nTotal,2,3,4,0\nnote\n");
  const result = await compare(path, path, { headerRows: 2, skipFooter: 2, padRows: true, ...KEY });
  expect(result.columns).toEqual(["Sales Q1", "Sales Q2", "Costs Q1", "Costs Q2"]);
  const left_out = [
    { reason: "title", rows: 1 },
    { reason: "footer", rows: 2 },
  ];
  expect(result.ledger?.[0].rows).toEqual({ held: 4, compared: 1, left_out });
});

test("one file read under two sets of options differs from itself", async () => {
  const path = file(column("45292", "(5)"));
  for (const options of [{ dateSerials: "v" }, { accounting: true }, { skipFooter: 1 }])
    expect((await compare(path, { path, ...options }, KEY)).rows.unchanged).toBe(1);
});

test("a footer and nested records are found wherever the chunks end", async () => {
  const text = "a\r\nb\r\n\r\nc\r\n\r\n";
  const document =
    '{"n": 12, "a": {"x": [{"b": []}], "b": [{"id": 1}, {"id": 2}], "z": {}}, "b": [3]} {"a": {"b": [4]}}';
  for (let size = 1; size < 8; size++) {
    const chunksOf = (whole: string) => whole.match(new RegExp(`[^]{1,${size}}`, "g")) ?? [];
    let body = "";
    for await (const chunk of new Footer({ skipFooter: 2 }).cut(ReadableStream.from(chunksOf(text)))) body += chunk;
    const splitter = new JsonSplitter("", true, { records: "a.b" });
    const found = [...chunksOf(document), ""].flatMap((chunk) => [...splitter.push(chunk, !chunk)]);
    expect([body, found.map(([[, value]]) => value)]).toEqual(["a\r\nb\r\n", ["1", "2", "4"]]);
  }
});

test.each(['{"b": []}', '{"a": {}}', "[]", '{"a": [1]', '{"a": [1]} {}'])("%s has no whole records at a", (document) =>
  expect(read(file(document), { records: "a" })).rejects.toMatchObject({ code: "BAD_FILE" }),
);

test("a GeoJSON feature has a column for each property", async () => {
  const feature = { type: "Feature", geometry: null, properties: { id: 7, type: "park" } };
  const path = folder.write("a.geojson", JSON.stringify({ type: "FeatureCollection", features: [feature] }));
  expect(await read(path, { records: "features" })).toMatchObject({
    names: ["type", "geometry", "id", "properties.type"],
    rows: [["Feature", null, "7", "park"]],
  });
});

test("a time with its own zone is not moved again by the side's", async () => {
  const typed = await parquet("select range as id, timestamp '2024-02-13 08:00' as v from range(2)");
  const path = file(column("13/02/2024 10:00 +0200", "13/02/2024 17:00"));
  const side = { path, dateFormat: ["%d/%m/%Y %H:%M %z", "%d/%m/%Y %H:%M"], timezone: "Asia/Tokyo" };
  expect((await compare(typed, side, KEY)).result).toBe("same");
});

test("only a near name is offered", () => {
  const offered = ["nmae", "idd", "nope", "at", "date"].map((wanted) => didYouMean(wanted, ["id", "name"]));
  expect(offered).toEqual(['Did you mean "name"? ', 'Did you mean "id"? ', "", "", ""]);
});
