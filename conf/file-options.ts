import * as z from "zod";
import { count, list, type Options, repeated, toggle, value, words } from "./option.js";

const CHARACTER_NAMES: Record<string, string> = { tab: "\t", "\\t": "\t", space: " ", none: "" };
const character = (expected: string, pattern: RegExp) =>
  z
    .string(expected)
    .transform((given) => CHARACTER_NAMES[given.toLowerCase()] ?? given)
    .refine((given) => pattern.test(given), expected)
    .optional();

const group = "files";

/** How files are read. Each may be set for the whole run or for one side. */
export const FILE_OPTIONS = {
  format: value(words.optional(), {
    group,
    aliases: ["inputFormat"],
    help: "The files' format, where the extension does not say",
  }),
  sheet: value(z.union([words, z.number().transform(String)], "must be a name or a number").optional(), {
    group,
    help: "The sheet of a workbook, by name or by number from 1; '*' for every sheet",
  }),
  encoding: value(words.optional(), { group, help: "The encoding of text files (default: utf-8)" }),
  delimiter: value(character('must be one to four characters, or "tab"', /^[^\r\n"]{1,4}$/), {
    group,
    help: "What separates the cells of a CSV file (default: found from the header)",
  }),
  quote: value(character('must be one character, or "none"', /^[!-~]?$/), {
    group,
    help: 'What quotes the cells of a CSV file, or "none" (default: ")',
  }),
  decimal: value(character('must be "." or ","', /^[.,]$/), { group, help: "The decimal mark of numbers in text" }),
  thousands: value(character(`must be one of . , ' _ or "space"`, /^[.,'_ ]$/), {
    group,
    help: "The mark that groups the digits of numbers in text",
  }),
  units: list({ group, help: "Signs and units to take off numbers in text, such as $, % or kg" }),
  percent: toggle({ group, help: "Read 12 % in text as 0.12" }),
  accounting: toggle({ group, help: "Read (12.00), 12.00- and −12.00 in text as negative numbers" }),
  dateFormat: repeated(
    z.union([words.transform((one) => [one]), z.array(words).readonly()], "must be a format").default([]),
    { group, help: "How dates in text are written, such as DD/MM/YYYY; repeat for several" },
  ),
  dateSerials: list({ group, help: "Columns whose numbers are a spreadsheet's dates, such as 45292" }),
  nullValues: list({ group, help: "Cells of text that stand for NULL, such as NA or \\N" }),
  skipRows: value(count(0).optional(), { group, help: "Lines to skip above the header (default: a title is found)" }),
  headerRows: value(count(1).optional(), { group, help: "Rows that the header takes up (default: 1)" }),
  skipFooter: value(count(0).optional(), { group, help: "Lines to leave out at the end, such as totals and notes" }),
  padRows: toggle({ group, help: "Read the cells that a short row lacks as NULL" }),
  records: value(words.optional(), {
    group,
    help: "The array that holds the rows of a JSON document, such as data.items",
  }),
  noHeader: toggle({ group, help: "The first line is a row; columns are called column1, column2 and so on" }),
  head: value(count(1).optional(), { group, help: "Read only the first N rows of each file source" }),
} satisfies Options;

/** An argument that ends so is a file, not a table. */
export const FILE_EXTENSION = /\.((csv|tsv|txt|json|geojson|jsonl|ndjson)(\.(gz|zst|zstd))?|parquet|pq|avro|xlsx)$/i;

export const FILE_SCHEMES = ["file", "http", "https", "s3", "s3a", "gs", "az", "abfs", "abfss"];
