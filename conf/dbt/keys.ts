import { splitList } from "../option.js";
import { tableIn, textIn } from "./files.js";
import { type Annotated, type Manifest, metaOf, type Node, tagsOf } from "./manifest.js";

const MARK = "primary-key";

export interface ModelKey {
  readonly columns: readonly string[];
  readonly from: "model meta" | "column meta" | "column tags" | "constraint" | "test" | "unique_key";
}

/** dbt's own test, and those of dbt_utils, dbt_expectations and dbt_constraints. */
const UNIQUENESS_TESTS = [
  ...["unique", "unique_combination_of_columns", "primary_key", "unique_key"],
  ...["expect_column_values_to_be_unique", "expect_compound_columns_to_be_unique"],
];

const unquoted = (name: string) => name.trim().replace(/^["`[](.*)["`\]]$/s, "$1");

const namesIn = (value: unknown): string[] =>
  typeof value === "string" ? splitList(value) : Array.isArray(value) ? value.map(String) : [];

/** The columns in what a test is about: a name, or an expression such as `a || '-' || b::text`. */
function columnsIn(expression: string, declared: readonly string[]): string[] {
  if (declared.includes(unquoted(expression))) return [unquoted(expression)];
  const bare = expression.replace(/'[^']*'|(::\s*|\bas\s+)\w+|\w+\s*\(/gi, " ");
  return (bare.match(/"[^"]+"|`[^`]+`|(?<![\p{L}\d_])[\p{L}_][\p{L}\d_$]*/gu) ?? []).map(unquoted);
}

function testsOn({ unique_id: id }: Node, manifest: Manifest): Node[] {
  // Before v9 no test names the node that it is attached to.
  const isAttached = (test: Node) => (test.attached_node ?? manifest.parents(test.unique_id).at(-1)) === id;
  const children = manifest.children(id).flatMap((child) => manifest.nodes.get(child) ?? []);
  return children.filter((node) => node.test_metadata && isAttached(node));
}

function testedKeys(node: Node, manifest: Manifest, declared: readonly string[]): string[][] {
  // A test with a condition says nothing of the other rows.
  const tests = testsOn(node, manifest).filter(
    (test) => !test.config?.where && !test.test_metadata?.kwargs?.row_condition,
  );
  const columnsOf = (names: readonly string[]) =>
    tests
      .filter(({ test_metadata }) => names.includes(test_metadata?.name ?? ""))
      .map(({ test_metadata: { kwargs = {} } = {} }) => {
        const about = kwargs.combination_of_columns ?? kwargs.column_list ?? kwargs.column_names ?? kwargs.column_name;
        return [...new Set([about ?? []].flat().flatMap((one) => columnsIn(String(one), declared)))];
      });
  const required = new Set(columnsOf(["not_null"]).flat());
  const isNullable = (key: string[]) => Number(!key.every((column) => required.has(column)));
  const place = ([first = ""]: string[]) => [...declared, first].indexOf(first);
  return columnsOf(UNIQUENESS_TESTS).sort((a, b) => isNullable(a) - isNullable(b) || place(a) - place(b));
}

/** The columns by which an incremental model or a snapshot merges its rows. */
function configuredKey({ config = {}, resource_type }: Node, declared: readonly string[]): string[] {
  const key = [config.unique_key || []].flat().flatMap((one) => columnsIn(String(one), declared));
  // A snapshot has a row for each version. The check strategy dates them by the build, which pairs nothing.
  const isVersioned = key.length > 0 && resource_type === "snapshot" && config.strategy === "timestamp";
  const version = textIn(tableIn(config.snapshot_meta_column_names).dbt_valid_from) ?? "dbt_valid_from";
  return [...new Set(isVersioned ? [...key, version] : key)];
}

/** Every key that the project declares for a model, the best first. */
export function keysOf(node: Node, manifest: Manifest): ModelKey[] {
  const columns = Object.values(node.columns ?? {});
  const having = (test: (column: Annotated) => unknown) => columns.filter(test).map(({ name }) => name);
  const constraints = (owner: Annotated, type: string) => (owner.constraints ?? []).filter((one) => one.type === type);
  const ofModel = (type: string) => constraints(node, type).map((constraint) => constraint.columns ?? []);
  const ofColumns = (type: string) => having((column) => constraints(column, type).length > 0);
  const candidates: [ModelKey["from"], (readonly string[])[]][] = [
    ["model meta", [namesIn(metaOf(node)[MARK])]],
    ["column meta", [having((column) => MARK in metaOf(column) && metaOf(column)[MARK] !== false)]],
    ["column tags", [having((column) => tagsOf(column).includes(MARK))]],
    ["constraint", [...ofModel("primary_key"), ofColumns("primary_key")]],
    ["test", testedKeys(node, manifest, having(Boolean).map(unquoted))],
    ["constraint", [...ofModel("unique"), ...ofColumns("unique").map((name) => [name])]],
    ["unique_key", [configuredKey(node, having(Boolean).map(unquoted))]],
  ];
  return candidates.flatMap(([from, keys]) =>
    keys.filter(({ length }) => length > 0).map((key) => ({ columns: key.map(unquoted), from })),
  );
}
