import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { MAX_ROW_BYTES } from "../../../adapters/files/limits.js";
import { compare, compareEveryWay, marks } from "../../support/compare.js";
import { useFolder } from "../../support/folder.js";
import { read, rowsOf } from "./read.js";
import { copyTo } from "./writers.js";

const folder = useFolder();
let files = 0;
const csv = (content: string | Uint8Array, extension = "csv") => folder.write(`${files++}.${extension}`, content);
const manyRows = (count: number, from = 0) =>
  Array.from({ length: count }, (_, index) => `${from + index},x\n`).join("");

const CLEAN = 'id,name,city\n1,Zoë,"Lyon, FR"\n2,Ann,\n';

describe("a file as people save it reads as the clean one", () => {
  test.each<[string, string | Uint8Array, object?]>([
    ["a byte-order mark and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
    ["CRLF, and a bare line feed in the header", CLEAN.replaceAll("\n", "\r\n").replace("name", '"name\n"')],
    ["line feeds, and CRLF in the header", CLEAN.replace("name", '"name\r\n"')],
    ["a byte-order mark before a quote", `\uFEFF"id"${CLEAN.slice(2)}`],
    ["old Macintosh line ends", CLEAN.replaceAll("\n", "\r")],
    ["mixed line ends", 'id,name,city\n1,Zoë,"Lyon, FR"\r\n2,Ann,'],
    ["semicolons", "id;name;city\n1;Zoë;Lyon, FR\n2;Ann;\n"],
    ["tabs", "id\tname\tcity\n1\tZoë\tLyon, FR\n2\tAnn\t\n"],
    ["a sep= line", "sep=^\r\nid^name^city\r\n1^Zoë^Lyon, FR\r\n2^Ann^\r\n"],
    ["a title", `Customers, by city\n\n${CLEAN}`],
    ["a padded title and empty rows", 'Customers;;\n;;\nid;name;city\n1;Zoë;Lyon, FR\n;;\n\n  \n2;Ann;\n"";"";""\n'],
    ["empty columns on both sides", ',id,name,city,,\n,1,Zoë,"Lyon, FR",,\n,2,Ann,,,\n'],
    ["spaces around the names", CLEAN.replace("id,name,city", " id , name,city\u00A0")],
    ["gzip, whatever its name", gzipSync(CLEAN)],
    ["Windows-1252", Buffer.from(CLEAN, "latin1"), { encoding: "windows-1252" }],
    ["UTF-16", Buffer.from(`\uFEFF${CLEAN}`, "utf16le"), { encoding: "utf-16le" }],
    ["lines to skip", `a,b,"c\nd,e,f\n${CLEAN}`, { skipRows: 2 }],
    ["a word for NULL", CLEAN.replace("Ann,", "Ann,\\N"), { nullValues: "NA,\\N" }],
    ["single quotes", CLEAN.replaceAll('"', "'"), { quote: "'" }],
  ])("%s", async (_, content, options = {}) => {
    const { names, rows } = await read(csv(content), { ...options });
    expect(names).toEqual(["id", "name", "city"]);
    expect(rows).toEqual([
      ["1", "Zoë", "Lyon, FR"],
      ["2", "Ann", null],
    ]);
  });

  test("other letter case and column order, with a planted change", async () => {
    const other = csv('CITY;Id;Name\nLyon, FR;1;Zoe\n"";2;Ann\n');
    expect(marks(await compareEveryWay(csv(CLEAN), other, { key: ["id"] }))).toEqual(["~1"]);
  });

  test.each([{}, { key: ["id"] }, { key: ["id"], asText: ["v"] }])(
    "quoted and bare empty cells, with %j",
    async (options) => {
      const { rows } = await compareEveryWay(csv('id,v\n1,\n2,""\n3,\n'), csv('id,v\n1,""\n2,\n3,x\n'), options);
      expect(rows.unchanged).toBe(2);
    },
  );

  test("zstd", async () => {
    const path = await copyTo(folder.path("a.csv.zst"), "select range as id from range(50000)");
    expect(await rowsOf(path)).toHaveLength(50_000);
    await expect(read(csv(readFileSync(path).subarray(0, 2000), "csv.zst"))).rejects.toThrow("cannot be read as zstd");
  });

  // By zstd 1.5, of "id\n7\n" and of "8\n". Each frame ends in a checksum.
  const [HEAD, MORE] = ["28b52ffd045829000069640a370af5e24459", "28b52ffd0458110000380a74823b92"];
  const zstd = (hex: string) => csv(Buffer.from(hex, "hex"), "csv.zst");

  test("zstd of several frames, among them ones to skip as pzstd writes", async () => {
    const skipped = "502a4d180400000012000000";
    expect(await rowsOf(zstd(skipped + HEAD + skipped + MORE))).toEqual([["7"], ["8"]]);
  });

  test.each([
    ["a changed byte", HEAD.replace("0a370a", "0a390a"), "its checksum is wrong"],
    ["a changed byte in a later frame", HEAD + MORE.replace("380a", "390a"), "its checksum is wrong"],
    ["no last byte", HEAD.slice(0, -2), "it ends early"],
    ["a dictionary in a later frame", `${HEAD}28b52ffd210702110000310a`, "with a dictionary"],
    ["less than it states", "28b52ffd2003110000310a", "not of the size"],
    ["text after it", `${HEAD}390a390a`, "other bytes follow"],
  ])("zstd with %s is refused", async (_, hex, reason) => {
    await expect(read(zstd(hex))).rejects.toThrow(reason);
  });
});

test("any cells survive quoting, in place or through a tidied copy", async () => {
  const cell = fc.string({ unit: fc.constantFrom(..."a1 ,;\t\"'\n\r\\é😀#"), maxLength: 6 });
  const rows = fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 9 });
  const property = fc.asyncProperty(
    rows,
    fc.constantFrom(",", ";", "\t"),
    fc.constantFrom("\n", "\r\n"),
    fc.boolean(),
    async (cells, delimiter, end, hasTitle) => {
      const table = cells.map((row, index) => [String(index), ...row]);
      const written = (value: string) => (/^[a\d]+$/.test(value) ? value : `"${value.replaceAll('"', '""')}"`);
      const lines = [...(hasTitle ? [["a"]] : []), ["id", "a", "b"], ...table].map(
        (row) => row.map(written).join(delimiter) + end,
      );
      const found = await read(csv(lines.join("")));
      expect([found.rows, found.table.exactRows]).toEqual([table, table.length]);
    },
  );
  await fc.assert(property, { numRuns: 25 });
});

