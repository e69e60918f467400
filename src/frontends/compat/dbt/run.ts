import pLimit from "p-limit";
import { DiffError } from "../../../../adapters/errors.js";
import type { CompatOptions } from "../../../../conf/compat/options.js";
import { isEphemeral } from "../../../../conf/dbt/manifest.js";
import { type Model, planDbt } from "../../../../conf/dbt/plan.js";
import { usage } from "../../../../conf/request.js";
import { VERSION } from "../../../model/version.js";
import { caveatsOf } from "../../../output/report/gaps.js";
import type { Runtime } from "../../../runtime/runtime.js";
import { EXIT } from "../../cli/command.js";
import type { Console } from "../../cli/console.js";
import { failureJson, modelJson } from "./json.js";
import { diffModel, headingOf } from "./model.js";
import { modelText } from "./text.js";

const NO_KEY = "No primary key found. Add uniqueness tests, meta, or tags.";

/** `data-diff --dbt`. Gives the exit code. */
export async function printDbtDiff(runtime: Runtime, options: CompatOptions, console: Console): Promise<number> {
  await console.print(`Running with data-diff=${VERSION}\n`);
  const { select, state, prodDatabase, prodSchema, dbtProjectDir: projectDir, dbtProfilesDir: profilesDir } = options;
  const plan = planDbt({
    ...{ select: select ? [select] : undefined, exclude: [], windowColumn: [], state, projectDir, profilesDir },
    ...{ prodDatabase, prodSchema, prodCustomSchema: prodSchema },
  });
  for (const warning of plan.warnings) console.warn(warning);
  const isWanted = ({ node, failure }: Model) => (select ? node.resource_type === "model" : !failure);
  const models = plan.models.filter((model) => isWanted(model) && !isEphemeral(model.node));
  if (models.length === 0) {
    throw usage(
      select ? `No model matches "${select}".` : "dbt's last run built no model.",
      select ? "Check --select." : "Run dbt build, and mend any model that fails.",
    );
  }
  const targets = plan.targets();
  const turn = pLimit(targets.dev.threads);
  const diffs = models.map((model) => ({
    heading: headingOf(model, targets),
    pending: turn(diffModel, runtime, model, targets, options).catch((error) => runtime.secrets.cleanse(error)),
  }));

  let hasFailed = false;
  for (const { heading, pending } of diffs) {
    const diff = await pending;
    runtime.signal.throwIfAborted();
    const caveats = "outcome" in diff ? caveatsOf(diff.outcome.result) : [];
    for (const caveat of caveats) console.warn(`${heading.id}: ${caveat}`);
    if (diff instanceof DiffError) {
      hasFailed = true;
      const problem = `An error occurred during the execution of a diff task: ${heading.id} - ${diff.problem}`;
      console.fail(new DiffError(diff.code, { problem, remedy: diff.remedy }), false);
      if (options.json) await console.print(failureJson(heading, diff.problem));
    } else if (options.json && diff.state === "compared") {
      await console.terminal.write(modelJson(heading, diff, !options.stats));
    } else {
      await console.print(
        options.json && diff.state === "keyless" ? failureJson(heading, NO_KEY) : modelText(heading, diff),
      );
    }
  }
  return hasFailed ? EXIT.error : EXIT.same;
}
