import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { diff } from "../../src/index.js";
import { shellWord } from "../../src/output/report/escape.js";
import { copyTo } from "../adapters/files/writers.js";
import { condaEnvironment, execute } from "../servers/programs.js";
import { COMMAND } from "../support/command.js";
import { useFolder } from "../support/folder.js";

const folder = useFolder();
const page = readFileSync(new URL("../../docs/python.md", import.meta.url), "utf8");
const recipe = [...page.matchAll(/```python\n(.*?)```/gs)].map(([, code]) => code).join("\n");
let python: string;

beforeAll(async () => {
  python = join(await condaEnvironment("pandas", "polars", "pyarrow", "openpyxl"), "bin", "python");
  chmodSync(
    folder.write("bin/datadiff", `#!/bin/sh\nexec ${shellWord(process.execPath)} ${shellWord(COMMAND)} "$@"`),
    0o755,
  );
}, 900_000);

/** The last line that a program prints, as JSON. */
async function printedBy(program: string) {
  const env = { ...process.env, PATH: folder.path("bin") + delimiter + process.env.PATH };
  const { stdout } = await execute(python, ["-c", program], { env, cwd: folder.root });
  return JSON.parse(stdout.trim().split("\n").at(-1));
}

test("the recipe gives back the differences of pandas and Polars frames", async () => {
  const found = await printedBy(`${recipe}
import polars as pl
indexed = datadiff(old.set_index("id"), new.set_index("id"), "-k", "id")[1]
polars = datadiff(pl.from_pandas(old), pl.from_pandas(new), "-k", "id")[1]
same, nothing = datadiff(old.iloc[[2, 0, 1]], pl.from_pandas(old))
try:
    datadiff(old, new, "-k", "nope")
except RuntimeError as error:
    failure = str(error)
records = lambda frame: json.loads(frame.to_json(orient="records"))
print(json.dumps([records(changes), records(indexed), polars.to_dicts(), same["result"], len(nothing), failure]))`);
  const changes = [
    { kind: "changed", id: "2", column: "status", left: "pending", right: "active" },
    { kind: "removed", id: "3", column: null, left: "(present)", right: "(missing)" },
    { kind: "added", id: "4", column: null, left: "(missing)", right: "(present)" },
  ];
  expect(found).toEqual([changes, changes, changes, "same", 0, expect.stringContaining('no column "nope"')]);
});

test("the recipe compares durations by their length, whatever their unit", async () => {
  const found = await printedBy(`${recipe}
import polars as pl
polars = lambda count, unit: pl.DataFrame({"wait": pl.Series([count], dtype=pl.Duration(unit))})
pandas = lambda count, unit: pd.DataFrame({"wait": pd.Series([count], dtype=f"timedelta64[{unit}]")})
pairs = [(polars(5, "ms"), polars(5, "us")), (pandas(5, "s"), pandas(5, "ms")), (pandas(5, "s"), polars(5000, "ms"))]
print(json.dumps([datadiff(*pair)[0]["result"] for pair in pairs]))`);
  expect(found).toEqual(["different", "different", "same"]);
});

test("openpyxl reads the workbook's types and marks", async () => {
  const table = (name: string, total: string, code: string) =>
    copyTo(
      folder.path(name),
      `select 9007199254740993 as id, ${total}::decimal(9, 2) as total, '007' as zip, '${code}' as code
        union all select 2, 5, 'constructor', '${code}'`,
    );
  const sources = [await table("a.parquet", "12.5", "=1+1"), await table("b.parquet", "null", " 1e5")];
  await diff({ sources, key: "id", out: folder.path("report.xlsx") });
  const [names, rows] = await printedBy(`import json, openpyxl
book = openpyxl.load_workbook("report.xlsx")
cell = lambda c: [c.value, c.data_type, c.number_format, c.fill.fgColor.rgb[2:] if c.fill.fill_type else None]
print(json.dumps([book.sheetnames, [[cell(c) for c in row] for row in book["Changed"].iter_rows(min_row=2)]]))`);
  const text = (value: string, fill: string | null = null) => [value, "s", "General", fill];
  const codes = [text("=1+1", "FFD7D5"), text(" 1e5", "CCFFD8")];
  expect(names).toEqual(["Summary", "Changed"]);
  expect(rows).toEqual([
    [[2, "n", "General", null], [5, "n", "0.00", null], [5, "n", "0.00", null], text("constructor"), ...codes],
    [text("9007199254740993"), [12.5, "n", "0.00", "FFD7D5"], text("NULL", "CCFFD8"), text("007"), ...codes],
  ]);
});
