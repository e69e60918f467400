import { isEphemeral } from "../../../conf/dbt/manifest.js";
import type { DbtPlan } from "../../../conf/dbt/plan.js";
import type { DateWindow } from "../../../conf/dbt/window.js";
import { counted } from "../../model/words.js";
import { daysOf } from "../../output/report/dbt.js";
import type { Screen } from "../../output/report/report.js";
import { styleFor } from "../../output/report/text/style.js";
import { inDependencyOrder } from "./lineage.js";
import { dotted } from "./model.js";

/** What a dbt run would compare, by the project's files alone. */
export interface DbtDryRun {
  format: "datadiff.dbt-plan";
  version: 1;
  models: {
    name: string;
    unique_id: string;
    /** Null for a new or an ephemeral model. */
    prod: string | null;
    /** Null for an ephemeral model. */
    dev: string | null;
    key: string[];
    key_from: string | null;
  }[];
  window?: DateWindow;
  warnings: string[];
}

export const dbtDryRun = (plan: DbtPlan): DbtDryRun => ({
  format: "datadiff.dbt-plan",
  version: 1,
  models: inDependencyOrder(plan).map(({ name, node, prod, dev, keys: [key] }) => ({
    name,
    unique_id: node.unique_id,
    prod: prod ? dotted(prod) : null,
    dev: isEphemeral(node) ? null : dotted(dev),
    key: [...(key?.columns ?? [])],
    key_from: key?.from ?? null,
  })),
  ...(plan.window && { window: plan.window }),
  warnings: [...plan.warnings],
});

export function dbtDryRunText({ models, window }: DbtDryRun, screen: Screen): string {
  const style = styleFor(screen);
  const rows = models.map(({ name, prod, dev, key, key_from }) =>
    dev ? [name, prod ?? "(new)", dev, key.join(", ") || "(none)", key_from ?? ""] : [name, "(ephemeral)"],
  );
  const days = window ? `, ${daysOf(window)}` : "";
  const table =
    rows.length > 0 ? ["", ...style.table([style.header(["model", "prod", "dev", "key", "from"]), ...rows])] : [];
  return `${[`${style.bold("Plan:")} ${counted(models.length, "model")}${days}.`, ...table].join("\n")}\n`;
}
