import type { RepairedEngine } from "./repair-clients.js";

type Row = Record<string, string | number | null>;

interface Link {
  readonly name: string;
  readonly parent: number;
  /** The parent's columns. The child's have the link's name before these. */
  readonly to: readonly string[];
  readonly isRequired: boolean;
  readonly isUnique: boolean;
  readonly actions: string;
}

const TYPES: Record<string, string> = { id: "integer", code: "varchar(3)", shelf: "integer", slot: "integer" };
const columnsOf = ({ name, to }: Link) => to.map((column) => `${name}_${column}`);

/** Tables with random foreign keys, and two states of them that both satisfy every constraint. */
export function randomSchema(seed: number, engine: RepairedEngine) {
  let state = Math.imul(seed + 1, 0x9e3779b9) || 1;
  function below(bound: number): number {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % bound;
  }
  const pick = <T>(some: readonly T[]) => some[below(some.length)] as T;
  const draw = <T>(some: T[]) => some.splice(below(some.length), 1)[0] as T;
  // DuckDB has no actions, and cannot be given a circle.
  const isPlain = engine === "duckdb";
  const count = 2 + below(2);
  const tables = Array.from({ length: count }, (_, table) =>
    Array.from({ length: isPlain ? Math.min(table, below(2)) : below(3) }, (_, index): Link => {
      const isRequired = below(2) === 0;
      const actions = ["cascade", "restrict", "no action", ...(isRequired ? [] : ["set null"])];
      return {
        name: `k${index}`,
        parent: below(isPlain ? table : count),
        to: pick([["id"], ["id"], ["code"], ["shelf", "slot"]]),
        isRequired,
        isUnique: below(4) === 0,
        actions: isPlain ? "" : `on delete ${pick(actions)} on update ${pick(actions)}`,
      };
    }),
  );

  /** Each value stays as it was, where it can, so many times in ten. */
  function rowsAfter(before: readonly Row[][], staying: number): Row[][] {
    function deal(
      rows: Row[],
      old: readonly Row[],
      columns: readonly string[],
      values: Row[string][][],
      isUnique = true,
    ) {
      const moving = rows.filter((row) => {
        const was = old.find(({ id }) => id === row.id) ?? (columns[0] === "id" ? old[rows.indexOf(row)] : undefined);
        const place = values.findIndex((value) => value.every((part, index) => part === was?.[columns[index] ?? ""]));
        if (place < 0 || below(10) >= staying) return true;
        give(row, (isUnique ? values.splice(place, 1)[0] : values[place]) ?? []);
        return false;
      });
      for (const row of moving) give(row, isUnique ? draw(values) : pick(values));
      function give(row: Row, value: Row[string][]) {
        for (const [index, column] of columns.entries()) row[column] = value[index] ?? null;
      }
    }
    const all = tables.map((_, table) => {
      const [rows, old] = [Array.from({ length: 5 }, (): Row => ({})), before[table] ?? []];
      deal(
        rows,
        old,
        ["id"],
        [1, 2, 3, 4, 5, 6, 7].map((id) => [id]),
      );
      deal(
        rows,
        old,
        ["code"],
        [..."abcdef"].map((code) => [code]),
      );
      deal(
        rows,
        old,
        ["shelf", "slot"],
        [1, 2].flatMap((shelf) => [1, 2, 3].map((slot) => [shelf, slot])),
      );
      deal(rows, old, ["v"], [[1], [2], [null]], false);
      for (const row of rows) row.twice = row.v === null ? null : Number(row.v) * 2;
      return rows;
    });
    for (const [table, links] of tables.entries()) {
      for (const link of links) {
        const values = (all[link.parent] ?? []).map((row) => link.to.map((column) => row[column] ?? null));
        const none = link.isRequired ? [] : [link.to.map(() => null), link.to.map(() => null)];
        deal(all[table] ?? [], before[table] ?? [], columnsOf(link), [...values, ...none], link.isUnique);
      }
    }
    return all.map((rows) => rows.toSorted((a, b) => Number(a.id) - Number(b.id)));
  }

  const old = rowsAfter([], 0);
  const wanted = rowsAfter(old, pick([3, 7, 9]));
  const isInline = engine === "sqlite" || engine === "duckdb";
  const keyOf = (link: Link) =>
    `foreign key (${columnsOf(link)}) references @t${link.parent} (${link.to}) ${link.actions}`;
  const numbered = { postgresql: "generated always as identity", mysql: "auto_increment", mariadb: "auto_increment" };
  // MariaDB refuses a cascade that could carry NULL into a column that takes none.
  const slots = engine === "mariadb" ? ["not null"] : ["", "not null"];
  const setUp = tables.flatMap((links, table) => {
    const parts = [
      `id integer ${numbered[engine as "mysql"] ?? ""} primary key, code varchar(3) not null unique`,
      `shelf integer not null, slot integer ${pick(slots)}, v integer`,
      ...links.flatMap((link) =>
        link.to.map((to) => `${link.name}_${to} ${TYPES[to]} ${link.isRequired ? "not null" : ""}`),
      ),
      `twice integer generated always as (v * 2) ${engine === "postgresql" ? "stored" : "virtual"}, unique (shelf, slot)`,
      ...links.flatMap((link) => [
        ...(link.isUnique ? [`unique (${columnsOf(link)})`] : []),
        ...(isInline ? [keyOf(link)] : []),
      ]),
    ];
    const stored = Object.keys(old[table]?.[0] ?? {}).filter((column) => column !== "twice");
    const rows = (old[table] ?? []).map(
      (row) => `(${stored.map((column) => JSON.stringify(row[column]).replaceAll('"', "'"))})`,
    );
    const overriding = engine === "postgresql" ? "overriding system value" : "";
    return [`create table @t${table} (${parts})`, `insert into @t${table} (${stored}) ${overriding} values ${rows}`];
  });
  const linking = tables.flatMap((links, table) =>
    isInline || links.length === 0 ? [] : `alter table @t${table} ${links.map((link) => `add ${keyOf(link)}`)}`,
  );
  const linesOf = (all: Row[][]) =>
    Object.fromEntries(
      all.map((rows, table) => [`t${table}`, [Object.keys(rows[0] ?? {}), ...rows.map(Object.values)].join(" ")]),
    );
  return { setUp: [...setUp, ...linking].join(";\n"), old: linesOf(old), wanted: linesOf(wanted) };
}
