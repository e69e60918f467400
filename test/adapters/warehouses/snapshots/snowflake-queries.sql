-- checksum
select to_varchar(dd_b) as dd_0, to_varchar(count(*)) as dd_1, to_varchar(sum(to_number(substr(md5(dd_t), 1, 15), 'XXXXXXXXXXXXXXX'))) as dd_2, to_varchar(count(distinct dd_k)) as dd_3
from (select cast(((to_number(substr(md5(to_varchar("id")), 1, 8), 'XXXXXXXX')) - mod(to_number(substr(md5(to_varchar("id")), 1, 8), 'XXXXXXXX'), 16777216)) / 16777216 as numeric(38, 0)) as dd_b, concat_ws(',', to_varchar("id"), coalesce(to_varchar("price"), ''), to_varchar(coalesce(octet_length(collate("note", '')), -1)), coalesce(collate("note", ''), '')) as dd_t, "id" as dd_k
  from "orders") hashed
group by dd_b

-- fetch by hash
select to_varchar("id") as dd_0, to_varchar("price") as dd_1, collate("note", '') as dd_2
from "orders" where ((cast(((to_number(substr(md5(to_varchar("id")), 1, 8), 'XXXXXXXX')) - mod(to_number(substr(md5(to_varchar("id")), 1, 8), 'XXXXXXXX'), 16777216)) / 16777216 as numeric(38, 0)) in (2, 7)))

-- grouping
select to_varchar(settled) as out_0, to_varchar(2 * is_changed) as out_1, to_varchar(total_0) as out_2, to_varchar(total_1) as out_3, to_varchar(folded_0) as out_4, to_varchar(folded_1) as out_5, folded_2 as out_6, to_varchar(copies_0) as out_7, to_varchar(copies_1) as out_8
from (select row_number() over (partition by case when total_0 = total_1 then 0 when is_changed = 1 then 1 when total_0 > total_1 then 2 else 3 end order by folded_0) as place, keyed.*
from (select case when sum(case when total_0 > total_1 then total_0 - total_1 else 0 end) over (partition by settled, folded_0) = 1 and sum(case when total_1 > total_0 then total_1 - total_0 else 0 end) over (partition by settled, folded_0) = 1 then 1 else 0 end as is_changed, sum(total_0) over (partition by settled, folded_0) as copies_0, sum(total_1) over (partition by settled, folded_0) as copies_1, collapsed.*
from (select settled, sum(copies_0) as total_0, sum(copies_1) as total_1, dd_0 as folded_0, dd_1 as folded_1, dd_2 as folded_2
from (select settled, copies_0, copies_1, case when settled = 0 then grouped_0 end as dd_0, case when settled = 0 then grouped_1 end as dd_1, case when settled = 0 then grouped_2 end as dd_2 from (select case when (copies_0 = 1 and copies_1 = 1 and count(*) over (partition by grouped_0) = 1) then 1 else 0 end as settled, distinct_rows.*
from (select sum(case when dd_side = 0 then 1 else 0 end) as copies_0, sum(case when dd_side = 1 then 1 else 0 end) as copies_1, dd_0 as grouped_0, dd_1 as grouped_1, dd_2 as grouped_2
from (select 0 as dd_side, "id" as dd_0, "price" as dd_1, collate("note", '') as dd_2
  from "orders"
union all select 1 as dd_side, "id" as dd_0, "price" as dd_1, collate("note", '') as dd_2
  from "copy") stacked
group by dd_0, dd_1, dd_2) distinct_rows) marked) blanked
group by settled, dd_0, dd_1, dd_2) collapsed) keyed) placed order by case when total_0 = total_1 then 1 else 0 end, case when place > 24 then 1 else 0 end, folded_0 limit 100

-- grouping, counted
select to_varchar(sum(on_left - only_left)) as out_0, to_varchar(sum(only_left)) as out_1, to_varchar(sum(only_right)) as out_2, to_varchar(sum(case when only_left = 1 and only_right = 1 then 1 else 0 end)) as out_3, to_varchar(sum(case when on_left > 1 then 1 else 0 end)) as out_4, to_varchar(sum(case when on_right > 1 then 1 else 0 end)) as out_5, to_varchar(sum(case when only_left = 1 and only_right = 1 and folded_0 = 1 then 1 else 0 end)) as out_6, to_varchar(sum(case when only_left = 1 and only_right = 1 and folded_1 = 1 then 1 else 0 end)) as out_7 from (select sum(copies_0) as on_left, sum(copies_1) as on_right, sum(case when copies_0 > copies_1 then copies_0 - copies_1 else 0 end) as only_left, sum(case when copies_1 > copies_0 then copies_1 - copies_0 else 0 end) as only_right, case when min(case when copies_0 <> copies_1 then to_varchar(grouped_1) end) <> max(case when copies_0 <> copies_1 then to_varchar(grouped_1) end) or count(case when copies_0 <> copies_1 then to_varchar(grouped_1) end) = 1 then 1 else 0 end as folded_0, case when min(case when copies_0 <> copies_1 then grouped_2 end) <> max(case when copies_0 <> copies_1 then grouped_2 end) or count(case when copies_0 <> copies_1 then grouped_2 end) = 1 then 1 else 0 end as folded_1
from (select sum(case when dd_side = 0 then 1 else 0 end) as copies_0, sum(case when dd_side = 1 then 1 else 0 end) as copies_1, dd_0 as grouped_0, dd_1 as grouped_1, dd_2 as grouped_2
from (select 0 as dd_side, "id" as dd_0, "price" as dd_1, collate("note", '') as dd_2
  from "orders"
union all select 1 as dd_side, "id" as dd_0, "price" as dd_1, collate("note", '') as dd_2
  from "copy") stacked
group by dd_0, dd_1, dd_2) distinct_rows
group by grouped_0) per_key
