import { DiffError } from "../../../adapters/errors.js";

export const cannotRepair = (reason: string, remedy: string): DiffError =>
  new DiffError("UNSUPPORTED", { problem: `No exact repair can be written: ${reason}.`, remedy });
