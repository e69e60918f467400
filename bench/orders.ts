export type Engine = "postgresql" | "mysql" | "duckdb";

/** The benchmark's table, and the variants of it that keep tuning honest. */
export interface Orders {
  readonly rows: number;
  /** Leaves out so many rows from the start, for one file of several. Not in MySQL. */
  readonly after?: number;
  /** The number of one row that is left out. Not in MySQL. */
  readonly lacks?: number;
  /** Rows whose amount is one more, evenly scattered. */
  readonly changed?: number;
  readonly key?: keyof typeof KEYS;
  readonly columns?: number;
  /** One more column, of so many characters that do not compress. Only in PostgreSQL. */
  readonly payload?: number;
  readonly noIndex?: boolean;
  /** Each count of changed rows has an order of its own, so that two sides do not line up. */
  readonly shuffled?: boolean;
  /** A Parquet file with another compression and longer row groups, as from another writer. */
  readonly repacked?: boolean;
  /** The amount is a 32-bit float. */
  readonly single?: boolean;
  /** Every amount is a cent more. */
  readonly drifted?: boolean;
}

type Column = readonly [name: string, type: string, value: string];

const hex = (from: number, length: number) => `substr(md5(concat('', i)), ${from}, ${length})`;
const uuid = `concat_ws('-', ${[hex(1, 8), hex(9, 4), hex(13, 4), hex(17, 4), hex(21, 12)].join(", ")})`;

/** A stretch of one long random text, which is quicker to cut than to make. */
const noise = (
  length: number,
) => `convert_from(substr((select convert_to(string_agg(encode(sha512(int4send(n)), 'base64'), ''), 'UTF8')
  from generate_series(1, 2000) n), (i * 7919 % 100000)::int + 1, ${length}), 'UTF8')`;

const KEYS = {
  serial: [["id", "bigint", "i"]],
  sparse: [["id", "bigint", "i * 1000003 + i * 7919 % 1000"]],
  // Nine in ten are small, and the rest lie ever further apart.
  skewed: [["id", "bigint", "case when i % 10 = 0 then i * i * 1000 else i end"]],
  compound: [
    ["tenant", "int", "i % 20"],
    ["id", "bigint", "i"],
  ],
  text: [["id", "varchar(32)", "concat('ORD-', lpad(concat('', i), 9, '0'), '-EU')"]],
  uuid: [["id", "varchar(36)", uuid]],
  repeated: [["id", "bigint", "1"]],
  // Two rows share a key.
  doubled: [["id", "bigint", "greatest(i, 2)"]],
  // One row in twenty has the key of the one before.
  crowded: [["id", "bigint", "case when i % 20 = 7 then i - 1 else i end"]],
} satisfies Record<string, Column[]>;

const TIME = {
  postgresql: { type: "timestamp(6)", day: "date '2020-01-01' + (i % 2000)::int" },
  mysql: { type: "datetime(6)", day: "date '2020-01-01' + interval (i % 2000) day" },
  duckdb: { type: "timestamp", day: "date '2020-01-01' + (i % 2000)::int" },
};

const MOMENT = {
  postgresql: "timestamp '2020-01-01 00:00:00' + i * interval '1.000001 second'",
  mysql: "timestamp '2020-01-01 00:00:00' + interval (i * 1000001) microsecond",
  duckdb: "timestamp '2020-01-01 00:00:00' + to_microseconds(i * 1000001)",
};

export const keyOf = ({ key = "serial" }: Orders): string[] => KEYS[key].map(([name]) => name as string);

export function columnsOf(
  engine: Engine,
  { rows, changed = 0, key = "serial", columns = 0, payload, single, drifted }: Orders,
): Column[] {
  const step = Math.floor(rows / changed);
  const bump = changed ? `case when i % ${step} = ${step >> 1} and i <= ${step * changed} then 1 else 0 end` : "0";
  const values: Column[] = [
    ["customer_id", "int", "i * 7919 % 100000"],
    [
      "status",
      "varchar(16)",
      "case i % 4 when 0 then 'placed' when 1 then 'shipped' when 2 then 'completed' else 'returned' end",
    ],
    ["amount", single ? "float4" : "decimal(12,2)", `i * 37 % 100000 * 0.01 + ${bump}${drifted ? " + 0.01" : ""}`],
    ["note", "varchar(64)", `case when i % 10 <> 0 then concat('note ', ${hex(1, 24)}) end`],
    ["is_gift", "boolean", "i % 7 = 0"],
    ["order_date", "date", TIME[engine].day],
    ["updated_at", TIME[engine].type, MOMENT[engine]],
  ];
  const all: Column[] = [...KEYS[key], ...values];
  for (let index = 0; all.length < columns; index++) {
    const [name, type, value] = values[index % values.length] as Column;
    all.push([`${name}_${index}`, type, value]);
  }
  return payload ? [...all, ["payload", "text", noise(payload)]] : all;
}

export const nameOf = (orders: Orders): string =>
  [
    "orders",
    orders.rows,
    orders.changed ?? 0,
    orders.key,
    orders.columns,
    orders.payload,
    orders.noIndex && "heap",
    orders.shuffled && "shuffled",
    orders.lacks,
    orders.repacked && "repacked",
    orders.single && "single",
    orders.drifted && "drifted",
  ]
    .filter((part) => part !== undefined)
    .join("_");

function series(engine: Engine, { rows, after = 0 }: Orders): string {
  if (engine !== "mysql") return `generate_series(${after + 1}::bigint, ${rows}) series(i)`;
  const upTo = (most: number) =>
    `(with recursive counting(n) as (select 0 union all select n + 1 from counting where n < ${most}) select n from counting)`;
  return `(select high.n * 1000 + low.n + 1 as i from ${upTo(Math.ceil(rows / 1000))} high, ${upTo(999)} low) series where i <= ${rows}`;
}

export function selectOrders(engine: Engine, orders: Orders): string {
  const values = columnsOf(engine, orders).map(([name, type, value]) =>
    engine === "mysql" ? `${value} as ${name}` : `cast(${value} as ${type}) as ${name}`,
  );
  const order = orders.shuffled
    ? ` order by hash(i + ${orders.rows * (orders.changed ?? 0)})`
    : engine === "mysql"
      ? ` order by ${keyOf(orders).join(", ")}`
      : "";
  const where = orders.lacks ? ` where i <> ${orders.lacks}` : "";
  return `select ${values.join(", ")} from ${series(engine, orders)}${where}${order}`;
}

/** Statements that make the table, or replace it. */
export function createOrders(engine: "postgresql" | "mysql", orders: Orders): string[] {
  const definitions = columnsOf(engine, orders).map(([name, type]) => `${name} ${type}`);
  const key = orders.noIndex ? [] : [`primary key (${keyOf(orders).join(", ")})`];
  const table = nameOf(orders);
  const insert = `insert into ${table} ${selectOrders(engine, orders)}`;
  if (engine === "mysql") {
    return [
      `drop table if exists ${table}; create table ${table} (${[...definitions, ...key].join(", ")})`,
      `set cte_max_recursion_depth = 1000000; ${insert}; analyze table ${table}`,
    ];
  }
  return [
    `drop table if exists ${table}; create table ${table} (${definitions.join(", ")}); ${insert};
      ${key.map((clause) => `alter table ${table} add ${clause}`).join("")}`,
    `vacuum (freeze, analyze) ${table}`,
  ];
}
