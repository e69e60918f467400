import { parseRequest, parseRunOptions } from "../../../conf/request.js";
import { type DiffOptions, diff } from "../../../src/index.js";
import { compare } from "../../../src/workflows/compare/compare.js";
import { findAndReport } from "../../../src/workflows/execute.js";
import { compareMany } from "../../../src/workflows/tables/many.js";

/** Text that some format would take for its own syntax. */
export const AWKWARD = [
  "<script>alert(1)</script>",
  '"><img src=x onerror=alert(1)>',
  "</td></tr></table></details><!--",
  "a | b \\| c \\\\| d",
  "`code` ``more`` **bold** _it_ ~~gone~~ $x$",
  "[link](http://localhost/x) ![i](http://localhost/i.png)",
  "@someone #12 :tada: me@example.com",
  "&amp; &#60; ]]>",
  "=SUM(A1:A9)",
  "+cmd|' /c'!A0",
  "-2+3",
  " @lead",
  "\u001b[31mred\u001b]0;title\u0007",
  "csi\u009b2J nul\u0000 del\u007f",
  "rtl\u202egpj.exe",
  'line\n# two\r\n"three", four;\tfive',
  "日本語 😀",
];

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
export const TERMINAL_CODES = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e]/;

export const AWKWARD_COLUMN = "<b>|*x*|`\u001b[1m";

/** Every awkward text as a key, as a changed value and in a one-sided row, under awkward names. */
export const awkward = (options: Partial<DiffOptions> = {}) =>
  diff({
    sources: [
      {
        name: "<i>old</i> *|",
        rows: AWKWARD.flatMap((text) => [
          { id: text, [AWKWARD_COLUMN]: text, n: 1 },
          { id: `${text} gone`, [AWKWARD_COLUMN]: text, n: 1 },
        ]),
      },
      { name: "=new", rows: AWKWARD.map((text) => ({ id: text, [AWKWARD_COLUMN]: "plain", n: 2, "<u>extra": text })) },
    ],
    key: ["id"],
    samples: 100,
    ...options,
  });

export const BEFORE = [
  { id: 1, name: "Ada", city: "London", total: 10.5 },
  { id: 2, name: "Grace", city: null, total: 20 },
  { id: 3, name: "Edsger", city: "Austin", total: 30 },
  { id: 4, name: "Alan", city: "Wilmslow", total: 40 },
  { id: 6, name: "Niklaus", city: "Zürich", total: 60 },
];

export const AFTER = [
  { id: 1, name: "Ada", city: "London", total: 10.5 },
  { id: 2, name: "Grace ", city: "", total: 20 },
  { id: 4, name: "Alan", city: "Wilmslow", total: -41 },
  { id: 5, name: "Barbara", city: "Boston", total: 50 },
  { id: 6, name: "Nik\u200blaus", city: "Zu\u0308rich", total: 60 },
];

export const people = (options: Partial<DiffOptions> = {}) =>
  diff({ sources: [BEFORE, AFTER], key: ["id"], ...options });

/** 300 orders: every 3rd costs 1 more, every 5th name is in capitals, and every 50th has a space after it instead. */
export function orders(count = 300) {
  const before = Array.from({ length: count }, (_, id) => ({
    id,
    name: `Buyer ${"xyz"[id % 3]}`,
    amount: 2 * id,
    city: "Oslo",
  }));
  const after = before.map(({ id, name, amount, city }) => ({
    id,
    name: id % 50 === 0 ? `${name} ` : id % 5 === 0 ? name.toUpperCase() : name,
    amount: id === 201 ? -5000 : id % 3 === 0 ? amount + 1 : amount,
    city: id === 299 ? "Tromsø" : city,
  }));
  return [before.filter(({ id }) => id !== 7), after.filter(({ id }) => id !== 11 && id !== 13)];
}

/** A run with a table of every outcome. */
export function manyTables(given: Partial<DiffOptions> = {}) {
  const job = (name: string, left: unknown[], right: unknown[], key: string[]) => ({
    name,
    request: parseRequest({ ...given, key, sources: [left, right] }),
  });
  const jobs = [
    job("same", [{ code: "a" }], [{ code: "a" }], ["code"]),
    job("people", BEFORE, AFTER, ["id"]),
    job("../<tags>", ["x", "y"], ["x", "z"], []),
    job("broken", [{ id: 1 }], [{ id: 1 }], ["nope"]),
    { name: "lost", result: "missing" as const },
    { name: "fresh", result: "new" as const },
  ];
  return findAndReport({ options: parseRunOptions(given), sources: [], runs: [] }, {}, (runtime, keepsAll) =>
    compareMany(runtime, jobs, ({ request }) => compare(runtime, request, keepsAll)),
  );
}
