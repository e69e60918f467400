import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

let script: string | undefined;

/** The code of `browser/`, as one script. The build puts its text in the place of this module, so only tests bundle it. */
export function pageScript(): string {
  script ??= buildSync({
    entryPoints: [fileURLToPath(new URL("browser/main.ts", import.meta.url))],
    bundle: true,
    minify: true,
    target: "es2022",
    legalComments: "none",
    write: false,
  })
    .outputFiles.map(({ text }) => text)
    .join("");
  return script;
}
