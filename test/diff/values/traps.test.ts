import { describe, expect, test } from "vitest";
import { diff } from "../../../src/index.js";
import { changeUri, onMysql, startMysql } from "../../servers/index.js";
import { BISECT, compare, compareEveryWay, marks, type Options } from "../../support/compare.js";
import { type TestDatabase, uniqueName, useDatabase, useDatabases, useServer } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";
import { isThorough } from "../../support/thorough.js";

// Each is a way in which an engine makes different data look alike.

const { postgresql, mysql, duckdb } = useDatabases();

/** A table whose `v` has these values in rows 1, 2 and so on, and is NULL in a few more, so that it is hashed. */
async function make({ run, table }: Pick<TestDatabase, "run" | "table">, type: string, ...values: string[]) {
  const name = uniqueName("t");
  const rows = [...values, "null", "null", "null"].map(
    (value, index) => `insert into ${name} values (${index + 1}, ${value})`,
  );
  await run(`create table ${name} (id int primary key, v ${type}); ${rows.join(";")}`);
  return table(name);
}

type Made = ReturnType<typeof make>;

/** The ids of the changed rows, also when all rows share one bucket. */
async function changed(left: Made, right: Made, options: Options = {}): Promise<string> {
  const found = marks(await compareEveryWay(await left, await right, options));
  const inOneBucket = { algorithm: "hashdiff", bisectionThreshold: 4, ...options } as const;
  expect(marks(await compare(await left, await right, inOneBucket))).toEqual(found);
  return found.join().replaceAll("~", "");
}

describe("checksums", () => {
  test("equal edits do not cancel, as they do in an XOR of CRCs", async () => {
    expect(await changed(make(postgresql, "int", "10", "10"), make(mysql, "int", "17", "17"))).toBe("1,2");
  });

  test("PostgreSQL: a change of sign, and two rows that trade values, which its record hash misses", async () => {
    expect(await changed(make(postgresql, "numeric", "5"), make(postgresql, "numeric", "-5"))).toBe("1");
    expect(await changed(make(postgresql, "int", "1", "2"), make(postgresql, "int", "2", "1"))).toBe("1,2");
  });

  test("PostgreSQL: dates and booleans, which are hashed as integers", async () => {
    const dates = ["null", "'2000-01-01'", "'infinity'", "'-infinity'", "'5874897-12-31'", "'4713-01-01 BC'"];
    const turned = (type: string, values: string[]) =>
      changed(make(postgresql, type, ...values), make(postgresql, type, ...values.slice(1), values[0]), {
        bisectionThreshold: 2,
      });
    expect(await turned("date", dates)).toBe("1,2,3,4,5,6");
    expect(await turned("boolean", ["null", "false", "true"])).toBe("1,2,3");
  });

  test("DuckDB: codes that collide in its own hash", async () => {
    const codes = ["'ORD-0238-LINE-00'", "'ORD-0233-LINE-05'"];
    expect(await changed(make(duckdb, "text", ...codes), make(duckdb, "text", ...codes.toReversed()))).toBe("1,2");
  });
});

describe("a PostgreSQL database with unhelpful settings", () => {
  const odd = useDatabase("postgresql", "encoding 'LATIN1' locale 'C' template template0");

  test("rounds no float, shifts no instant and garbles no byte", async () => {
    const settings = ["extra_float_digits = 0", "timezone = 'Asia/Kathmandu'", "datestyle = 'SQL, DMY'"];
    const more = ["intervalstyle = sql_standard", "bytea_output = escape", "standard_conforming_strings = off"];
    await odd.run([...settings, ...more].map((setting) => `alter database ${odd.name} set ${setting}`).join(";"));
    const both = (type: string, left: string[], right: string[]) =>
      changed(make(odd, type, ...left), make(postgresql, type, ...right));
    expect(await both("float8", ["0.30000000000000004", "0.3"], ["0.3", "0.3"])).toBe("1");
    const noon = "'2030-02-01 12:00:00+00'";
    expect(await both("timestamptz", ["'2030-02-01 12:00:00'", noon], [noon, noon])).toBe("1");
    expect(await both("interval", ["'1 mon'", "'1 year 1 day'"], ["'30 days'", "'1 year 1 day'"])).toBe("1");
    expect(await both("bytea", ["'a'", "'b'"], ["'A'", "'b'"])).toBe("1");
    expect(await both("text", ["convert_from(E'\\\\xc3a9', 'LATIN1')", "chr(233)"], ["'é'", "'é'"])).toBe("1");
  });
});