describe("options say what is ambiguous", () => {
  test("numbers and dates, for one side", async () => {
    const left = csv("id,n,day\n1,1234.5,2030-02-01\n2,12345678901234567890.25,2030-01-13\n3,1,2030-01-02\n");
    const path = csv("id;n;day\n1;1.234,50;01/02/2030\n2;12.345.678.901.234.567.890,25;13/01/2030\n3;1;01/02/2030\n");
    const unsettled = await compare(left, path, { key: ["id"] });
    expect(unsettled.rows.changed).toBe(3);
    expect(unsettled.warnings).toEqual([
      expect.stringMatching(/^"n" in .*--2.decimal ',' --2.thousands '.'$/),
      expect.stringMatching(/^"day" in .*--2.date-format DD.MM.YYYY$/),
    ]);
    const settled = await compareEveryWay(
      left,
      { path, decimal: ",", thousands: ".", dateFormat: "DD/MM/YYYY" },
      { key: ["id"] },
    );
    expect([marks(settled), settled.changed_columns]).toEqual([["~3"], { day: 1 }]);
  });

  test("a cell that does not fit the option stays as written", async () => {
    const rows = await rowsOf(csv("a;b\n1.2.3;31/02/2030\n"), { thousands: ".", dateFormat: "%d/%m/%Y" });
    expect(rows).toEqual([["1.2.3", "31/02/2030"]]);
  });

  test.each([
    ["%T", "10:00:00", "10:00:00"],
    ["%X", "10:00:00", "10:00:00"],
    ["%-I %p", "5 PM", "17:00:00"],
    ["%M:%S", "20:30", "00:20:30"],
    ["%T.%n %z", "10:00:00.123456789 +02", "08:00:00.123456789"],
    ["%Z", "America/Lima", "05:00:00"],
  ])("a date format keeps the time of %s", async (format, written, time) => {
    const rows = await rowsOf(csv(`id,at\n1,13/02/2030 ${written}\n`), { dateFormat: `%d/%m/%Y ${format}` });
    expect(rows).toEqual([["1", `2030-02-13 ${time}`]]);
  });

  test("with a decimal comma, a point is no decimal mark", async () => {
    const path = csv("id;n;version\n1;1.500;1.2\n2;1,5;'1.2\n3;1.5;1.20\n");
    const options = { key: ["id"], decimal: "," };
    const other = csv("id;n;version\n1;1,5;1.2\n2;1,50;1.2\n3;1.5;1.2\n");
    expect((await compareEveryWay(path, other, options)).changed_columns).toEqual({ n: 1, version: 2 });
    const typed = await copyTo(
      folder.path("typed.parquet"),
      "from (values (1, 1.5, '1.2'), (2, 1.5, '''1.2'), (3, 1.5, '1.20')) t(id, n, version)",
    );
    const result = await compareEveryWay(path, typed, options);
    expect([marks(result), result.changed_columns]).toEqual([["~1", "~3"], { n: 2 }]);
  });

  test("with a decimal comma, a cell that has a point is shown as it is written", async () => {
    const path = csv("id;n\n1;8.3230\n2;'1.2\n");
    const typed = (value: string) =>
      copyTo(folder.path(`shown${value.length}.parquet`), `select range + 1 as id, ${value} as n from range(2)`);
    for (const other of [csv("id;n\n1;0\n2;0\n"), await typed("0"), await typed("'a'")]) {
      const { differences } = await compareEveryWay(path, other, { key: ["id"], decimal: "," });
      expect(differences.map(({ values }) => values.left?.n)).toEqual(["8.3230", "'1.2"]);
    }
  });

  test("with a decimal comma on one side, an apostrophe on the other is part of the cell", async () => {
    const comma = { path: csv("id;n\n1;1.5\n2;'1.5\n3;2,5\n"), decimal: "," };
    const point = csv("id,n\n1,'1.5\n2,'1.5\n3,2.5\n");
    const { differences } = await compareEveryWay(comma, point, { key: ["id"] });
    expect(differences.map(({ values }) => [values.left?.n, values.right?.n])).toEqual([["1.5", "'1.5"]]);
    expect((await compareEveryWay(comma, point, {})).rows).toMatchObject({ removed: 1, added: 1, unchanged: 2 });
  });

  test("rows that are to be padded do not make another delimiter look better", async () => {
    expect(await rowsOf(csv('id,note,n\n1,"a;b"\n'), { padRows: true })).toEqual([["1", "a;b", null]]);
    expect(await rowsOf(csv("Sales, March\nid;n;m\n1;2\n2;3;4\n"), { padRows: true })).toEqual([
      ["1", "2", null],
      ["2", "3", "4"],
    ]);
  });

  test("no header", async () => {
    expect((await read(csv("1,a\n2,b\n"))).warnings).toEqual([expect.stringContaining("--no-header")]);
    expect(await read(csv("1,a\n2,b\n"), { noHeader: true })).toMatchObject({
      names: ["column1", "column2"],
      rows: [
        ["1", "a"],
        ["2", "b"],
      ],
    });
  });

  test.each<[string, string | Uint8Array, RegExp, object?]>([
    ["two delimiters", "a,b;c\n1,2;3\n", /--delimiter/],
    ["another encoding", Buffer.from(CLEAN, "latin1"), /line 2.*\n.*--encoding/],
    [
      "another encoding far down",
      Buffer.from(`id,v\n${manyRows(90_000)}7,é\n`, "latin1"),
      /line 90002.*\n.*--encoding/,
    ],
    ["UTF-16", Buffer.from(CLEAN.replace("ë", "e"), "utf16le"), /--encoding utf-16le/],
    ["a date format with no year", CLEAN, /--date-format cannot be/, { dateFormat: "DD/MM" }],
    ["one mark for two purposes", CLEAN, /the same mark/, { decimal: ",", thousands: "," }],
  ])("%s is refused", async (_, content, message, options = {}) => {
    await expect(read(csv(content), { ...options })).rejects.toThrow(message);
  });
});

