import { at } from "../../../adapters/errors.js";
import type { Request } from "../../../conf/request.js";
import { isAccepted, type StructureFinding } from "../../model/structure.js";
import { allFinished } from "../../runtime/link.js";
import type { Runtime } from "../../runtime/runtime.js";
import { listSides } from "./list.js";
import type { Job } from "./many.js";

const isOneSided = (job: Job) => "result" in job && (job.result === "missing" || job.result === "new");

/** With `--structure`, a view that some source lacks is a finding, whichever source that is. */
export async function withViewFindings(runtime: Runtime, request: Request, jobs: Job[]): Promise<Job[]> {
  const { sources, options } = request;
  if (!options.structure || !jobs.some(isOneSided)) return jobs;
  const links = await allFinished(sources.map(async (one) => "database" in one && runtime.link(one.database)));
  if (!links.every((link) => link !== false && link.connection.structure)) return jobs;
  const lists = await listSides(runtime, { sources, options: { ...options, tablesOnly: true } });
  return jobs.map((job) => {
    const place = lists.findIndex((list) => list.some(({ name, isView }) => isView && name === job.name));
    if (!("result" in job) || place < 0 || job.result !== (place === 0 ? "missing" : "new")) return job;
    const { name } = at(sources, place);
    const finding: StructureFinding =
      place === 0
        ? { kind: "view", change: "removed", columns: [], detail: `a view in ${name} that another source lacks` }
        : { kind: "view", change: "added", columns: [], detail: `a view only in ${name}`, source: name };
    return isAccepted(finding, options.ignoreStructure) ? job : { ...job, structure: [finding] };
  });
}
