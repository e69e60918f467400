import { describe, expect, test } from "vitest";
import { diff, snapshot } from "../../src/index.js";
import { chunks, useTypedDatabases } from "../diff/values/tables.js";
import { TYPES } from "../diff/values/types.js";
import { BISECT } from "../support/compare.js";
import { ENGINES } from "../support/databases.js";
import { useFolder } from "../support/folder.js";
import { checkTypes } from "./snapshot-types.js";

const databases = useTypedDatabases();
const folder = useFolder();

// One odd value turns a whole column into text, so the ordinary values are also tried without them.
const isOrdinary = (value: string) => !/inf|nan|24:00/i.test(value) && value.length < 30;

describe.each(ENGINES)("%s", (engine) => {
  const ordinary = TYPES[engine].map((type) => ({ ...type, values: type.values.filter(isOrdinary) }));
  const all = [
    ...TYPES[engine],
    ...ordinary.filter(({ values }, at) => values.length > 0 && values.length < TYPES[engine][at].values.length),
  ];

  test.each([...chunks(all, 40).entries()])(
    "every type, by every algorithm and between two snapshots, part %i",
    async (part, types) => {
      const stem = folder.path(`${engine}-${part}`);
      const { saved, changed, everyCell } = await checkTypes(databases[engine], types, stem, [{}, BISECT]);
      const after = await snapshot({ source: changed, out: `${stem}-after.parquet` });
      const between = await diff({ sources: [saved.path, after.path] });
      expect([between.changed_columns, between.schema.type_changed]).toEqual([everyCell, []]);
      const copy = await snapshot({ source: saved.path, out: `${stem}-copy.parquet` });
      expect((await diff({ sources: [saved.path, copy.path], mode: "full" })).result).toBe("same");
    },
    300_000,
  );
});
