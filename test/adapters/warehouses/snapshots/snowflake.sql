-- quoting
"a""]b"
'it''s \\
  '

-- row text
concat_ws(',', to_varchar(octet_length(v)), v)

-- checksum
to_varchar(sum(to_number(substr(md5(v), 1, 15), 'XXXXXXXXXXXXXXX')))

-- statistics
cast(v as double precision)

-- bucket
cast(((v) - mod(v, 4096)) / 4096 as numeric(38, 0))

-- comparison
v
a is distinct from b

-- limits
select v from t limit 5
select v from t order by v limit 5

-- no table
select 1

-- catalog
select table_catalog, table_schema, table_name, table_type, row_count
  from "SHOP".information_schema.tables where upper(table_schema) = upper('sales') order by 2, 3
describe table "SHOP"."SALES"."ORDERS"
select get_ddl('table', '"SHOP"."SALES"."ORDERS"')
select distinct column_name from table("SHOP".information_schema.tag_references_all_columns('"SHOP"."SALES"."ORDERS"', 'table'))
show grants on account
select case when is_role_in_session('GOVERNOR') then 1 else 0 end
select distinct ref_column_name, policy_kind from table("SHOP".information_schema.policy_references(ref_entity_name => '"SHOP"."SALES"."ORDERS"', ref_entity_domain => 'table'))

-- Each type: its text, its position if it has one, and a literal if the self-check uses one.

-- NUMBER(38,0): integer
to_varchar(v)
cast(v as bigint)
cast('9007199254740993' as numeric(38, 0))

-- NUMBER(12,2): decimal
to_varchar(v)
cast('9876543219.98' as NUMBER(12,2))

-- DECFLOAT(38): decimal
to_varchar(v)
cast('12345678.25' as DECFLOAT(38))

-- FLOAT: float
case when v = cast('NaN' as double) then 'NaN' when v = cast('Infinity' as double) then 'Infinity' when v = cast('-Infinity' as double) then '-Infinity' else case when abs(v) >= 1e15 then (to_varchar(cast(v * power(cast(2 as double), -(floor(ln(nullif(abs(v), 0)) / 1.3862943611198906) - 27)) * power(cast(2 as double), -(floor(ln(nullif(abs(v), 0)) / 1.3862943611198906) - 27)) as bigint)) || 'p' || to_varchar(cast(2 * (floor(ln(nullif(abs(v), 0)) / 1.3862943611198906) - 27) as bigint)))
  when cast(to_varchar(cast(v as decimal(22, 6))) as double) = v then rtrim(rtrim(to_varchar(cast(v as decimal(22, 6))), '0'), '.') else (to_varchar(cast(v * power(cast(2 as double), -(floor(ln(nullif(abs(v), 0)) / 1.3862943611198906) - 27)) * power(cast(2 as double), -(floor(ln(nullif(abs(v), 0)) / 1.3862943611198906) - 27)) as bigint)) || 'p' || to_varchar(cast(2 * (floor(ln(nullif(abs(v), 0)) / 1.3862943611198906) - 27) as bigint))) end end
cast('0.30000000000000004' as FLOAT)

-- BOOLEAN: boolean
case when v then '1' when not v then '0' end
cast('1' as BOOLEAN)

-- VARCHAR(20): text
collate(v, '')
'a\\''é,?'

-- VARCHAR(20) COLLATE 'en-ci': text
collate(v, '')
'a\\''é,?'

-- BINARY(3): binary
('\\x' || hex_encode(v, 0))
to_binary('00ff5c', 'HEX')

-- UUID: uuid
to_varchar(v)
cast('f81d4fae-7dec-11d0-a765-00a0c91e6bf6' as UUID)

-- DATE: date
to_varchar(v, 'UUUU-MM-DD')
to_date('2024-02-29', 'YYYY-MM-DD')

-- TIME(9): time
rtrim(rtrim(to_varchar(v, 'HH24:MI:SS.FF9'), '0'), '.')
to_time('23:59:58.123456789', 'HH24:MI:SS.FF9')

-- TIMESTAMP_NTZ(9): timestamp
rtrim(rtrim(to_varchar(v, 'UUUU-MM-DD HH24:MI:SS.FF9'), '0'), '.')
to_timestamp_ntz('2024-02-29 23:59:58.123456789', 'YYYY-MM-DD HH24:MI:SS.FF9')

-- TIMESTAMP_LTZ(3): timestamp
rtrim(rtrim(to_varchar(convert_timezone('UTC', v), 'UUUU-MM-DD HH24:MI:SS.FF9'), '0'), '.')
to_timestamp_tz('2024-02-29 23:59:58.123', 'YYYY-MM-DD HH24:MI:SS.FF9')

-- TIMESTAMP_TZ(0): timestamp
rtrim(rtrim(to_varchar(convert_timezone('UTC', v), 'UUUU-MM-DD HH24:MI:SS.FF9'), '0'), '.')
to_timestamp_tz('2024-02-29 23:59:58', 'YYYY-MM-DD HH24:MI:SS')

-- VARIANT: json
to_json(cast(v as variant))

-- ARRAY(NUMBER(38,0)): json
to_json(cast(v as variant))

-- VECTOR(FLOAT, 3): json
to_json(cast(cast(v as array) as variant))

-- GEOGRAPHY: other
hex_encode(st_asewkb(v), 0)
