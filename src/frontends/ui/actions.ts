import { parseRequest } from "../../../conf/request.js";
import { hasPattern } from "../../../conf/tables.js";
import type { Config } from "../../../conf/toml.js";
import { PAGE } from "../../output/report/deliver.js";
import { dryRunsText, dryRunText } from "../../output/report/text/dry-run.js";
import { type Hooks, withRuntime } from "../../runtime/runtime.js";
import { dryRun } from "../../workflows/compare/dry-run.js";
import { reportFailure } from "../../workflows/execute.js";
import { dryRuns } from "../../workflows/tables/dry-run.js";
import { settingsOf } from "./draft.js";
import { equivalentOf } from "./equivalent.js";
import { formOf } from "./form.js";
import type { Forms } from "./forms.js";
import type { Answers, Question } from "./protocol.js";
import { redacted } from "./redact.js";
import type { Runs } from "./runs.js";
import { columns, keys, mapping, tables } from "./suggest.js";
import { inPageWords } from "./words.js";

export type Actions = {
  [Name in keyof Answers]: (question: Question, config: Config, hooks: Hooks) => Promise<Answers[Name]>;
};

const plan: Actions["plan"] = (draft, config, hooks) => {
  const settings = { ...settingsOf(draft, config), dryRun: true };
  const request = parseRequest(settings);
  return withRuntime(request.options, hooks, async (runtime) => {
    if (hasPattern(request)) return dryRunsText(await dryRuns(runtime, [{ settings }]), PAGE);
    const planned = await dryRun(runtime, request);
    for (const warning of planned.warnings) runtime.log("notice", warning);
    return dryRunText({ ...planned, notes: planned.notes.map(inPageWords) }, PAGE);
  });
};

/** What the page can ask for. */
export function actionsFor(runs: Runs, forms: Forms, conf: string | undefined): Actions {
  const shelf = async () => ({ results: await runs.list(), saved: await forms.saved() });
  return {
    ...{ tables, columns, keys, mapping, plan, shelf },
    setup: async (_, config) => ({ ...formOf(config), draft: await forms.last(), shelf: await shelf() }),
    equivalent: async (draft, config) => equivalentOf(draft, config, conf),
    remember: (draft, config) => forms.remember(redacted(draft, config)).then(() => true),
    save: (question, config) => forms.save(question.subject?.trim() ?? "", redacted(question, config)).then(shelf),
    unsave: ({ subject = "" }) => forms.unsave(subject).then(shelf),
    discard: ({ subject = "" }) => runs.discard(subject).then(shelf),

    async run(draft, config, hooks) {
      try {
        return await runs.make(settingsOf(draft, config), redacted(draft, config), hooks);
      } catch (error) {
        const { out = "", export: folder } = draft.options;
        const sources = draft.sources.map(({ address }) => address);
        return reportFailure(error, {
          out: String(out).split("\n").filter(Boolean),
          export: folder || undefined,
          sources,
        });
      }
    },
  };
}