test("PostgreSQL: a double against a decimal, which a cast would round to 15 digits", async () => {
  const doubles = make(postgresql, "float8", "0.30000000000000004", "0.3");
  expect(await changed(doubles, make(postgresql, "numeric", "0.3", "0.3"))).toBe("1");
});

test("PostgreSQL: a primary key does not hold across a table's children", async () => {
  const [parent, other] = [await make(postgresql, "int", "1"), await make(postgresql, "int", "1")];
  await postgresql.run(`create table child () inherits (${parent.table}); insert into child values (1, 1)`);
  expect(marks(await compareEveryWay(parent, other))).toEqual(["-1"]);
});

describe("MySQL", () => {
  test("a FLOAT that differs in its eighth digit, and a double of 24 characters", async () => {
    expect(await changed(make(mysql, "float", "1.0000001"), make(mysql, "float", "1.0000002"))).toBe("1");
    const [a, b] = ["-1.2345678901234568e-300", "-1.2345678901234566e-300"];
    expect(await changed(make(mysql, "double", a, a), make(mysql, "double", b, a))).toBe("1");
  });

  test("latin1 whose bytes are another text's UTF-8, and a collation that ignores case", async () => {
    const latin1 = make(mysql, "varchar(9) character set latin1", "'Ã©'", "'é'", "'a'", "'b '");
    expect(await changed(latin1, make(mysql, "varchar(9)", "'é'", "'é'", "'A'", "'b'"))).toBe("1,3,4");
  });

  test.each(["varchar(9) character set latin1", "text character set utf16", "enum('é') character set latin1"])(
    "a group of %s keeps its value",
    async (type) => {
      const sources = [await make(mysql, type, "'é'"), await make(postgresql, "text", "'é'")];
      const { result } = await diff({ sources, mode: "totals", by: ["v"] });
      expect(result).toBe("same");
    },
  );

  test("so does that of a view which converts it", async () => {
    const latin1 = await make(mysql, "varchar(9) character set latin1", "'é'");
    await mysql.run(`create view converted as select id, convert(v using utf8mb4) as v from ${latin1.table}`);
    const sources = [mysql.table("converted"), await make(postgresql, "text", "'é'")];
    expect((await diff({ sources, mode: "totals", by: ["v"] })).result).toBe("same");
  });

  test("a difference past the 1,024 bytes at which GROUP_CONCAT and sorting stop", async () => {
    const long = (end: string) => `concat(repeat('x', 3000), '${end}')`;
    expect(await changed(make(mysql, "text", long("a"), long("a")), make(mysql, "text", long("a"), long("b")))).toBe(
      "2",
    );
  });

  test("a computed decimal that prints without its fraction", async () => {
    const { table } = await make(mysql, "int", "100", "1");
    const query = `select id, if(id > 0, v, 1.5) as v from ${table}`;
    await mysql.run(`create view computed as ${query}`);
    const right = await make(postgresql, "numeric", "1", "1");
    for (const left of [mysql.table("computed"), { database: mysql.uri, query }]) {
      expect(marks(await compareEveryWay(left, right))).toEqual(["~1"]);
    }
  });

  test("a zero date is neither NULL nor another impossible date, as a value and as a key", async () => {
    const lenient = { ...mysql, run: (statements: string) => mysql.run(`set sql_mode = ''; ${statements}`) };
    const zeros = () => make(lenient, "date", "'0000-00-00'", "'2030-00-00'", "'0000-00-00'");
    expect(await changed(zeros(), make(lenient, "date", "null", "'0000-00-00'", "'0000-00-00'"))).toBe("1,2");
    expect(await changed(zeros(), make(duckdb, "date", "null", "null", "null"))).toBe("1,2,3");
    await lenient.run(`create table by_day (day date primary key, v int);
      insert into by_day values ('0000-00-00', 1), ('2030-00-00', 1), ('2030-01-00', 1), ('2029-01-01', 1), ('2031-01-01', 1);
      create table by_day_copy like by_day; insert into by_day_copy select day, if(dayofmonth(day) = 0, 2, v) from by_day`);
    const keyed = await compareEveryWay(mysql.table("by_day"), mysql.table("by_day_copy"));
    expect(marks(keyed)).toEqual(["~0000-00-00", "~2030-00-00", "~2030-01-00"]);
    const where = "day >= '2029-01-01'";
    expect((await compareEveryWay(mysql.table("by_day"), mysql.table("by_day_copy"), { where })).rows.changed).toBe(2);
  });

  test("an invisible column is compared", async () => {
    const hidden = async (value: number) => {
      const made = await make(mysql, "int", String(value));
      await mysql.run(`alter table ${made.table} alter column v set invisible`);
      return made;
    };
    expect(await changed(hidden(1), hidden(2))).toBe("1");
  });
});