describe("no row is dropped silently", () => {
  test.each([
    ["too many cells", "id,v\n1,x\n2,x,y\n", "line 3: the row has 3 cells"],
    ["too few cells, after a line break in a cell", 'id,v\n1,"x\ny"\n2\n', "line 4: the row has 1 cell"],
    ["far down the file", `id,v\n${manyRows(90_000)}1,2,3\n${manyRows(5)}`, "line 90002"],
    ["a cut-off last line", `id,v\n${manyRows(90_000)}9`, "line 90002"],
    ["a quote that never closes", `id,v\n${manyRows(90_000)}1,"x\n2,y\n`, "line 90002: a quote is never closed"],
    ["a stray delimiter in a single column", "name\nAnn\nBo\nLee, Cy\n", "line 4: the row has 2 cells"],
    ["text after a quote", 'id,v\n1,"x"y\n', "line 2: text follows"],
    ["a row past the limit", `id,v\n1,${"x".repeat(MAX_ROW_BYTES)}\n`, "line 2: the row is longer than the limit"],
    ["no content", "", "is empty"],
  ])("%s", async (_, content, message) => {
    const path = csv(content);
    const failure = await compare(csv("id,v\n"), path, { key: ["id"] }).catch((error) => error);
    expect(failure).toMatchObject({ code: "BAD_FILE", problem: expect.stringContaining(path) });
    expect(failure.problem).toContain(message);
  });
});

