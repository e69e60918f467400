import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { ZipFile } from "yazl";
import { compare, compareEveryWay, marks } from "../../support/compare.js";
import { useFolder } from "../../support/folder.js";
import { read, rowsOf } from "./read.js";

const folder = useFolder();
let files = 0;

const STRINGS = "<si><t>id</t></si><si><r><t>a_x000D_</t></r><r><t> &amp; b</t></r><rPh><t>sound</t></rPh></si>";
const STYLES = `<numFmts><numFmt numFmtId="164" formatCode="dd\\.mm\\.yyyy hh:mm"/><numFmt numFmtId="165" formatCode='[Red]0" days"'/></numFmts>
  <cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs>${[0, 14, 164, 21, 46, 165].map((id) => `<xf numFmtId="${id}"/>`).join("")}</cellXfs>`;

async function workbook(sheets: Record<string, string>, settings = ""): Promise<string> {
  const names = Object.keys(sheets);
  const relation = (type: string, target: string) =>
    `<Relationship Id="${target}" Type="http://example.org/${type}" Target="${target}"/>`;
  const zip = new ZipFile();
  const add = (part: string, content: string) => zip.addBuffer(Buffer.from(`<root>${content}</root>`), part);
  add("_rels/.rels", relation("officeDocument", "xl/workbook.xml"));
  add("xl/workbook.xml", `${settings}${names.map((name) => `<sheet name="${name}" r:id="${name}.xml"/>`).join("")}`);
  add(
    "xl/_rels/workbook.xml.rels",
    [
      relation("styles", "/xl/styles.xml"),
      relation("sharedStrings", "strings.xml"),
      ...names.map((name) => relation("worksheet", `${name}.xml`)),
    ].join(""),
  );
  add("xl/styles.xml", STYLES);
  add("xl/strings.xml", STRINGS);
  for (const name of names) add(`xl/${name}.xml`, `<sheetData>${sheets[name]}</sheetData>`);
  zip.end();
  return folder.write(`${files++}.xlsx`, await buffer(zip.outputStream));
}

const text = (value: string, place = "") => `<c ${place && `r="${place}"`} t="inlineStr"><is><t>${value}</t></is></c>`;
const number = (value: string, style = 0) => `<c s="${style}"><v>${value}</v></c>`;
const row = (...cells: string[]) => `<row>${cells.join("")}</row>`;

test("cells are read by their values, not as they are shown", async () => {
  const cells = [
    ['<c t="s"><v>1</v></c>', "a\r & b"],
    [number("1.1000000000000001"), "1.1"],
    [number("432.33999633789062"), "432.3399963378906"],
    [number("0.1234567890123456789012"), "0.1234567890123456789012"],
    [number("1.5E-7"), "0.00000015"],
    [number("1E+21"), "1000000000000000000000"],
    [number("9007199254740993"), "9007199254740993"],
    [number("47485", 1), "2030-01-02"],
    [number("47485.5", 1), "2030-01-02 12:00:00"],
    [number("47485.127843495371", 2), "2030-01-02 03:04:05.678"],
    [number("59", 1), "1900-02-28"],
    [number("0.75", 3), "18:00:00"],
    [number("1.25", 4), "30:00:00"],
    [number("3", 5), "3"],
    ['<c t="b"><v>1</v></c>', "true"],
    ['<c t="e"><f>1/0</f><v>#DIV/0!</v></c>', "#DIV/0!"],
    ["<c><f>A1+1</f></c>", "=A1+1"],
    [text(""), ""],
    ["<c/>", null],
  ];
  const { rows } = await read(
    await workbook({
      a: row(...cells.map((_, index) => text(`c${index}`))) + row(...cells.map(([xml]) => String(xml))),
    }),
  );
  expect(rows).toEqual([cells.map(([, value]) => value)]);
});

test("the 1904 date system, and --decimal, which is for text cells", async () => {
  const path = await workbook(
    { a: row(text("a"), text("b"), text("c")) + row(number("1", 1), number("1.234"), text("1.234")) },
    '<workbookPr date1904="1"/>',
  );
  expect(await rowsOf(path, { decimal: ",", thousands: "." })).toEqual([["1904-01-02", "1.234", "1234"]]);
});

test("a table below a title and away from the corner, against its CSV", async () => {
  const path = await workbook({
    a: `${row(text("Report"))}<row r="4">${text("id", "B4")}${text("v")}</row>${row(text("1", "B5"))}<row r="9">${text("2", "B9")}${number("2.5")}</row>`,
  });
  expect(marks(await compareEveryWay(path, folder.write("a.csv", "id,v\n1,\n2,2.51\n"), { key: ["id"] }))).toEqual([
    "~2",
  ]);
});

test("sheets are chosen by name or number", async () => {
  const path = await workbook({ First: row(text("a")), Second: row(text("b")) });
  expect(await read(path)).toMatchObject({ names: ["a"] });
  for (const sheet of ["second", 2]) expect(await read(path, { sheet })).toMatchObject({ names: ["b"] });
  await expect(read(path, { sheet: "Secnd" })).rejects.toThrow('Did you mean "Second"?');
});

async function verdict(left: string, right: string, options = {}) {
  const { result, gaps } = await compare(left, right, options);
  return [result, ...gaps.map(({ kind, source }) => `${kind} ${source}`)];
}

