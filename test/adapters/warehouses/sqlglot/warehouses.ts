import { bigquery } from "../../../../adapters/bigquery/dialect.js";
import { columnOf } from "../../../../adapters/bigquery/types.js";
import { databricks } from "../../../../adapters/databricks/dialect.js";
import { columnType as databricksType } from "../../../../adapters/databricks/types.js";
import type { Dialect } from "../../../../adapters/dialect.js";
import type { ColumnType } from "../../../../adapters/kinds.js";
import * as mssql from "../../../../adapters/mssql/dialect.js";
import * as oracle from "../../../../adapters/oracle/dialect.js";
import * as redshift from "../../../../adapters/redshift/dialect.js";
import * as snowflake from "../../../../adapters/snowflake/dialect.js";
import * as vertica from "../../../../adapters/vertica/dialect.js";
import type { SampleType } from "../../../conformance/index.js";

export interface Warehouse {
  readonly engine: string;
  /** The dialect's name in sqlglot. */
  readonly grammar: string;
  readonly dialect: Dialect;
  readonly billsByScan?: boolean;
  readonly writes?: boolean;
  /** As the adapter describes the engine's type for each kind of sample. */
  readonly types: Partial<Record<SampleType, ColumnType>>;
  /** Those with SQL of their own that no sample has. */
  readonly otherTypes: readonly ColumnType[];
  /** Those that DuckDB cannot hold. */
  readonly rareTypes?: readonly ColumnType[];
}

function typed<Name>(read: (name: Name) => ColumnType, samples: Partial<Record<SampleType, Name>>, others: Name[]) {
  const types = Object.fromEntries(Object.entries(samples).map(([sample, name]) => [sample, read(name)]));
  return { types, otherTypes: others.map((name) => read(name)) };
}

const bigqueryType = (field: string | object) => columnOf(typeof field === "string" ? { type: field } : field).type;

function oracleType(declared: string): ColumnType {
  const [columnTypeName, size = "0", scale = "0"] = declared.split(/[(,)]/).filter(Boolean);
  const sizes = { precision: Number(size), byteSize: Number(size), scale: Number(scale) };
  return oracle.columnType({ name: "", nullable: true, dbType: { columnTypeName }, ...sizes }, true);
}

const verticaType = ([id, size, scale]: number[]) =>
  vertica.columnType(id, size === undefined ? -1 : 4 + (scale === undefined ? size : (size << 16) + scale));