describe("long rows", () => {
  const line = {
    csv: (id: number, v: string) => `${id},${v}\n`,
    jsonl: (id: number, v: string) => `${JSON.stringify({ id, v })}\n`,
  };
  test.each([
    ["csv", 34, 500_000],
    ["jsonl", 34, 500_000],
    ["csv", 200, 100_000],
    ["csv", 2, 17_000_000],
  ] as const)("%s: the last of %i rows of %i bytes is compared", async (format, count, bytes) => {
    const rows = Array.from({ length: count - 1 }, (_, id) => line[format](id, "x".repeat(bytes))).join("");
    const ending = (last: string) =>
      csv((format === "csv" ? "id,v\n" : "") + rows + line[format](count, "x".repeat(bytes) + last), format);
    const result = await compare(ending("a"), ending("b"), { key: ["id"] });
    expect(result.rows).toMatchObject({ changed: 1, unchanged: count - 1 });
  });
});

test.each<[string, string, object?]>([
  ["in place", 'a,b\r\n1,"x\r\n\r\n2,y"\r\n\r\n,\r\n"",""\r\n3,5" disk,\r\n ,'],
  ["in a copy", 'a,b\n1,"x\n\n2,y"\r\n \n,,,\n""\n3,5" disk,""\n ,\n'],
  ["with a long delimiter", "a→|b\n1→|→\n→|\n→|\n2→||\n3→|\n", { delimiter: "→|" }],
  ["with no header", ",\n\n1,2\n,\n3,4\n5,6\n", { noHeader: true }],
])("rows and padding are counted %s", async (_, content, options = {}) => {
  const { table, rows } = await read(csv(content), { ...options });
  expect([rows.length, table.exactRows, table.leftOut]).toEqual([3, 3, [{ reason: "padding", rows: 2 }]]);
});

test("spreadsheet damage is warned of, even where both sides have it", async () => {
  const content = `id,card\n${manyRows(5000)}5000,1.23457E+15\n`;
  const { warnings } = await compare(csv(content), csv(content), { key: ["id"] });
  expect(warnings[0]).toMatch(/line 5002: a spreadsheet has left a number/);
  expect((await read(csv("id,n\n1,1.5e+15\n2,1.234567890123E+15\n"))).warnings).toEqual([]);
});

test("repeated and missing names are told apart", async () => {
  expect((await read(csv("a,,a,A\n1,2,3,4\n"))).names).toEqual(["a", "column2", "a_2", "A"]);
});

test("a text file has a row for each line", async () => {
  expect(await rowsOf(csv('b,"\r\n\r\na\r\na', "txt"))).toEqual([["a"], ["a"], ['b,"'], [null]]);
  expect((await read(csv("a|b\n1|2\n", "txt"), { delimiter: "|" })).names).toEqual(["a", "b"]);
});