describe("a MySQL server with a small packet limit, no zone tables and unhelpful settings", () => {
  const settings = {
    "max-allowed-packet": "1M",
    "default-time-zone": "+05:45",
    "character-set-server": "latin1",
    "sql-mode": "ANSI,TRADITIONAL,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH",
  };
  const server = useServer(() => startMysql({ settings }));
  const odd = {
    run: (statements: string) => onMysql(server().uri, `create database if not exists odd; use odd; ${statements}`),
    table: (table: string) => ({ database: changeUri(server().uri, { pathname: "odd" }), table }),
  };

  test("a row longer than a packet", async () => {
    const wide = async (end: string) => {
      const made = await make(odd, "longtext", "repeat('a', 700000)", "repeat('a', 700000)");
      await odd.run(
        `alter table ${made.table} add w longtext; update ${made.table} set w = concat(v, if(id = 2, '${end}', ''))`,
      );
      return made;
    };
    expect(await changed(wide("a"), wide("b"))).toBe("2");
  });

  test("a bucket longer than a packet", async () => {
    const rows = (last: string) => [...Array(11).fill("repeat('a', 200000)"), `concat(repeat('a', 200000), '${last}')`];
    const left = make(odd, "mediumtext", ...rows("a"));
    expect(await changed(left, make(postgresql, "text", ...rows("b")), { bisectionThreshold: 14 })).toBe("12");
  });

  test("a value whose text would pass the limit is an error, never a NULL", async () => {
    const blobs = (letter: string) => make(odd, "longblob", `repeat('${letter}', 700000)`);
    const [left, right] = [await blobs("a"), await blobs("b")];
    for (const way of [{}, BISECT, { algorithm: "joindiff" } as const]) {
      await expect(compare(left, right, way)).rejects.toMatchObject({ code: "VALUE_TOO_LARGE" });
    }
  });

  test("instants, padding and bytes", async () => {
    const noon = "'2030-02-01 12:00:00+00:00'";
    const instants = make(odd, "timestamp null", "'2030-02-01 12:00:00'", noon);
    expect(await changed(instants, make(postgresql, "timestamptz", noon, noon))).toBe("1");
    expect(await changed(make(odd, "char(5)", "'a'", "'b\\'"), make(postgresql, "text", "'a '", "'b\\'"))).toBe("1");
    expect(await changed(make(odd, "blob", "'a'", "'b'"), make(postgresql, "bytea", "'A'", "'b'"))).toBe("1");
  });

  test("a server-wide limit on the rows of a SELECT", async () => {
    const [left, right] = [make(odd, "int", "1", "2", "3"), make(odd, "int", "1", "2", "4")];
    await Promise.all([left, right]);
    await odd.run("set global sql_select_limit = 2");
    expect(await changed(left, right)).toBe("3");
  });
});

