import { expect, test } from "vitest";
import { referencesIn } from "../../adapters/references.js";
import { tokenize } from "../../adapters/tokens.js";

test.each([
  ["select 1, extract(year from placed), a is distinct from b", ""],
  ["select * from a x, s.b join [c d] on x.i = 1, d..e order by f, g", "a s.b c d d..e"],
  [
    "select (select 1 from a), * from (b left join (select * from c) c on 1 = 1) where i in (select j from d)",
    "a b c d",
  ],
  ["with a as (select * from a), b (i) as (select * from a) select * from b, s.b", "a s.b"],
  ["with recursive a as (select 1 from b union all select i from a) select * from a", "b"],
  ["select * from (with a as (select 1) select * from a) x, a", "a"],
  ["select * from a cross apply s.f(1), lateral g(2), table(h(3))", "a s.f() g() h()"],
  ["select * from (values (1), (2)) v, a union select 1, 2 from b", "a b"],
  ["create view v (a, b) as select a, b from t -- from u", "t"],
  ["select * from t join u on t.order = u.group join w on 1 = 1", "t u w"],
  ["select * from t join u on t.n < limit join w on option = 1, x window, y", "t u w x y"],
  ["select * from orders#2, [a]]b], s.t@x", "orders#2 a]b s.t@x"],
])("%s reads %j", (query, expected) => {
  const found = referencesIn(tokenize(query, { hasBracketedNames: true }), ({ value }) => value);
  expect(found.map(({ path, isCall }) => path.join(".") + (isCall ? "()" : "")).join(" ")).toBe(expected);
});
