-- checksum
select cast(dd_b as varchar(80)) as dd_0, cast(count(*) as varchar(80)) as dd_1, cast(sum(cast(hex_to_integer(substr(md5(dd_t), 1, 15)) as decimal(38, 0))) as varchar(80)) as dd_2, cast(count(distinct dd_k) as varchar(80)) as dd_3
from (select case when ("id" >= (-5) and "id" < 1019) then ("id" - (-5)) // 128 end as dd_b, (cast("id" as varchar(80)) || ',' || coalesce(cast("price" as varchar(15)), '') || ',' || cast(coalesce(octet_length(case when not isutf8("note") then '�not UTF-8, MD5 ' || md5("note") else "note" end), -1) as varchar(80)) || ',' || coalesce(case when not isutf8("note") then '�not UTF-8, MD5 ' || md5("note") else "note" end, '')) as dd_t, "id" as dd_k
  from "orders") hashed
group by dd_b

-- fetch by hash
select cast("id" as varchar(80)) as dd_0, cast("price" as varchar(15)) as dd_1, case when not isutf8("note") then '�not UTF-8, MD5 ' || md5("note") else "note" end as dd_2
from "orders" where (((hex_to_integer(substr(md5(cast("id" as varchar(80))), 1, 8))) // 16777216 in (2, 7)))

-- grouping
select cast(settled as varchar(80)) as out_0, cast(2 * is_changed as varchar(80)) as out_1, cast(total_0 as varchar(80)) as out_2, cast(total_1 as varchar(80)) as out_3, cast(folded_0 as varchar(80)) as out_4, cast(folded_1 as varchar(15)) as out_5, folded_2 as out_6, cast(copies_0 as varchar(80)) as out_7, cast(copies_1 as varchar(80)) as out_8
from (select row_number() over (partition by case when total_0 = total_1 then 0 when is_changed = 1 then 1 when total_0 > total_1 then 2 else 3 end order by folded_0) as place, keyed.*
from (select case when sum(case when total_0 > total_1 then total_0 - total_1 else 0 end) over (partition by settled, folded_0) = 1 and sum(case when total_1 > total_0 then total_1 - total_0 else 0 end) over (partition by settled, folded_0) = 1 then 1 else 0 end as is_changed, sum(total_0) over (partition by settled, folded_0) as copies_0, sum(total_1) over (partition by settled, folded_0) as copies_1, collapsed.*
from (select settled, sum(copies_0) as total_0, sum(copies_1) as total_1, dd_0 as folded_0, dd_1 as folded_1, max(dd_2) as folded_2
from (select settled, copies_0, copies_1, case when settled = 0 then grouped_0 end as dd_0, case when settled = 0 then grouped_1 end as dd_1, case when settled = 0 then grouped_2 end as dd_2 from (select case when (copies_0 = 1 and copies_1 = 1 and count(*) over (partition by grouped_0) = 1) then 1 else 0 end as settled, distinct_rows.*
from (select sum(case when dd_side = 0 then 1 else 0 end) as copies_0, sum(case when dd_side = 1 then 1 else 0 end) as copies_1, dd_0 as grouped_0, dd_1 as grouped_1, max(dd_2) as grouped_2
from (select 0 as dd_side, "id" as dd_0, "price" as dd_1, case when not isutf8("note") then '�not UTF-8, MD5 ' || md5("note") else "note" end as dd_2
  from "orders"
union all select 1 as dd_side, "id" as dd_0, "price" as dd_1, case when not isutf8("note") then '�not UTF-8, MD5 ' || md5("note") else "note" end as dd_2
  from "copy") stacked
group by dd_0, dd_1, sha256(dd_2)) distinct_rows) marked) blanked
group by settled, dd_0, dd_1, sha256(dd_2)) collapsed) keyed) placed order by case when total_0 = total_1 then 1 else 0 end, case when place > 24 then 1 else 0 end, folded_0 limit 100

-- grouping, counted
select cast(sum(on_left - only_left) as varchar(80)) as out_0, cast(sum(only_left) as varchar(80)) as out_1, cast(sum(only_right) as varchar(80)) as out_2, cast(sum(case when only_left = 1 and only_right = 1 then 1 else 0 end) as varchar(80)) as out_3, cast(sum(case when on_left > 1 then 1 else 0 end) as varchar(80)) as out_4, cast(sum(case when on_right > 1 then 1 else 0 end) as varchar(80)) as out_5, cast(sum(case when only_left = 1 and only_right = 1 and folded_0 = 1 then 1 else 0 end) as varchar(80)) as out_6, cast(sum(case when only_left = 1 and only_right = 1 and folded_1 = 1 then 1 else 0 end) as varchar(80)) as out_7 from (select sum(copies_0) as on_left, sum(copies_1) as on_right, sum(case when copies_0 > copies_1 then copies_0 - copies_1 else 0 end) as only_left, sum(case when copies_1 > copies_0 then copies_1 - copies_0 else 0 end) as only_right, case when min(case when copies_0 <> copies_1 then cast(grouped_1 as varchar(15)) end) <> max(case when copies_0 <> copies_1 then cast(grouped_1 as varchar(15)) end) or count(case when copies_0 <> copies_1 then cast(grouped_1 as varchar(15)) end) = 1 then 1 else 0 end as folded_0, case when min(case when copies_0 <> copies_1 then sha256(grouped_2) end) <> max(case when copies_0 <> copies_1 then sha256(grouped_2) end) or count(case when copies_0 <> copies_1 then sha256(grouped_2) end) = 1 then 1 else 0 end as folded_1
from (select sum(case when dd_side = 0 then 1 else 0 end) as copies_0, sum(case when dd_side = 1 then 1 else 0 end) as copies_1, dd_0 as grouped_0, dd_1 as grouped_1, max(dd_2) as grouped_2
from (select 0 as dd_side, "id" as dd_0, "price" as dd_1, case when not isutf8("note") then '�not UTF-8, MD5 ' || md5("note") else "note" end as dd_2
  from "orders"
union all select 1 as dd_side, "id" as dd_0, "price" as dd_1, case when not isutf8("note") then '�not UTF-8, MD5 ' || md5("note") else "note" end as dd_2
  from "copy") stacked
group by dd_0, dd_1, sha256(dd_2)) distinct_rows
group by grouped_0) per_key

-- fetch by key
select cast("id" as varchar(80)) as dd_0, cast("price" as varchar(15)) as dd_1, case when not isutf8("note") then '�not UTF-8, MD5 ' || md5("note") else "note" end as dd_2
from "orders" where ((("id" >= 251 and "id" < 379) or ("id" >= 891 and "id" < 1019)))

-- key check
select cast(count(*) as varchar(80)) as dd_0, cast(count(distinct "id") as varchar(80)) as dd_1 from "orders" where ("id" >= (-5) and "id" < 1019)

-- full join
select case when l.dd_0 is not null then '1' else '0' end as out_0, cast(l.dd_0 as varchar(80)) as out_1, cast(l.dd_1 as varchar(15)) as out_2, l.dd_2 as out_3, case when r.dd_0 is not null then '1' else '0' end as out_4, cast(r.dd_0 as varchar(80)) as out_5, cast(r.dd_1 as varchar(15)) as out_6, r.dd_2 as out_7
from (select "id" as dd_0, "price" as dd_1, case when not isutf8("note") then '�not UTF-8, MD5 ' || md5("note") else "note" end as dd_2
  from "orders") l
full join (select "id" as dd_0, "price" as dd_1, case when not isutf8("note") then '�not UTF-8, MD5 ' || md5("note") else "note" end as dd_2
  from "copy") r on (l.dd_0 = r.dd_0)
where (l.dd_0 is null or r.dd_0 is null or not (l.dd_1 <=> r.dd_1) or not (sha256(l.dd_2) <=> sha256(r.dd_2))) limit 100

-- removed rows
select case when l.dd_0 is not null then '1' else '0' end as out_0, cast(l.dd_0 as varchar(80)) as out_1, cast(l.dd_1 as varchar(15)) as out_2, l.dd_2 as out_3, '0' as out_4, '0' as out_5, '0' as out_6, '0' as out_7
from (select "id" as dd_0, "price" as dd_1, case when not isutf8("note") then '�not UTF-8, MD5 ' || md5("note") else "note" end as dd_2
  from "orders") l
left join (select "id" as dd_0, "price" as dd_1, case when not isutf8("note") then '�not UTF-8, MD5 ' || md5("note") else "note" end as dd_2
  from "copy") r on (l.dd_0 = r.dd_0)
where r.dd_0 is null limit 20

-- full join, counted
select cast(sum(case when l.dd_0 is not null then 1 else 0 end) as varchar(80)) as out_0, cast(sum(case when r.dd_0 is not null then 1 else 0 end) as varchar(80)) as out_1, cast(sum(case when l.dd_0 is not null and r.dd_0 is not null then 1 else 0 end) as varchar(80)) as out_2, cast(sum(case when l.dd_0 is not null and r.dd_0 is not null and not (l.dd_1 <=> r.dd_1) then 1 else 0 end) as varchar(80)) as out_3, cast(sum(case when l.dd_0 is not null and r.dd_0 is not null and not (sha256(l.dd_2) <=> sha256(r.dd_2)) then 1 else 0 end) as varchar(80)) as out_4
from (select "id" as dd_0, "price" as dd_1, case when not isutf8("note") then '�not UTF-8, MD5 ' || md5("note") else "note" end as dd_2
  from "orders") l
full join (select "id" as dd_0, "price" as dd_1, case when not isutf8("note") then '�not UTF-8, MD5 ' || md5("note") else "note" end as dd_2
  from "copy") r on (l.dd_0 = r.dd_0)
where (l.dd_0 is null or r.dd_0 is null or not (l.dd_1 <=> r.dd_1) or not (sha256(l.dd_2) <=> sha256(r.dd_2)))
