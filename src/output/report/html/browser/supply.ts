import { csvHeader, csvLines, type Embedded } from "../../explorer/entry.js";
import { finderOf, type Page, parseQuery } from "../../explorer/query.js";

/** Answers what the controls ask. */
export interface Supplier {
  page(asked: URLSearchParams): Promise<Page>;
  /** The address of a CSV file with all that match. */
  download(asked: URLSearchParams): string;
}

export function supplierOf(embedded: Embedded): Supplier {
  const { table } = embedded;
  if ("part" in embedded) {
    const address = (answer: string, asked: URLSearchParams) => `?answer=${answer}&part=${embedded.part}&${asked}`;
    return {
      async page(asked) {
        const response = await fetch(address("page", asked)).catch(() => {
          throw new Error("datadiff ui does not answer, or no longer keeps this result.");
        });
        if (!response.ok) throw new Error(await response.text());
        return response.json();
      },
      download: (asked) => address("csv", asked),
    };
  }
  const find = finderOf(table, embedded.entries);
  let lastFile = "";
  return {
    async page(asked) {
      const query = parseQuery(table, asked);
      const found = find(query);
      return { total: found.length, entries: found.slice(query.offset, query.offset + query.size) };
    },
    download(asked) {
      URL.revokeObjectURL(lastFile);
      const lines = csvLines(table, find(parseQuery(table, asked)));
      lastFile = URL.createObjectURL(new Blob([csvHeader(table), lines], { type: "text/csv" }));
      return lastFile;
    },
  };
}
