const LOCAL_PATH = /^[^-:][^:]*[./][^:]*$/;

export async function datadiff(args: string[]): Promise<void> {
  // A file is sure to need DuckDB. If that cannot be loaded, the run says why.
  if (LOCAL_PATH.test(args[0] ?? ""))
    await import("../../adapters/duckdb/database.js").then(({ openAhead }) => openAhead()).catch(() => {});
  return (await import("../frontends/cli/main.js")).main(args);
}

export const dataDiff = async (args: string[]): Promise<void> =>
  (await import("../frontends/compat/main.js")).main(args);
