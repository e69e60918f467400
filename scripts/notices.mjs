import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

/** These ship one file that holds their own dependencies, which esbuild therefore does not see. */
const PREBUNDLED = ["linkedom"];
const LEGAL_FILE = /^(licen[sc]e|copying|notice)/i;

const manifestIn = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

function dependencyOf(folder, name) {
  const candidate = join(folder, "node_modules", name);
  if (existsSync(candidate)) return candidate;
  if (dirname(folder) === folder) throw new Error(`${name} is not installed.`);
  return dependencyOf(dirname(folder), name);
}

const withDependencies = (folder) => [
  folder,
  ...Object.keys(manifestIn(folder).dependencies ?? {}).flatMap((name) => withDependencies(dependencyOf(folder, name))),
];

function termsIn(folder) {
  const names = readdirSync(folder).sort();
  const read = (name) => readFileSync(join(folder, name), "utf8").trim();
  const files = names.filter((name) => LEGAL_FILE.test(name));
  if (files.length > 0) return files.map(read).join("\n\n");
  const readme = names.find((name) => /^readme/i.test(name));
  const section = readme && /^(?:#+ *)?licen[sc]e\s*$(.*copyright.*)/ims.exec(read(readme))?.[1];
  if (section) return section.trim();
  const { name, license, author } = manifestIn(folder);
  if (!license) throw new Error(`${name} states no licence, so it cannot be bundled.`);
  return `Its package has no licence file. It is under the ${license} licence${author ? `, by ${author.name ?? author}` : ""}.`;
}

/** The licence of every package that has code in the bundles which esbuild's metafiles describe. */
export function notices(metafiles) {
  const inputs = metafiles.flatMap(({ outputs }) =>
    Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs)),
  );
  const seen = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const folders = [...seen]
    .map((folder) => resolve(folder))
    .flatMap((folder) => (PREBUNDLED.includes(manifestIn(folder).name) ? withDependencies(folder) : folder));
  const entries = folders.map((folder) => {
    const { name, version, license } = manifestIn(folder);
    return `${name} ${version}${license ? ` (${license})` : ""}\n\n${termsIn(folder)}\n`;
  });
  const title = "The files in this folder include code from the packages below, each under its own licence.\n";
  return [title, ...[...new Set(entries)].sort()].join(`\n${"=".repeat(80)}\n`);
}
