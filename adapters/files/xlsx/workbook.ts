import { posix } from "node:path";
import type { Archive } from "./archive.js";

/** How a number's format shows it. A clock shows no date, and an elapsed time may pass 24 hours. */
export type Display = "number" | "date" | "timestamp" | "clock" | "elapsed";

export interface Sheet {
  readonly name: string;
  readonly part: string;
  readonly isHidden: boolean;
}

export interface Workbook {
  readonly sheets: readonly Sheet[];
  readonly strings: readonly string[];
  /** By the index of a cell's style. */
  readonly displays: readonly Display[];
  readonly startsIn1904: boolean;
  /** Its writer left the formulas for a spreadsheet program to calculate, so a result of 0 may be a placeholder. */
  readonly awaitsCalculation: boolean;
}

const isTrue = (flag: string | undefined): boolean => flag === "1" || flag === "true";

/** XML cannot hold control characters, so they are written as _x000D_. Half of a surrogate pair is no text, and stays so. */
export const unescaped = (text: string): string =>
  text.includes("_x")
    ? text
        .replace(/_x([\da-fA-F]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
        .replace(/\p{Surrogate}/gu, (half) => `_x${half.charCodeAt(0).toString(16).toUpperCase()}_`)
    : text;

/** The formats that ECMA-376 gives a number and no code. */
function builtInDisplay(id: number): Display {
  if (id === 22) return "timestamp";
  if (id === 46) return "elapsed";
  if ((id >= 18 && id <= 21) || [32, 33, 45, 47].includes(id)) return "clock";
  return (id >= 14 && id <= 17) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? "date" : "number";
}

function displayOf(code: string): Display {
  const unquoted = code.replace(/"[^"]*"|[\\_*]./g, "");
  if (/\[(h+|m+|s+)\]/i.test(unquoted)) return "elapsed";
  const letters = unquoted.replace(/\[[^\]]*\]|General|AM\/PM/gi, "");
  if (/#|0[.,]0/.test(letters)) return "number";
  if (/[hs]/i.test(letters)) return /[yd]/i.test(letters) ? "timestamp" : "clock";
  return /[ymd]/i.test(letters) ? "date" : "number";
}

async function relationsOf(archive: Archive, part: string) {
  const folder = posix.dirname(part);
  const relations: { id: string; type: string; part: string }[] = [];
  await archive.visit(posix.join(folder, "_rels", `${posix.basename(part)}.rels`), {
    open(_, { Id: id, Type: type = "", Target: target = "" }) {
      if (id) relations.push({ id, type: posix.basename(type), part: posix.resolve("/", folder, target).slice(1) });
    },
  });
  return relations;
}

/** Whether a tag holds the text of a string. rPh holds the pronunciation of Japanese text. */
export const isText = (path: readonly string[]): boolean => path.at(-1) === "t" && !path.includes("rPh");

async function readStrings(archive: Archive, part: string): Promise<string[]> {
  const strings: string[] = [];
  await archive.visit(part, {
    open: (tag) => tag === "si" && strings.push(""),
    text(text, path) {
      if (isText(path)) strings[strings.length - 1] += text;
    },
  });
  return strings.map(unescaped);
}

async function readDisplays(archive: Archive, part: string): Promise<Display[]> {
  const custom = new Map<number, Display>();
  const displays: Display[] = [];
  await archive.visit(part, {
    open(tag, { numFmtId, formatCode = "" }, path) {
      const id = Number(numFmtId ?? 0);
      if (tag === "numFmt" && path[1] === "numFmts") custom.set(id, displayOf(formatCode));
      else if (tag === "xf" && path[1] === "cellXfs") displays.push(custom.get(id) ?? builtInDisplay(id));
    },
  });
  return displays;
}

export async function readWorkbook(archive: Archive): Promise<Workbook> {
  const main = (await relationsOf(archive, "")).find(({ type }) => type === "officeDocument")?.part ?? "";
  if (!main.endsWith(".xml")) throw new Error("it holds no workbook");
  const relations = await relationsOf(archive, main);
  const partOf = (wanted: string) => relations.find(({ type }) => type === wanted)?.part ?? "";
  const sheets: Sheet[] = [];
  const settings: Record<string, string | undefined> = { calcOnSave: "1" };
  await archive.visit(main, {
    open(tag, attributes) {
      if (tag === "workbookPr" || tag === "calcPr") Object.assign(settings, attributes);
      const { name = "", state = "" } = attributes;
      const wanted = Object.entries(attributes).find(([key]) => key.endsWith(":id"))?.[1];
      const found = tag === "sheet" && relations.find(({ id, type }) => id === wanted && type === "worksheet");
      if (found) sheets.push({ name, part: found.part, isHidden: /hidden/i.test(state) });
    },
  });
  return {
    sheets,
    strings: await readStrings(archive, partOf("sharedStrings")),
    displays: await readDisplays(archive, partOf("styles")),
    startsIn1904: isTrue(settings.date1904),
    // Excel lists the cells that it has calculated in calcChain.
    awaitsCalculation: isTrue(settings.fullCalcOnLoad) || (!isTrue(settings.calcOnSave) && !partOf("calcChain")),
  };
}
