-- quoting
[a"]]b]
N'it''s \' + N'
  '

-- row text
concat(cast(N'' as nvarchar(max)), datalength(cast(cast(v as nvarchar(max)) collate Latin1_General_100_BIN2_UTF8 as varchar(max))), N',', v)

-- checksum
cast(sum(cast(cast(convert(binary(8), N'0' + left(lower(convert(varchar(32), hashbytes('MD5', cast(cast(v as nvarchar(max)) collate Latin1_General_100_BIN2_UTF8 as varchar(max))), 2)), 15), 2) as bigint) as decimal(38, 0))) as varchar(48))

-- statistics
cast(v as double precision)

-- bucket
cast(v as bigint) / cast(4096 as bigint)

-- comparison
cast(cast(v as nvarchar(max)) + N'.' as varbinary(max))
case when a = b or (a is null and b is null) then 0 else 1 end = 1

-- limits
select v from t order by (select null) offset 0 rows fetch next 5 rows only
select v from t order by v offset 0 rows fetch next 5 rows only

-- no table
select 1

-- catalog
select db_name()
select N'Shop', s.name, o.name, o.object_id
  from [Shop].sys.objects o join [Shop].sys.schemas s on s.schema_id = o.schema_id
  where o.type in ('U', 'V', 'ET') and o.is_ms_shipped = 0
  and lower(s.name) = lower(N'sales')
  order by o.name
select i.index_id, cast(i.is_primary_key as int), cast(i.is_unique as int), c.name, k.key_ordinal
  from [Shop].[sys].indexes i
  join [Shop].[sys].index_columns k on k.object_id = i.object_id and k.index_id = i.index_id and k.key_ordinal > 0
  join [Shop].[sys].columns c on c.object_id = k.object_id and c.column_id = k.column_id
  where i.object_id = 7 and i.type in (1, 2) and i.has_filter = 0 and i.is_disabled = 0 and i.is_hypothetical = 0
  order by i.index_id, k.key_ordinal
select sum(rows) from [Shop].[sys].partitions where object_id = 7 and index_id < 2
select name, coalesce(system_type_name, concat('clr ', user_type_name)), cast(is_nullable as int), error_message
  from sys.dm_exec_describe_first_result_set(N'select * from [Shop].[Sales].[Orders]', null, 0)
  order by column_ordinal
select concat('open', max(case when [id] is null then '' end)) from [Shop].[Sales].[Orders] where 1 = 0
select c.name, type_name(c.user_type_id), cast(c.is_sparse as int),
  case when m.is_masked = 1 then coalesce(
  has_perms_by_name(N'[Shop].[Sales].[Orders]', 'OBJECT', 'UNMASK', c.name, 'COLUMN'),
  has_perms_by_name(N'[Shop]', 'DATABASE', 'UNMASK'), 0) else 1 end
  from [Shop].sys.columns c
  left join [Shop].sys.masked_columns m on m.object_id = c.object_id and m.column_id = c.column_id
  where c.object_id = 7 order by c.column_id
select has_perms_by_name(N'[Shop]', 'DATABASE', 'VIEW DEFINITION')
select s.name, o.name, rtrim(o.type), m.definition, y.base_object_name,
  (select count(*) from [Shop].[sys].security_predicates p
  join [Shop].[sys].security_policies q on q.object_id = p.object_id
  where p.target_object_id = o.object_id and p.predicate_type = 0 and q.is_enabled = 1)
  from [Shop].[sys].objects o join [Shop].[sys].schemas s on s.schema_id = o.schema_id
  left join [Shop].[sys].sql_modules m on m.object_id = o.object_id
  left join [Shop].[sys].synonyms y on y.object_id = o.object_id
  where o.name = N'Orders' and s.name = N'Sales'

-- Each type: its text, its position if it has one, and a literal if the self-check uses one.

-- tinyint: integer
cast(v as varchar(48))
cast(v as bigint)
cast(N'101' as tinyint)

-- bigint: integer
cast(v as varchar(48))
cast(v as bigint)
cast(N'9007199254740993' as bigint)

-- decimal(12,2): decimal
cast(v as varchar(48))
cast(floor(v) as bigint)
cast(N'9876543219.98' as decimal(38, 2))

-- money: decimal
cast(cast(v as decimal(19, 4)) as varchar(48))
cast(floor(v) as bigint)
cast(N'987654321987654.9876' as decimal(38, 4))

-- real: float
case when abs(cast(v as float)) >= 1e15 then convert(varchar(48), cast(v as float), 3)
  when cast(cast(cast(cast(v as float) as decimal(22, 6)) as varchar(48)) as float) = cast(v as float) then replace(replace(rtrim(replace(replace(replace(replace(rtrim(replace(replace(cast(cast(cast(v as float) as decimal(22, 6)) as varchar(48)), ' ', '~'), N'0', ' ')), ' ', N'0'), '~', ' '), ' ', '~'), N'.', ' ')), ' ', N'.'), '~', ' ') else convert(varchar(48), cast(v as float), 3) end
cast(N'0.10000000149011612' as real)

-- float: float
case when abs(cast(v as float)) >= 1e15 then convert(varchar(48), cast(v as float), 3)
  when cast(cast(cast(cast(v as float) as decimal(22, 6)) as varchar(48)) as float) = cast(v as float) then replace(replace(rtrim(replace(replace(replace(replace(rtrim(replace(replace(cast(cast(cast(v as float) as decimal(22, 6)) as varchar(48)), ' ', '~'), N'0', ' ')), ' ', N'0'), '~', ' '), ' ', '~'), N'.', ' ')), ' ', N'.'), '~', ' ') else convert(varchar(48), cast(v as float), 3) end
cast(N'0.30000000000000004' as float)

-- bit: boolean
cast(v as varchar(48))
cast(N'1' as bit)

-- char(8): text
cast(cast(rtrim(cast(v as nvarchar(max)) collate Latin1_General_100_BIN2) as varbinary(max)) as nvarchar(max))
N'a\''é,?'

-- nvarchar(max): text
cast(cast(cast(v as nvarchar(max)) as varbinary(max)) as nvarchar(max))
N'a\''é,?'

-- ntext: text
cast(cast(cast(v as nvarchar(max)) as varbinary(max)) as nvarchar(max))
N'a\''é,?'

-- varbinary(3): binary
('\x' + lower(convert(varchar(max), cast(v as varbinary(max)), 2)))
convert(varbinary(max), N'00ff5c', 2)

-- image: binary
('\x' + lower(convert(varchar(max), cast(v as varbinary(max)), 2)))
convert(varbinary(max), N'00ff5c', 2)

-- timestamp: binary
('\x' + lower(convert(varchar(max), cast(v as varbinary(max)), 2)))

-- uniqueidentifier: uuid
lower(cast(v as varchar(48)))
cast(N'f81d4fae-7dec-11d0-a765-00a0c91e6bf6' as uniqueidentifier)

-- date: date
convert(varchar(10), v, 23)
cast(datediff(day, cast('1970-01-01' as date), v) as bigint)
cast(N'2024-02-29' as date)

-- time(7): time
replace(replace(rtrim(replace(replace(replace(replace(rtrim(replace(replace(convert(varchar(27), cast(v as time(7)), 121), ' ', '~'), N'0', ' ')), ' ', N'0'), '~', ' '), ' ', '~'), N'.', ' ')), ' ', N'.'), '~', ' ')
cast(N'23:59:58.1234567' as time(7))

-- smalldatetime: timestamp
replace(replace(rtrim(replace(replace(replace(replace(rtrim(replace(replace(convert(varchar(27), cast(v as datetime2(7)), 121), ' ', '~'), N'0', ' ')), ' ', N'0'), '~', ' '), ' ', '~'), N'.', ' ')), ' ', N'.'), '~', ' ')
datediff_big(second, cast('1970-01-01' as datetime2), v)
convert(datetime2(7), N'2024-02-29 23:59:58', 121)

-- datetime: timestamp
replace(replace(rtrim(replace(replace(replace(replace(rtrim(replace(replace(convert(varchar(27), v, 121), ' ', '~'), N'0', ' ')), ' ', N'0'), '~', ' '), ' ', '~'), N'.', ' ')), ' ', N'.'), '~', ' ')
datediff_big(second, cast('1970-01-01' as datetime2), v)
convert(datetime, N'2024-02-29 23:59:58.123', 121)

-- datetime2(7): timestamp
replace(replace(rtrim(replace(replace(replace(replace(rtrim(replace(replace(convert(varchar(27), cast(v as datetime2(7)), 121), ' ', '~'), N'0', ' ')), ' ', N'0'), '~', ' '), ' ', '~'), N'.', ' ')), ' ', N'.'), '~', ' ')
datediff_big(second, cast('1970-01-01' as datetime2), v)
convert(datetime2(7), N'2024-02-29 23:59:58.1234567', 121)

-- datetimeoffset(3): timestamp
replace(replace(rtrim(replace(replace(replace(replace(rtrim(replace(replace(convert(varchar(27), cast(switchoffset(v, '+00:00') as datetime2(7)), 121), ' ', '~'), N'0', ' ')), ' ', N'0'), '~', ' '), ' ', '~'), N'.', ' ')), ' ', N'.'), '~', ' ')
cast(N'2024-02-29 23:59:58.123' as datetimeoffset(3))

-- json: json
cast(cast(cast(v as nvarchar(max)) as varbinary(max)) as nvarchar(max))

-- xml: other
cast(cast(cast(v as nvarchar(max)) as varbinary(max)) as nvarchar(max))

-- hierarchyid: other
cast(v as nvarchar(4000))

-- geography: other
lower(convert(varchar(max), cast(v as varbinary(max)), 2))

-- sql_variant: other
(cast(sql_variant_property(v, 'BaseType') as varchar(48)) + ':' + lower(convert(varchar(max), cast(cast(v as varbinary(8000)) as varbinary(max)), 2)))
