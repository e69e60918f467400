// Packs the built package as datadiff-lean.tgz, in the folder given or this one. The cloud SDKs become optional peers.
// `npm install --omit=optional` cannot do this job, since DuckDB's library is an optional dependency too.
import { execSync } from "node:child_process";
import { copyFileSync, cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const CLOUD_SDK = /^(@aws-sdk|@azure|@google-cloud)\/|^(google-auth-library|snowflake-sdk)$/;

const { scripts: _scripts, devDependencies: _tools, ...manifest } = JSON.parse(readFileSync("package.json", "utf8"));
for (const [name, range] of Object.entries(manifest.dependencies)) {
  if (!CLOUD_SDK.test(name)) continue;
  delete manifest.dependencies[name];
  manifest.peerDependencies[name] = range;
  manifest.peerDependenciesMeta[name] = { optional: true };
}

const target = resolve(process.argv[2] ?? ".", "datadiff-lean.tgz");
const folder = mkdtempSync(join(tmpdir(), "datadiff-lean-"));
try {
  for (const path of [...manifest.files, "LICENSE", "README.md"]) cpSync(path, join(folder, path), { recursive: true });
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
  const packed = execSync("npm pack --silent .", { cwd: folder, encoding: "utf8" }).trim();
  copyFileSync(join(folder, packed), target);
  console.log(target);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
