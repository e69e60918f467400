// Bundles the commands and the library. One file per lazy import starts faster than hundreds of modules do.
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import { tsImport } from "tsx/esm/api";
import { notices } from "./notices.mjs";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const bins = Object.fromEntries(Object.keys(manifest.bin).map((bin) => [bin, `src/bin/${bin}.ts`]));

// Dependencies are loaded from node_modules when used. Whatever else the source imports is in devDependencies and is
// bundled, so that it starts faster and is not installed twice. These are both, since the published types refer to them.
const BUNDLED = ["zod", "p-limit", "@duckdb/node-api"];
// knex and pg can require these, but are never asked to.
const UNUSED_DRIVERS = ["mariadb", "mysql", "pg-native", "pg-query-stream", "sqlite3"];
const packages = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });

// string-width builds Unicode tables as it loads, for a tenth of a second. Most runs measure only ASCII.
const lateStringWidth = {
  name: "late-string-width",
  setup(bundler) {
    bundler.onResolve({ filter: /^string-width$/ }, ({ path, kind }) =>
      kind === "require-call" ? undefined : { path, namespace: "late" },
    );
    bundler.onLoad({ filter: /./, namespace: "late" }, () => ({
      contents: `export default (text) => /^[ -~]*$/.test(text) ? text.length : require("string-width").default(text);`,
      resolveDir: ".",
    }));
  },
};

// The HTML report carries its script, which is bundled here once.
const { pageScript } = await tsImport("../src/output/report/html/script.ts", import.meta.url);
const reportScript = {
  name: "report-script",
  setup(bundler) {
    bundler.onLoad({ filter: /report.html.script\.ts$/ }, () => ({
      contents: `export const pageScript = () => ${JSON.stringify(pageScript())};`,
    }));
  },
};

const common = {
  outdir: "dist",
  bundle: true,
  minifyWhitespace: true, // names stay, for stack traces
  minifySyntax: true,
  platform: "node",
  target: "node20.19",
  external: [...packages.filter((name) => !BUNDLED.includes(name)), ...UNUSED_DRIVERS],
  plugins: [lateStringWidth, reportScript],
  logLevel: "warning",
};

const metafiles = [];
async function bundle(options) {
  const result = await build({ ...options, metafile: true });
  metafiles.push(result.metafile);
  return result;
}

rmSync("dist", { recursive: true, force: true });
await bundle({
  ...common,
  entryPoints: {
    index: "src/index.ts",
    adapter: "src/adapter.ts",
    "census-worker": "adapters/files/text/census-worker.ts",
    "json-worker": "adapters/files/json/json-worker.ts",
  },
  chunkNames: "[name]-[hash]",
  splitting: true,
  format: "esm",
  // Bundled CommonJS needs a require for what stays outside.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
});

// The commands are scripts of one function each, which src/bin/launch.ts runs. Loading takes time by the byte, so
// each large package has a script of its own. Within a script, each module is still set up on first use.
const COMMON_JS = ["knex", "mysql2", "pg", "prom-client"];
const APART = [...COMMON_JS, "linkedom/worker", "@observablehq/plot"];

const apartFrom = (own) => ({
  name: "apart",
  setup(bundler) {
    bundler.onResolve({ filter: new RegExp(`^(${APART.join("|")})$`) }, ({ path }) =>
      path === own ? undefined : { path, external: true },
    );
  },
});

async function script(name, source) {
  const contents = COMMON_JS.includes(source) ? `module.exports = require("${source}")` : `export * from "${source}"`;
  const { outputFiles } = await bundle({
    ...common,
    stdin: { contents, resolveDir: "." },
    plugins: [...common.plugins, apartFrom(source)],
    format: "cjs",
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "bundleUrl" },
    legalComments: "none",
    banner: { js: '(function (require, bundleUrl) { "use strict"; const module = {};' },
    footer: { js: "return module.exports; })" },
    write: false,
  });
  // ASCII is read fastest. esbuild escapes all else but regular expressions.
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const code = outputFiles[0].text.replace(/[\u0080-\uffff]/g, escaped);
  const file = `${name.replace(/\W+/g, "")}-${hash("sha256", code).slice(0, 8)}.js`;
  writeFileSync(join("dist", file), code);
  return [name, file];
}

const scripts = await Promise.all([
  script("programs", "./src/bin/programs.ts"),
  ...APART.map((name) => script(name, name)),
]);
await bundle({
  ...common,
  entryPoints: bins,
  format: "esm",
  define: { SCRIPTS: JSON.stringify(Object.fromEntries(scripts)) },
});
await bundle({
  entryPoints: ["src/frontends/ui/page/index.html", "src/frontends/ui/page/page.tsx", "src/frontends/ui/page/page.css"],
  outdir: "dist/ui",
  loader: { ".html": "copy" },
  bundle: true,
  format: "esm",
  target: "es2022",
  logLevel: "warning",
});
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", notices(metafiles));
for (const path of Object.values(manifest.bin)) if (existsSync(path)) chmodSync(path, 0o755);

if (!process.argv.includes("--no-types")) {
  const tsc = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin", "tsc");
  execFileSync(process.execPath, [tsc, "--noCheck"], { stdio: "inherit" });
  // Most declarations are of modules that no user can import.
  const reached = new Set(Object.values(manifest.exports).flatMap(({ types }) => (types ? join(types) : [])));
  for (const path of reached) {
    for (const [, module] of readFileSync(path, "utf8").matchAll(/"(\.\.?\/[^"]+)\.js"/g))
      reached.add(join(dirname(path), `${module}.d.ts`));
  }
  for (const name of readdirSync("dist/types", { recursive: true })) {
    const path = join("dist/types", name);
    if (name.endsWith(".d.ts") && !reached.has(path)) rmSync(path);
  }
}
