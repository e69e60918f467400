import { csvLine, csvQuery, withoutControls } from "../export/sheet.js";
import { changesOf, FAILURE_HEADER } from "./changes.js";
import type { Report } from "./report.js";

const delimitedBy = (delimiter: string): Report => ({
  async *draw(findings) {
    const { header, parts } = changesOf(findings);
    yield csvLine(header, delimiter);
    for await (const part of parts) {
      if ("lines" in part) yield part.lines.map((line) => csvLine(line, delimiter)).join("");
      else
        for await (const chunk of part.differences.streamed(csvQuery(part.sheet, delimiter)))
          yield withoutControls(chunk);
    }
  },
  drawFailure: ({ code, message }) => csvLine(FAILURE_HEADER, delimiter) + csvLine(["error", code, message], delimiter),
});

export const csvReport = delimitedBy(",");
export const tsvReport = delimitedBy("\t");
