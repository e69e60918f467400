import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type * as Library from "../../src/index.js";
import { demandEqual } from "./check.js";
import type { Random } from "./random.js";

// Documents of their own, since the tables of a case have none. The model sees each as a list of its leaves.

type Leaves = Map<string, number | string>;

const OPEN = [
  "doc.total",
  "doc.meta.ts",
  'doc.meta["a b"]',
  "doc.items[].price",
  "doc.items[0].price",
  "doc.items[].sku",
  "doc.meta",
];

function leaves(random: Random): Leaves {
  const items = [0, 1].flatMap((index): [string, number | string][] => [
    [`doc.items[${index}].price`, random.integer(0, 3)],
    [`doc.items[${index}].sku`, random.pick(["a", "1", 'é"'])],
  ]);
  return new Map([["doc.total", random.integer(0, 3)], ["doc.meta.ts", "x"], ['doc.meta["a b"]', 1], ...items]);
}

function edited(before: Leaves, random: Random): Leaves {
  const edit = (value: number | string) => (typeof value === "number" ? value + random.pick([1, -1, 2]) : `${value}y`);
  return new Map([...before].map(([path, value]) => [path, random.chance(0.12) ? edit(value) : value]));
}

function documentOf(own: Leaves, random: Random): object {
  const object = (members: object) => Object.fromEntries(random.shuffled(Object.entries(members)));
  const item = (index: number) =>
    object({ price: own.get(`doc.items[${index}].price`), sku: own.get(`doc.items[${index}].sku`) });
  const meta = object({ ts: own.get("doc.meta.ts"), "a b": own.get('doc.meta["a b"]') });
  return object({ total: own.get("doc.total"), meta, items: [item(0), item(1)] });
}

const anyItem = (path: string) => path.replace(/\[\d+\]/, "[]");
const covers = (given: string | undefined, path: string) =>
  given && [path, anyItem(path)].some((one) => one.startsWith(given));

/** Compares documents with a path left out and a tolerance on another, as structs, or as JSON in cells or texts. */
export async function tryPaths(product: typeof Library, random: Random, folder: string): Promise<void> {
  const left = Array.from({ length: random.integer(1, 30) }, () => leaves(random));
  const sides = [left, left.map((own) => edited(own, random))];
  // Beside a JSON file, a text would be a JSON string.
  const isText = random.chance(0.3);
  const sources = sides.map((rows, side) => {
    const records = rows.map((own, id) => ({ id, doc: documentOf(own, random) }));
    if (isText && (side === 0 || random.chance(0.5)))
      return { rows: records.map(({ id, doc }) => ({ id, doc: JSON.stringify(doc) })) };
    const isCsv = isText || random.chance(0.5);
    const path = join(folder, `${side}.${isCsv ? "csv" : "jsonl"}`);
    const csv = records.map(({ id, doc }) => `${id},"${JSON.stringify(doc).replaceAll('"', '""')}"`);
    writeFileSync(path, (isCsv ? ["id,doc", ...csv] : records.map((record) => JSON.stringify(record))).join("\n"));
    return { path };
  });
  const [ignored, near] = [random.pick(OPEN), random.chance(0.6) ? random.pick(OPEN) : undefined];
  const result = await product.diff({
    sources,
    key: ["id"],
    ignoreColumns: [ignored],
    toleranceAbs: near ? [`${near}=1`] : [],
    samples: 100,
  });

  const changes = left.map((own, id) =>
    [...own].flatMap(([path, value]) => {
      const other = sides[1][id].get(path);
      const isNear = covers(near, path) && typeof value === "number" && Math.abs(value - Number(other)) <= 1;
      return value === other || isNear || covers(ignored, path) ? [] : [path];
    }),
  );
  const counts: Record<string, number> = {};
  for (const path of changes.flatMap((paths) => [...new Set(paths.map(anyItem))]))
    counts[path] = (counts[path] ?? 0) + 1;
  demandEqual("the changed paths", { ...result.changed_paths }, counts);
  demandEqual(
    "the paths of each row",
    result.differences.map(({ key, paths = [] }) => [key.id, paths.map(({ path }) => path).sort()]),
    changes.flatMap((paths, id) => (paths.length > 0 ? [[String(id), paths.sort()]] : [])),
  );
}
