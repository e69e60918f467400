import { existsSync } from "node:fs";
import type { TestProject } from "vitest/node";
import { DEFAULT_HISTORY } from "../../conf/history-options.js";
import { isCi, provideServers, type ServerEngine } from "./index.js";

declare module "vitest" {
  interface ProvidedContext {
    missingServers: Partial<Record<ServerEngine, string>>;
  }
}

export default async function setup(project: TestProject) {
  const { missing, stop } = await provideServers({ required: isCi });
  for (const reason of Object.values(missing)) console.warn(`${reason} Its tests are skipped.`);
  project.provide("missingServers", missing);
  const hadHistory = existsSync(DEFAULT_HISTORY);
  return async () => {
    await stop();
    if (hadHistory || !existsSync(DEFAULT_HISTORY)) return;
    process.exitCode = 1;
    console.error(`A test left ${DEFAULT_HISTORY} in the working directory. Give each watch a history folder.`);
  };
}