test("sheets that were not read are a gap, and inconclusive where their cells differ", async () => {
  const First = row(text("id")) + row(number("1"));
  const base = await workbook({ First, More: row(text("id"), number("1.1")) });
  const both = ["other_sheets left", "other_sheets right"];
  const restyled = await workbook({ First, Empty: row("<c/>"), More: row('<c t="s"><v>0</v></c>', number("1.10", 5)) });
  expect(await verdict(base, restyled)).toEqual(["same", ...both]);
  const changed = await workbook({ First, More: row(text("id"), number("1.2")) });
  expect(await verdict(base, changed)).toEqual(["inconclusive", ...both]);
  const moved = await workbook({ First, More: row() + row(text("id"), number("1.1")) });
  expect(await verdict(base, moved)).toEqual(["inconclusive", ...both]);
  expect(await verdict(await workbook({ First, Empty: "" }), base)).toEqual(["inconclusive", "other_sheets right"]);
  expect(await verdict(base, folder.write("first.csv", "id\n1\n"))).toEqual(["same", "other_sheets left"]);
  expect(await verdict(base, changed, { sheet: "First" })).toEqual(["same"]);
});

const ON_LOAD = '<calcPr fullCalcOnLoad="1"/>';

test.each([
  ["no result", "<c><f>1+1</f></c>", "", false],
  ["no result of text", '<c t="str"><f>A1</f></c>', "", false],
  ["openpyxl's empty result", "<c><f>1+1</f><v/></c>", ON_LOAD, false],
  ["XlsxWriter's 0", "<c><f>1+1</f><v>0</v></c>", ON_LOAD, false],
  ["XlsxWriter's 0 in manual mode", "<c><f>1+1</f><v>0</v></c>", '<calcPr calcMode="manual" calcOnSave="0"/>', false],
  ["a result that the writer was given", "<c><f>1+1</f><v>2</v></c>", ON_LOAD, true],
  ["a plain 0", number("0"), ON_LOAD, true],
  ["a calculated 0", "<c><f>1-1</f><v>0</v></c>", '<calcPr calcId="191029"/>', true],
  ["calculated empty text", '<c t="str"><f>""</f><v></v></c>', '<calcPr iterate="false"/>', true],
])("formulas: %s", async (_, cell, settings, isCalculated) => {
  const path = await workbook({ a: row(text("id"), text("v")) + row(number("1"), cell) }, settings);
  expect(await verdict(path, path)).toEqual(
    isCalculated ? ["same"] : ["inconclusive", "uncalculated left", "uncalculated right"],
  );
});

test("what is no workbook is refused", async () => {
  await expect(read(folder.write("text.xlsx", "id,v\n"))).rejects.toThrow("cannot be read as xlsx");
  await expect(read(folder.write("old.xlsx", Buffer.from("d0cf11e0a1b11ae1", "hex")))).rejects.toThrow(
    "has a password",
  );
  await expect(read(await workbook({ a: "<row><c>" }))).rejects.toThrow("cannot be read as xlsx");
});

test("a boolean equals TRUE as a spreadsheet exports it, while text keeps its case", async () => {
  const flag = (value: number) => `<c t="b"><v>${value}</v></c>`;
  const rows = [1, 0, 1].map((value, id) => row(number(String(id)), flag(value), text("true")));
  const sheet = await workbook({ one: row(text("id"), text("flag"), text("word")) + rows.join("") });
  const csv = folder.write("flags.csv", "id,flag,word\n0,TRUE,true\n1,False,TRUE\n2,FALSE,true\n");
  expect((await compareEveryWay(sheet, csv, { key: "id" })).changed_columns).toEqual({ flag: 1, word: 1 });
});

test("the options for text, footers and headers hold for a sheet", async () => {
  const rows = [
    row(text("id"), text("day"), text("sum")),
    row(text("no."), text("local", "B2"), text("EUR")),
    row(number("1"), text("13.02.2024"), text("1.234,50 €")),
    row(number("2"), number("45292"), number("0.5")),
    row(text("Total"), number("1235", 0)),
    row(),
  ];
  const path = await workbook({ Data: rows.join("") });
  const options = { dateFormat: "DD.MM.YYYY", dateSerials: "day", thousands: ".", units: "€" };
  expect(await rowsOf(path, { ...options, headerRows: 2, skipFooter: 1 })).toEqual([
    ["1", "2024-02-13", "1234.50"],
    ["2", "2024-01-01", "0.5"],
  ]);
  await expect(compare(path, path, { key: ["account"] })).rejects.toThrow(/--1.skip-rows N.*--sheet NAME/);
});

test("cells that other writers spell oddly stay apart, and two in one place are refused", async () => {
  const cells = ['<c t="b"><v>TRUE</v></c>', number("9007199254740993.0"), text("a_xD801_")];
  const path = await workbook({ One: row(text("a"), text("b"), text("c")) + row(...cells) });
  expect(await rowsOf(path)).toEqual([["true", "9007199254740993.0", "a_xD801_"]]);
  const crowded = await workbook({ One: row(text("a")) + row(text("x", "A2"), text("y", "A3")) });
  await expect(rowsOf(crowded)).rejects.toThrow("two cells in one column");
});

test("rows are skipped whole, whatever line breaks they hold", async () => {
  const rows = [[text("A\nreport")], [text("id"), text("v")], [number("1"), text("a\nb")], [text("The\nend")], []];
  const path = await workbook({ One: rows.map((cells) => row(...cells)).join("") });
  expect(await rowsOf(path, { skipRows: 1, skipFooter: 1 })).toEqual([["1", "a\nb"]]);
});
