-- checksum
select to_char(dd_b, 'TM9') as dd_0, to_char(count(*), 'TM9') as dd_1, to_char(sum(to_number(substr(nvl(nvl2(dd_t, lower(rawtohex(standard_hash(dd_t, 'MD5'))), null), 'd41d8cd98f00b204e9800998ecf8427e'), 1, 15), 'xxxxxxxxxxxxxxx')), 'TM9') as dd_2, to_char(count(distinct dd_k), 'TM9') as dd_3
from (select case when ("id" >= (-5) and "id" < 1019) then cast(((floor("id") - (-5)) - mod(floor("id") - (-5), 128)) / 128 as numeric(38, 0)) end as dd_b, (to_char("id", 'TM9') || ',' || coalesce(to_char("price", 'FM9990.00'), '') || ',' || coalesce(nvl2("note", lower(rawtohex(standard_hash("note", 'MD5'))), null), '')) as dd_t, "id" as dd_k
  from "orders") hashed
group by dd_b

-- fetch by hash
select to_char("id", 'TM9') as dd_0, to_char("price", 'FM9990.00') as dd_1, "note" as dd_2
from "orders" where ((cast(((to_number(substr(nvl(nvl2(to_char("id", 'TM9'), lower(rawtohex(standard_hash(to_char("id", 'TM9'), 'MD5'))), null), 'd41d8cd98f00b204e9800998ecf8427e'), 1, 8), 'xxxxxxxx')) - mod(to_number(substr(nvl(nvl2(to_char("id", 'TM9'), lower(rawtohex(standard_hash(to_char("id", 'TM9'), 'MD5'))), null), 'd41d8cd98f00b204e9800998ecf8427e'), 1, 8), 'xxxxxxxx'), 16777216)) / 16777216 as numeric(38, 0)) in (2, 7)))

-- grouping
select to_char(settled, 'TM9') as out_0, to_char(2 * is_changed, 'TM9') as out_1, to_char(total_0, 'TM9') as out_2, to_char(total_1, 'TM9') as out_3, to_char(folded_0, 'TM9') as out_4, to_char(folded_1, 'FM9990.00') as out_5, folded_2 as out_6, to_char(copies_0, 'TM9') as out_7, to_char(copies_1, 'TM9') as out_8
from (select row_number() over (partition by case when total_0 = total_1 then 0 when is_changed = 1 then 1 when total_0 > total_1 then 2 else 3 end order by folded_0) as place, keyed.*
from (select case when sum(case when total_0 > total_1 then total_0 - total_1 else 0 end) over (partition by settled, folded_0) = 1 and sum(case when total_1 > total_0 then total_1 - total_0 else 0 end) over (partition by settled, folded_0) = 1 then 1 else 0 end as is_changed, sum(total_0) over (partition by settled, folded_0) as copies_0, sum(total_1) over (partition by settled, folded_0) as copies_1, collapsed.*
from (select settled, sum(copies_0) as total_0, sum(copies_1) as total_1, dd_0 as folded_0, dd_1 as folded_1, max(dd_2) as folded_2
from (select settled, copies_0, copies_1, case when settled = 0 then grouped_0 end as dd_0, case when settled = 0 then grouped_1 end as dd_1, case when settled = 0 then grouped_2 end as dd_2 from (select case when (copies_0 = 1 and copies_1 = 1 and count(*) over (partition by grouped_0) = 1) then 1 else 0 end as settled, distinct_rows.*
from (select sum(case when dd_side = 0 then 1 else 0 end) as copies_0, sum(case when dd_side = 1 then 1 else 0 end) as copies_1, dd_0 as grouped_0, dd_1 as grouped_1, max(dd_2) as grouped_2
from (select 0 as dd_side, "id" as dd_0, "price" as dd_1, "note" as dd_2
  from "orders"
union all select 1 as dd_side, "id" as dd_0, "price" as dd_1, "note" as dd_2
  from "copy") stacked
group by dd_0, dd_1, nvl2(dd_2, lower(rawtohex(standard_hash(dd_2, 'SHA256'))), null)) distinct_rows) marked) blanked
group by settled, dd_0, dd_1, nvl2(dd_2, lower(rawtohex(standard_hash(dd_2, 'SHA256'))), null)) collapsed) keyed) placed order by case when total_0 = total_1 then 1 else 0 end, case when place > 24 then 1 else 0 end, folded_0 fetch first 100 rows only

