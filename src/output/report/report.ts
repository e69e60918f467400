import type { DiffError } from "../../../adapters/errors.js";
import type { ReportInput } from "./listing.js";

export interface Screen {
  readonly color: boolean;
  /** In terminal cells. */
  readonly width: number;
  readonly verbose?: boolean;
}

export interface Report {
  draw(findings: ReportInput, screen: Screen): AsyncIterable<string> | Iterable<string>;
  /** What to write in its place when the run fails. */
  drawFailure(error: DiffError): string;
}

/** A report that is not text, and so goes only to a file. */
export interface BinaryReport {
  draw(findings: ReportInput): AsyncIterable<Uint8Array>;
  drawFailure(error: DiffError): AsyncIterable<Uint8Array>;
  /** What stands for a text report's opening. It rejects for a file in another format. */
  openingOf(path: string): Promise<string>;
}