test.each(["duckdb", "postgresql", "mysql"] as const)("%s gives every power of two its own digits", async (engine) => {
  const { run, table } = { duckdb, postgresql, mysql }[engine];
  const powers = Array.from({ length: 2098 }, (_, id) => ({ id, v: 2 ** (id - 1074) }));
  await run(`create table powers (id int, v double precision);
    insert into powers values ${powers.map(({ id, v }) => `(${id}, '${v}')`)}`);
  expect((await compare(table("powers"), { rows: powers }, { key: ["id"] })).rows.unchanged).toBe(2098);
});

test("a 32-bit float equals the shortest decimal that PostgreSQL prints for it, also at a tie or a power of two", async () => {
  await postgresql.run(`create table singles as select row_number() over () as id, v::real from (
      select 2 ^ n from generate_series(-149, 127) n union all select -(n * 1021 + 0.25) from generate_series(1, 4000) n
      union all select n / 8.0 + 131072 from generate_series(1, 16) n) given(v);
    create table printed as select id, v::text::numeric as v from singles`);
  const { differences } = await compare(postgresql.table("singles"), postgresql.table("printed"), { key: ["id"] });
  expect(differences).toEqual([]);
});

describe("DuckDB's casts", () => {
  test("text 1.49 is not the integer 1", async () => {
    expect(await changed(make(duckdb, "text", "'1.49'", "'1.0'"), make(duckdb, "int", "1", "1"))).toBe("1");
  });

  test("2^53 + 1 is not the double 2^53", async () => {
    const [even, odd] = ["9007199254740992", "9007199254740993"];
    expect(await changed(make(duckdb, "bigint", odd, even), make(duckdb, "double", even, even))).toBe("1");
  });

  test.each([
    ["double", "X"],
    ["map(double, int)", "map([X], [1])"],
    ...(isThorough
      ? [
          ["double[]", "[X]"],
          ["map(double[], int)", "map([[X]], [1])"],
          ["geometry[]", "[format('POINT ({} 1)', to_json(X))]"],
        ]
      : []),
    ["geometry", "format('POINT ({} 1)', to_json(X))"],
  ])("2^81 is not 2^82, as which it is printed, in a %s", async (type, form) => {
    const holding = (...values: string[]) => make(duckdb, type, ...values.map((value) => form.replace("X", value)));
    const [left, right] = [holding("2 ** 81", "-(2 ** 91)", "2 ** 807"), holding("2 ** 82", "-(2 ** 92)", "2 ** 807")];
    expect(await changed(left, right)).toBe("1,2");
  });

  test("a geometry that is fetched as bytes for that reason keeps its SRID", async () => {
    const points = (last: string) => ["'POINT (1e21 1)'", `'POINT (${last} 1)'`];
    const [left, right] = [
      make(duckdb, "geometry('OGC:CRS84')", ...points("1e22")),
      make(duckdb, "text", ...points("1e23")),
    ];
    expect(await changed(left, right)).toBe("2");
  });

  test("decimals past 38 digits", async () => {
    const long = (last: number) => `${"9".repeat(34)}.${"0".repeat(29)}${last}`;
    const left = make(postgresql, "numeric", long(1), long(1));
    expect(await changed(left, make(mysql, "decimal(65, 30)", long(2), long(1)))).toBe("1");
  });

  test("a leading U+FEFF, which its driver and its CSV reader drop", async () => {
    const left = make(duckdb, "text", "'\ufeffé'", "'\ufeffé'");
    expect(await changed(left, make(postgresql, "text", "'é'", "'\ufeffÉ'"), { ignoreCase: true })).toBe("1");
  });
});