-- grouping, counted
select to_char(sum(on_left - only_left), 'TM9') as out_0, to_char(sum(only_left), 'TM9') as out_1, to_char(sum(only_right), 'TM9') as out_2, to_char(sum(case when only_left = 1 and only_right = 1 then 1 else 0 end), 'TM9') as out_3, to_char(sum(case when on_left > 1 then 1 else 0 end), 'TM9') as out_4, to_char(sum(case when on_right > 1 then 1 else 0 end), 'TM9') as out_5, to_char(sum(case when only_left = 1 and only_right = 1 and folded_0 = 1 then 1 else 0 end), 'TM9') as out_6, to_char(sum(case when only_left = 1 and only_right = 1 and folded_1 = 1 then 1 else 0 end), 'TM9') as out_7 from (select sum(copies_0) as on_left, sum(copies_1) as on_right, sum(case when copies_0 > copies_1 then copies_0 - copies_1 else 0 end) as only_left, sum(case when copies_1 > copies_0 then copies_1 - copies_0 else 0 end) as only_right, case when min(case when copies_0 <> copies_1 then to_char(grouped_1, 'FM9990.00') end) <> max(case when copies_0 <> copies_1 then to_char(grouped_1, 'FM9990.00') end) or count(case when copies_0 <> copies_1 then to_char(grouped_1, 'FM9990.00') end) = 1 then 1 else 0 end as folded_0, case when min(case when copies_0 <> copies_1 then nvl2(grouped_2, lower(rawtohex(standard_hash(grouped_2, 'SHA256'))), null) end) <> max(case when copies_0 <> copies_1 then nvl2(grouped_2, lower(rawtohex(standard_hash(grouped_2, 'SHA256'))), null) end) or count(case when copies_0 <> copies_1 then nvl2(grouped_2, lower(rawtohex(standard_hash(grouped_2, 'SHA256'))), null) end) = 1 then 1 else 0 end as folded_1
from (select sum(case when dd_side = 0 then 1 else 0 end) as copies_0, sum(case when dd_side = 1 then 1 else 0 end) as copies_1, dd_0 as grouped_0, dd_1 as grouped_1, max(dd_2) as grouped_2
from (select 0 as dd_side, "id" as dd_0, "price" as dd_1, "note" as dd_2
  from "orders"
union all select 1 as dd_side, "id" as dd_0, "price" as dd_1, "note" as dd_2
  from "copy") stacked
group by dd_0, dd_1, nvl2(dd_2, lower(rawtohex(standard_hash(dd_2, 'SHA256'))), null)) distinct_rows
group by grouped_0) per_key

-- fetch by key
select to_char("id", 'TM9') as dd_0, to_char("price", 'FM9990.00') as dd_1, "note" as dd_2
from "orders" where ((("id" >= 251 and "id" < 379) or ("id" >= 891 and "id" < 1019)))

-- key check
select to_char(count(*), 'TM9') as dd_0, to_char(count(distinct "id"), 'TM9') as dd_1 from "orders" where ("id" >= (-5) and "id" < 1019)

-- full join
select case when l.dd_0 is not null then '1' else '0' end as out_0, to_char(l.dd_0, 'TM9') as out_1, to_char(l.dd_1, 'FM9990.00') as out_2, l.dd_2 as out_3, case when r.dd_0 is not null then '1' else '0' end as out_4, to_char(r.dd_0, 'TM9') as out_5, to_char(r.dd_1, 'FM9990.00') as out_6, r.dd_2 as out_7
from (select "id" as dd_0, "price" as dd_1, "note" as dd_2
  from "orders") l
