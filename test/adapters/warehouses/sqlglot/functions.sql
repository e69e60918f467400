-- Vendors' functions that sqlglot does not translate, or translates wrongly. Each covers only the arguments that datadiff
-- gives it. A name starts with that of its dialect in sqlglot. docs/engines.md says which are confirmed, and by what.

create macro hex_number(hex) as ('0x' || hex)::bigint;
create macro nine_digits(value) as strftime(try_cast(value::varchar as timestamp), '%Y-%m-%d %H:%M:%S.%n');
create macro on_a_day(value) as '2000-01-01 ' || value::varchar;
create macro seventeen_digits(value) as regexp_replace(printf('%.16e', value), '(e[-+])(\d\d)$', '\10\2');
create macro byte_count(value) as length(hex(value)) // 2;

create macro snowflake_octet_length(value) as byte_count(value);
create macro snowflake_hex_encode(value, letter_case) as if(letter_case = 0, lower(hex(value)), hex(value));
create macro snowflake_to_number(hex, format) as if(format = repeat('X', length(hex)), hex_number(hex), null);
create macro snowflake_to_varchar
  (value) as value::varchar,
  (value, format) as case format when 'UUUU-MM-DD' then value::varchar
    when 'HH24:MI:SS.FF9' then nine_digits(on_a_day(value))[12:]
    when 'UUUU-MM-DD HH24:MI:SS.FF9' then nine_digits(value) end;

create macro bigquery_byte_length(value) as byte_count(value);
create macro bigquery_format(pattern, value) as
  case when value is null then null when pattern like '%f' then value::varchar else printf(pattern, value::double) end;
create macro bigquery_format_datetime(pattern, value) as
  case pattern when '%E4Y-%m-%d %H:%M:%E6S' then nine_digits(value)[:26] end;
create macro bigquery_format_timestamp(pattern, value, zone) as bigquery_format_datetime(pattern, value at time zone zone);
create macro bigquery_format_time(pattern, value) as
  case pattern when '%H:%M:%E6S' then nine_digits(on_a_day(value))[12:26] end;

create macro redshift_octet_length(value) as byte_count(value);
create macro redshift_strtol(digits, base) as case base when 16 then hex_number(digits) end;

create macro databricks_octet_length(value) as byte_count(value);
create macro databricks_string(value) as
  if(typeof(value) = 'TIMESTAMP WITH TIME ZONE', replace(value::varchar, '+00', ''), value::varchar);
create macro databricks_conv(digits, base, new_base) as case when base = 16 and new_base = 10 then hex_number(digits)::varchar end;

create macro vertica_octet_length(value) as byte_count(value);
create macro vertica_hex_to_integer(hex) as hex_number(hex);
create macro vertica_hex_to_binary(hex) as unhex(hex[3:]);
create macro vertica_to_hex(value) as lower(hex(value));
create macro vertica_isutf8(value) as true;

create macro tsql_varbinary(value) as unhex(hex(value));
create macro tsql_varchar(value) as if(typeof(value) = 'BOOLEAN', (value::varchar = 'true')::int::varchar, value::varchar);
create macro tsql_nvarchar(value blob) as decode(value), (value) as value::varchar;
create macro tsql_bigint(value blob) as hex_number(hex(value)), (value) as value::bigint;
create macro tsql_datalength(value) as byte_count(value);
create macro tsql_hashbytes(algorithm, value) as case algorithm when 'MD5' then unhex(md5(value)) end;
create macro tsql_switchoffset(value, zone) as case zone when '+00:00' then value at time zone 'UTC' end;
create macro tsql_styled(value, style) as case style
  when 2 then hex(try_cast(value::varchar as blob))
  when 3 then seventeen_digits(try_cast(value::varchar as double))
  when 23 then value::varchar
  when 121 then if(typeof(value) like 'TIMESTAMP%', nine_digits(value)[:27], nine_digits(on_a_day(value))[12:27]) end;

create view dual as select 'X' as dummy;
create macro oracle_concat(a, b) as nullif(concat(a, b), '');
create macro oracle_lengthb(value) as byte_count(value);
create macro oracle_rawtohex(value) as hex(value);
create macro oracle_hextoraw(value) as unhex(value);
create macro oracle_to_binary_double(value) as value::double;
create macro oracle_sys_extract_utc(value) as value at time zone 'UTC';
create macro oracle_numtodsinterval(amount, unit) as case unit when 'second' then to_seconds(amount) end;
create macro oracle_standard_hash(value, algorithm) as
  unhex(case algorithm when 'MD5' then md5(value) when 'SHA256' then sha256(value) end);
create macro oracle_to_number
  (digits) as digits::decimal(38, 10),
  (hex, format) as if(format = repeat('x', length(hex)), hex_number(hex), null);
create macro double_in_oracle(value) as
  case when isnan(value) then 'Nan' when isinf(value) then if(value > 0, 'Inf', '-Inf') else upper(seventeen_digits(value)) end;
create macro oracle_to_char
  (value) as if(typeof(value) = 'DOUBLE', double_in_oracle(try_cast(value::varchar as double)), value::varchar),
  (value, format) as case when format = 'TM9'
      then regexp_replace(regexp_replace(value::varchar, '\.0*$|(\..*[1-9])0+$', '\1'), '^(-?)0\.', '\1.')
    when format like 'FM%0.0%' then value::varchar
    when format = 'YYYY-MM-DD HH24:MI:SS.FF9' then nine_digits(value) end;
