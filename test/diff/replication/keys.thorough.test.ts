import { describe, expect, test } from "vitest";
import { diff } from "../../../src/index.js";
import { ENGINES } from "../../support/databases.js";
import { chunks, ID, makeTable, useTypedDatabases } from "../values/tables.js";
import { TYPES } from "../values/types.js";

// A second look that cannot find a key on any side takes it for deleted everywhere, which would be a false "same".

const databases = useTypedDatabases();
const V = { ...ID, name: "v" };
/** Some are left out, since one odd value keeps a whole column from being listed. */
const isPlain = (value: string) =>
  /^[ -~]{1,36}$/.test(value) && !/^-?\d{19}|^(0\d|1[0-8]|[3-9]\d)\d\d-|inf/.test(value);

describe.each(ENGINES)("%s", (engine) => {
  const types = TYPES[engine]
    .map((type) => ({ ...type, values: type.values.filter(isPlain) }))
    .filter(({ values }) => values.length > 0);

  test.each([...chunks(types, 12).entries()])("a key of any type is found again, part %i", async (_, some) => {
    const columns = some.map((type, index) => ({ name: `c${index}`, type }));
    const length = Math.max(...some.map(({ values }) => values.length));
    const make = (v: string) => {
      const cells = (id: number) => columns.map(({ name, type }) => [name, type.values[id] ?? null]);
      const rows = Array.from({ length }, (_, id) => ({ id: String(id), v, ...Object.fromEntries(cells(id)) }));
      return makeTable(databases[engine], [ID, V, ...columns], rows);
    };
    const sources = [await make("0"), await make("1")];
    const { rows } = await diff({ sources, key: ["id", ...columns.map(({ name }) => name)], recheck: 0 });
    expect(rows, some.map(({ native }) => native).join()).toMatchObject({ changed: length, unchanged: 0, pending: 0 });
  });
});
