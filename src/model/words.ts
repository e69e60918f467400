export const number = (count: number): string => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");

export const counted = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** A share that never rounds to nothing or to everything. */
export function percent(part: number, whole: number): string {
  const share = whole === 0 ? 0 : (100 * part) / whole;
  if (share > 0 && share < 0.01) return "<0.01%";
  return share > 99.99 && part < whole ? ">99.99%" : `${Number(share.toFixed(2))}%`;
}

export const inWords = (items: readonly string[]): string =>
  items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} and ${items.at(-1)}`;

/** In the units of 1,024 that options take and that warehouses bill by. */
export function byteCount(bytes: number): string {
  const power = Math.min(5, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return power === 0 ? counted(bytes, "byte") : `${(bytes / 1024 ** power).toFixed(1)} ${"KMGTP"[power - 1]}iB`;
}

/** Rounded up, in the largest unit of which there are more than two. */
export function timeSpan(seconds: number): string {
  const units = Object.entries({ day: 86_400, hour: 3600, minute: 60 });
  const [unit, size] = units.find(([, size]) => seconds > 2 * size) ?? ["second", 1];
  return counted(Math.max(1, Math.ceil(seconds / size)), unit);
}

export const isoSeconds = (moment = new Date()): string => moment.toISOString().replace(/\.\d+/, "");
