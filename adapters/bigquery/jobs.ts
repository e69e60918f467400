import type { BigQuery, Job, JobMetadata, Query } from "@google-cloud/bigquery";
import type { Settings } from "./client.js";

export interface Project {
  readonly client: BigQuery;
  readonly settings: Settings;
  readonly label: string;
}

export type Statistics = NonNullable<JobMetadata["statistics"]>;

const JOB_TAGS = { jobPrefix: "datadiff_", labels: { application: "datadiff" } };

export async function submit({ client, settings }: Project, query: string, options: Query): Promise<Job> {
  const defaultDataset = settings.dataset ? { projectId: settings.project, datasetId: settings.dataset } : undefined;
  return (await client.createQueryJob({ query, defaultDataset, ...JOB_TAGS, ...options }))[0];
}

export const dryRun = async (project: Project, query: string, options: Query = {}): Promise<Statistics> =>
  (await submit(project, query, { dryRun: true, ...options })).metadata.statistics;