full join (select "id" as dd_0, "price" as dd_1, "note" as dd_2
  from "copy") r on (l.dd_0 = r.dd_0)
where (l.dd_0 is null or r.dd_0 is null or case when l.dd_1 = r.dd_1 or (l.dd_1 is null and r.dd_1 is null) then 0 else 1 end = 1 or case when nvl2(l.dd_2, lower(rawtohex(standard_hash(l.dd_2, 'SHA256'))), null) = nvl2(r.dd_2, lower(rawtohex(standard_hash(r.dd_2, 'SHA256'))), null) or (nvl2(l.dd_2, lower(rawtohex(standard_hash(l.dd_2, 'SHA256'))), null) is null and nvl2(r.dd_2, lower(rawtohex(standard_hash(r.dd_2, 'SHA256'))), null) is null) then 0 else 1 end = 1) fetch first 100 rows only

-- removed rows
select case when l.dd_0 is not null then '1' else '0' end as out_0, to_char(l.dd_0, 'TM9') as out_1, to_char(l.dd_1, 'FM9990.00') as out_2, l.dd_2 as out_3, '0' as out_4, '0' as out_5, '0' as out_6, '0' as out_7
from (select "id" as dd_0, "price" as dd_1, "note" as dd_2
  from "orders") l
left join (select "id" as dd_0, "price" as dd_1, "note" as dd_2
  from "copy") r on (l.dd_0 = r.dd_0)
where r.dd_0 is null fetch first 20 rows only

-- full join, counted
select to_char(sum(case when l.dd_0 is not null then 1 else 0 end), 'TM9') as out_0, to_char(sum(case when r.dd_0 is not null then 1 else 0 end), 'TM9') as out_1, to_char(sum(case when l.dd_0 is not null and r.dd_0 is not null then 1 else 0 end), 'TM9') as out_2, to_char(sum(case when l.dd_0 is not null and r.dd_0 is not null and case when l.dd_1 = r.dd_1 or (l.dd_1 is null and r.dd_1 is null) then 0 else 1 end = 1 then 1 else 0 end), 'TM9') as out_3, to_char(sum(case when l.dd_0 is not null and r.dd_0 is not null and case when nvl2(l.dd_2, lower(rawtohex(standard_hash(l.dd_2, 'SHA256'))), null) = nvl2(r.dd_2, lower(rawtohex(standard_hash(r.dd_2, 'SHA256'))), null) or (nvl2(l.dd_2, lower(rawtohex(standard_hash(l.dd_2, 'SHA256'))), null) is null and nvl2(r.dd_2, lower(rawtohex(standard_hash(r.dd_2, 'SHA256'))), null) is null) then 0 else 1 end = 1 then 1 else 0 end), 'TM9') as out_4
from (select "id" as dd_0, "price" as dd_1, "note" as dd_2
  from "orders") l
full join (select "id" as dd_0, "price" as dd_1, "note" as dd_2
  from "copy") r on (l.dd_0 = r.dd_0)
where (l.dd_0 is null or r.dd_0 is null or case when l.dd_1 = r.dd_1 or (l.dd_1 is null and r.dd_1 is null) then 0 else 1 end = 1 or case when nvl2(l.dd_2, lower(rawtohex(standard_hash(l.dd_2, 'SHA256'))), null) = nvl2(r.dd_2, lower(rawtohex(standard_hash(r.dd_2, 'SHA256'))), null) or (nvl2(l.dd_2, lower(rawtohex(standard_hash(l.dd_2, 'SHA256'))), null) is null and nvl2(r.dd_2, lower(rawtohex(standard_hash(r.dd_2, 'SHA256'))), null) is null) then 0 else 1 end = 1)
