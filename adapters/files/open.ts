import type { FileSource, Table, Unseen, WorkbookSheets } from "../contract.js";
import { duckdb } from "../duckdb/dialect.js";
import { codeOf } from "../errors.js";
import { findContents } from "./find.js";
import { ICEBERG } from "./formats.js";
import { changedWhileRead, type FileOptions, type Host, type Reading } from "./reading.js";
import { stackFiles } from "./stack.js";
import { labelOf } from "./storage/store.js";
import { checkSpellings, hasSerials } from "./text/values.js";

/** A folder of a thousand files may have the same thing to say of each. */
const MOST_WARNINGS = 10;

async function read({ path, catalog }: FileSource, reading: Reading) {
  await checkSpellings(reading);
  if (catalog) {
    const [{ lakeTable }, { readCatalogTable }] = await Promise.all([
      import("./lake/table.js"),
      import("./catalog/tables.js"),
    ]);
    return lakeTable(ICEBERG.name, catalog.name.join("."), await readCatalogTable(catalog, reading), reading);
  }
  const contents = await findContents(path, reading);
  if ("files" in contents) return stackFiles(contents.files, reading);
  const [{ lakeTable }, snapshotOf] = await Promise.all([import("./lake/table.js"), contents.lake.loadLake()]);
  return lakeTable(
    contents.lake.name,
    labelOf(contents.place),
    await snapshotOf(contents.place, contents.version, reading),
    reading,
  );
}

export async function openFile(source: FileSource, host: Host & Pick<Reading, "channel">): Promise<Table> {
  if (source.rows) {
    const options = {
      ...source.options,
      format: "jsonl",
      encoding: undefined,
      skipRows: undefined,
      skipFooter: undefined,
      records: undefined,
    };
    return (await import("./objects.js")).openRows(source.rows, host, (path) => openFile({ path, options }, host));
  }
  const warnings = new Set<string>();
  const options = source.options as FileOptions;
  const describeOnly = (source.describeOnly ?? false) && options.head === undefined;
  const gaps: Unseen[] = [];
  const workbooks: WorkbookSheets[] = [];
  const table = await read(source, {
    ...host,
    options,
    describeOnly,
    pairedBy: source.pairedBy,
    readsSomeColumns: source.readsSomeColumns && options.head === undefined,
    warn: (warning) => warnings.add(warning),
    gap: (unseen) => gaps.push(unseen),
    workbook: (sheets) => workbooks.push(sheets),
  }).catch((error) => {
    throw codeOf(error) === "ENOENT" && error.path ? changedWhileRead(error.path, true) : error;
  });
  for (const wanted of options.dateSerials ?? []) {
    if (!table.columns.some(({ name }) => hasSerials(name, { dateSerials: [wanted] })))
      warnings.add(`--date-serials names "${wanted}", which is no column of source ${options.side ?? 1}.`);
  }
  const more = warnings.size - MOST_WARNINGS;
  const rest = more > 0 ? [`There are ${more} more warnings about these files.`] : [];
  const { isPartial = options.head !== undefined && (table.exactRows ?? Infinity) >= options.head } = table;
  return {
    keys: [],
    ...table,
    isPartial,
    workbooks,
    changeError: () => host.channel.files.changed(table.from.render(duckdb)),
    gaps: [...(table.gaps ?? []), ...gaps],
    warnings: [...[...warnings].slice(0, MOST_WARNINGS), ...rest],
  };
}
