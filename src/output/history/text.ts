import type { History } from "../../model/history.js";
import { visible } from "../report/escape.js";
import type { Screen } from "../report/report.js";
import { VERDICTS } from "../report/sections.js";
import { styleFor } from "../report/text/style.js";
import {
  keyList,
  type Listed,
  needsDetail,
  overview,
  type Story,
  sinceWords,
  storiesIn,
  verdictList,
} from "./sections.js";

/** `samples` is how many verdicts and keys are listed for each comparison. */
export function historyText(history: History, screen: Screen, samples: number): string {
  const style = styleFor(screen);
  const stories = storiesIn(history);
  const section = ({ title, note, header, rows, figures }: Listed) =>
    style.section(title, [
      ...(rows.length > 0 ? style.table([style.header(header), ...rows], figures) : []),
      ...(note ? [style.dim(`  ${visible(note)}`)] : []),
    ]);
  const detail = (story: Story) => {
    const paint = story.result === "same" ? style.green : story.result === "error" ? style.red : style.yellow;
    return [
      "",
      `${style.bold(visible(story.name))}: ${paint(VERDICTS[story.result])} ${sinceWords(story)}`,
      style.dim(visible(story.sources.join(" against "))),
      ...section(verdictList(story, samples)),
      ...section(keyList(story, samples)),
    ];
  };
  const lines =
    stories.length === 1
      ? stories.flatMap(detail)
      : [...section(overview(stories)), ...stories.filter(needsDetail).flatMap(detail)];
  return `${stories.length > 0 ? lines.slice(1).join("\n") : "No run has been recorded."}\n`;
}