export const WAREHOUSES: readonly Warehouse[] = [
  {
    ...{ engine: "snowflake", grammar: "snowflake", dialect: snowflake.snowflake, billsByScan: true, writes: true },
    ...typed(
      snowflake.columnType,
      {
        ...{ int32: "NUMBER(9,0)", int64: "NUMBER(38,0)", money: "NUMBER(12,2)", wideDecimal: "NUMBER(38,10)" },
        ...{ float64: "FLOAT", boolean: "BOOLEAN", text: "VARCHAR(100)", longText: "VARCHAR(16777216)", uuid: "UUID" },
        ...{ date: "DATE", timestamp: "TIMESTAMP_NTZ(6)", zonedTimestamp: "TIMESTAMP_TZ(6)", time: "TIME(6)" },
        ...{ binary: "BINARY(3)", json: "VARIANT", intList: "ARRAY(NUMBER(38,0))" },
      },
      ["DECFLOAT(38)", "VECTOR(FLOAT, 3)", "GEOGRAPHY", "PERIOD(DATE)"],
    ),
  },
  {
    ...{ engine: "bigquery", grammar: "bigquery", dialect: bigquery, billsByScan: true, writes: true },
    rareTypes: [bigqueryType({ type: "TIMESTAMP", timestampPrecision: "12" })],
    ...typed<string | object>(
      bigqueryType,
      {
        ...{ int32: "INTEGER", int64: "INTEGER", money: { type: "NUMERIC", precision: "12", scale: "2" } },
        ...{ wideDecimal: { type: "BIGNUMERIC", precision: "38", scale: "10" }, float64: "FLOAT", boolean: "BOOLEAN" },
        ...{ text: "STRING", longText: "STRING", date: "DATE", timestamp: "DATETIME", zonedTimestamp: "TIMESTAMP" },
        ...{ time: "TIME", interval: "INTERVAL", binary: "BYTES", json: "JSON" },
        intList: { type: "INTEGER", mode: "REPEATED" },
      },
      [
        ...["NUMERIC", "GEOGRAPHY", { type: "STRING", collation: "und:ci" }],
        { type: "RANGE", rangeElementType: { type: "DATE" } },
        { type: "RECORD", mode: "REPEATED", fields: ["STRING", "FLOAT"].map((type) => ({ name: type, type })) },
      ],
    ),
  },
  {
    ...{ engine: "redshift", grammar: "redshift", dialect: redshift.redshift, billsByScan: true, writes: true },
    ...typed(
      redshift.columnType,
      {
        ...{ int32: "integer", int64: "bigint", money: "numeric(12,2)", wideDecimal: "numeric(38,10)" },
        ...{ float32: "real", float64: "double precision", boolean: "boolean", text: "character varying(100)" },
        ...{ char: "character(8)", date: "date", timestamp: "timestamp without time zone" },
        ...{ zonedTimestamp: "timestamp with time zone", time: "time without time zone" },
        ...{ binary: "binary varying(3)", json: "super" },
      },
      ["numeric", "numeric(19,2)", "varbyte", "time with time zone", "intervaly2m", "geometry", "hllsketch"],
    ),
  },
  {
    ...{ engine: "databricks", grammar: "databricks", dialect: databricks, writes: true },
    ...typed(
      databricksType,
      {
        ...{ int32: "int", int64: "bigint", money: "decimal(12,2)", wideDecimal: "decimal(38,10)", float32: "float" },
        ...{ float64: "double", boolean: "boolean", text: "string", longText: "string", char: "char(8)" },
        ...{ date: "date", timestamp: "timestamp_ntz", zonedTimestamp: "timestamp", binary: "binary" },
        ...{ json: "variant", intList: "array<int>" },
      },
      [
        ...["string collate UTF8_LCASE", "interval year to month", "interval day to second", "geometry(4326)"],
        "map<string,struct<a:float,b:string>>",
      ],
    ),
  },
  {
    ...{ engine: "mssql", grammar: "tsql", dialect: mssql.mssql },
    ...typed(
      mssql.columnType,
      {
        ...{ int32: "int", int64: "bigint", money: "decimal(12,2)", wideDecimal: "decimal(38,10)", float32: "real" },
        ...{ float64: "float", boolean: "bit", text: "nvarchar(100)", longText: "nvarchar(max)", char: "char(8)" },
        ...{ uuid: "uniqueidentifier", date: "date", timestamp: "datetime2(6)", zonedTimestamp: "datetimeoffset(6)" },
        ...{ time: "time(6)", binary: "varbinary(3)", json: "json" },
      },
      ["money", "text", "datetime", "smalldatetime", "xml", "hierarchyid", "geography", "sql_variant"],
    ),
  },
  {
    ...{ engine: "oracle", grammar: "oracle", dialect: oracle.oracle },
    ...typed(
      oracleType,
      {
        ...{ int32: "NUMBER(9)", int64: "NUMBER(19)", money: "NUMBER(12,2)", wideDecimal: "NUMBER(38,10)" },
        ...{ float32: "BINARY_FLOAT", float64: "BINARY_DOUBLE", boolean: "BOOLEAN", text: "VARCHAR2(100)" },
        ...{ char: "CHAR(8)", timestamp: "TIMESTAMP(6)", zonedTimestamp: "TIMESTAMP WITH TIME ZONE(6)" },
        binary: "RAW(3)",
      },
      [
        ...["NUMBER", "DATE", "NVARCHAR2(9)", "INTERVAL YEAR TO MONTH", "INTERVAL DAY TO SECOND", "ROWID"],
        ...["CLOB", "NCLOB", "BLOB", "JSON", "VECTOR", "XMLTYPE"],
      ],
    ),
  },
  {
    ...{ engine: "vertica", grammar: "vertica", dialect: vertica.vertica },
    ...typed(
      verticaType,
      {
        ...{ int32: [6], int64: [6], money: [16, 12, 2], wideDecimal: [16, 38, 10], float64: [7], boolean: [5] },
        ...{ text: [9, 100], char: [8, 8], uuid: [20], date: [10], timestamp: [12], zonedTimestamp: [13], time: [11] },
        binary: [17, 3],
      },
      [[14], [114], [15], [115, 99]],
    ),
  },
];
