import { DiffError } from "../../../adapters/errors.js";

export const cannotRepair = (reason: string, remedy: string): DiffError =>
  new DiffError("UNSUPPORTED", { problem: `No exact repair can be written: ${reason}.`, remedy });

export const LEAVE_OUT = "Leave views out with --tables-only, and other tables with --exclude-tables.";
