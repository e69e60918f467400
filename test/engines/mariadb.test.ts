import { afterAll, beforeAll, expect, test } from "vitest";
import { doubling } from "../../adapters/dialect.js";
import { diff } from "../../src/index.js";
import { describeConformance, type Fixture, quoted } from "../conformance/index.js";
import { describeWholeRows } from "../diff/hashdiff/whole-rows.js";
import { describeFolding } from "../diff/values/folding.js";
import { changeUri, onMysql } from "../servers/index.js";
import { uniqueName, useServer } from "../support/databases.js";
import { describeDiffs, describeTypes } from "./diffs.js";
import { provideMariadb } from "./servers/mariadb.js";

const server = useServer(provideMariadb);
const name = uniqueName("datadiff");
const uri = () => changeUri(server().uri, { pathname: name });
beforeAll(async () => void (await onMysql(server().uri, `create database ${name} character set utf8mb4`)));
afterAll(async () => void (await onMysql(server().uri, `drop database ${name}`)));

const fixture: Fixture = {
  name: "MariaDB",
  database: uri,
  run: (statement) => onMysql(uri(), `set time_zone = '+00:00'; ${statement}`),
  types: {
    int32: "integer",
    int64: "bigint",
    money: "decimal(12, 2)",
    wideDecimal: "decimal(38, 10)",
    float32: "float",
    float64: "double",
    boolean: "bit(1)",
    text: "varchar(100)",
    longText: "longtext",
    char: "char(8)",
    uuid: "uuid",
    date: "date",
    timestamp: "datetime(6)",
    zonedTimestamp: "timestamp(6) null",
    time: "time(6)",
    interval: null,
    binary: "varbinary(9)",
    json: "json",
    intList: null,
  },
  quoteName: doubling("`"),
  literal(value, type) {
    if (type === "boolean") return value;
    return type === "binary" ? `unhex('${value.slice(2)}')` : quoted(value.replaceAll("\\", "\\\\"));
  },
  primaryKeys: true,
  slowQuery: "select sleep(60)",
  gaps: { "NaN and infinities": "MariaDB cannot store them" },
};

test("sessions only read, on a server without the variable transaction_read_only", async () => {
  const table = "(select 1 as id, @@tx_read_only as read_only)";
  const { result } = await diff({ sources: [{ database: uri(), table }, [{ id: 1, read_only: 1 }]], key: ["id"] });
  expect(result).toBe("same");
});

describeConformance(fixture);
describeDiffs(fixture, "postgresql");
const database = { engine: "mysql", run: fixture.run, table: (table: string) => ({ database: uri(), table }) };
describeWholeRows("MariaDB", database.run, database.table);
describeFolding("MariaDB", database, database);
describeTypes(fixture, [
  ["cast('::1' as inet6)", "cast('::2' as inet6)", "'::1'"],
  ["cast('10.0.0.1' as inet4)", "cast('10.0.0.2' as inet4)", "'10.0.0.1'"],
  ["json_object('a', 1, 'b', 2)", "json_object('a', 1, 'b', 3)", "{b: 2, a: 1}"],
]);
