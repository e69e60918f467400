import stringWidth from "string-width";
import type { Check, Diagnosis, Status } from "../../../model/diagnosis.js";
import { visible } from "../escape.js";

const MEANINGS: Record<Status, string> = {
  ok: "ok",
  slow: "slow (right, but such rows are fetched)",
  skipped: "skipped (no such type or value here)",
  failed: "failed (a comparison could be wrong, or would stop)",
};

const cell = (text: string | null) => visible(text ?? "").replace(/[|<`]/g, "\\$&");

function table(checks: readonly Check[]): string[] {
  if (checks.length === 0) return [];
  const rows = [
    ["Check", "Type", "Result", "Detail"],
    ...checks.map(({ name, type, status, detail }) => [name, type, status, detail].map(cell)),
  ];
  const widths = [0, 1, 2].map((column) => Math.max(...rows.map((row) => stringWidth(row[column] ?? ""))));
  const padding = (text: string, column: number) => " ".repeat(Math.max(0, (widths[column] ?? 0) - stringWidth(text)));
  const [header, ...body] = rows.map(
    (row) => `| ${row.map((text, column) => text + padding(text, column)).join(" | ")} |`,
  );
  return [String(header), `| ${[...widths, 6].map((width) => "-".repeat(width)).join(" | ")} |`, ...body, ""];
}

/** Markdown that also reads well in a terminal. Checks that passed are only counted. */
export function doctorText({ tool_version, engine, tested, server_version, checks }: Diagnosis): string {
  const totals = Object.entries(MEANINGS).flatMap(([status, meaning]) => {
    const count = checks.filter((check) => check.status === status).length;
    return count > 0 ? `${count} ${meaning}` : [];
  });
  return [
    `datadiff ${tool_version}, Node ${process.versions.node}, ${process.platform} ${process.arch}`,
    `Engine: ${engine}, ${cell(server_version ?? "version unknown")} (adapter tested: ${tested})`,
    "",
    ...table(checks.filter(({ status }) => status !== "ok")),
    `${totals.join(", ")}.\n`,
  ].join("\n");
}
