// The web page compiles this file too, so it imports nothing.

/** Splits at commas, except inside double quotes. */
export const splitList = (list: string): string[] =>
  (list.match(/(?:"[^"]*"|[^,])+/g) ?? []).map((item) => item.trim().replace(/^"(.*)"$/s, "$1")).filter(Boolean);

export const joinList = (items: readonly string[]): string =>
  items.map((item) => (/,|^\s|\s$/.test(item) ? `"${item}"` : item)).join(",");