describe("DuckDB's CSV reader", () => {
  const folder = useFolder();

  test("is not handed a TRY_CAST, which it would fail on", async () => {
    const left = {
      path: folder.write("left.csv", "id,v\n1,2030-01-02\n2,none\n3,x\n"),
      expr: ["v=try_cast(v as date)"],
    };
    const right = folder.write("right.csv", "id,v\n1,2030-01-02\n2,\n3,2030-01-03\n");
    expect(marks(await compareEveryWay(left, right, { key: ["id"] }))).toEqual(["~3"]);
  });
});

test("MySQL: a YEAR against a TINYINT, to which a union would clip it", async () => {
  await mysql.run(`create table years (id int primary key, v year); insert into years values (1, 2020);
    create table tiny (id int primary key, v tinyint); insert into tiny values (1, 127)`);
  expect(marks(await compareEveryWay(mysql.table("years"), mysql.table("tiny")))).toEqual(["~1"]);
});

describe("a third source hides no difference between two others", () => {
  const folder = useFolder();
  const verdictOn = async (...sources: object[]) => (await diff({ sources, key: "id" } as never)).result;

  test("two doubles beside a 32-bit float", async () => {
    await duckdb.run(`create table single as select 1 id, 0.1::float v; create table printed as select 1 id, 0.1::double v;
      create table widened as select id, v::double v from single`);
    const [single, printed, widened] = ["single", "printed", "widened"].map(duckdb.table);
    expect([await verdictOn(single, widened, printed), await verdictOn(single, widened, widened)]).toEqual([
      "different",
      "same",
    ]);
  });

  test("a JSON string and a JSON number beside a cell", async () => {
    const files = {
      "a.jsonl": '{"id":1,"v":"1"}\n{"id":2,"v":"true"}',
      "b.jsonl": '{"id":1,"v":1}\n{"id":2,"v":true}',
      "c.csv": "id,v\n1,1\n2,true",
    };
    expect(
      await verdictOn(...Object.entries(files).map(([name, content]) => ({ path: folder.write(name, content) }))),
    ).toBe("different");
  });
});

describe("MySQL queries", () => {
  const query = (code: string) => ({ database: mysql.uri, query: code });

  test("a product that a cast would clip is never the same as another", async () => {
    await mysql.run("create table factors (id int, a decimal(38, 18)); insert into factors values (1, 1e18)");
    const [left, right] = [2, 3].map((times) => query(`select id, a * a * ${times} as v from factors`));
    const outcome = await compare(left, right, { key: "id" }).then(
      ({ result }) => result,
      ({ code }) => code,
    );
    expect(["different", "VALUE_TOO_LARGE"]).toContain(outcome);
  });

  test("ZEROFILL is no part of a number", async () => {
    await mysql.run(
      "create table filled (id int(5) zerofill, v decimal(6, 1) zerofill); insert into filled values (1, 2.5)",
    );
    const result = await compare(query("select * from filled"), query("select 1 id, 2.5 v"), { key: "id" });
    expect(result.rows.unchanged).toBe(1);
  });
});

test("MySQL: a MERGE table's primary key may repeat", async () => {
  const columns = "(id int not null, v int, primary key (id))";
  await mysql.run(`create table m1 ${columns} engine=myisam; create table m2 like m1; insert into m1 values (1, 1), (2, 1), (3, 1);
    insert into m2 values (1, 1); create table merged ${columns} engine=merge union=(m1, m2); create table flat select * from merged`);
  const { sources } = await compare(mysql.table("merged"), mysql.table("flat"), { ...BISECT, key: "id" });
  expect(sources.map((source) => source.duplicate_keys)).toEqual([1, 1]);
});
