import type { DraftSource } from "../protocol.js";
import { Choices } from "./choices.js";
import { ColumnPicker } from "./columns.js";
import { useForm } from "./context.js";
import { withSource } from "./edit.js";
import { Group, useControl, VERBATIM } from "./fields.js";

const KINDS = { file: "File", database: "Table", query: "Query" } as const;
const [FEWEST_LINES, MOST_LINES] = [6, 24];

function Address({ side, isFile }: { side: number; isFile: boolean }) {
  const { common, typed, notes } = useControl({ side, name: "address" });
  return (
    <div class="field">
      <label for={common.id}>{isFile ? "Path" : "Connection"}</label>
      <input
        {...common}
        {...typed}
        {...VERBATIM}
        type="text"
        list={isFile ? undefined : "connections"}
        placeholder={isFile ? "orders.csv, a folder, a glob or a URL" : "postgresql://user:password@host/database"}
      />
      {notes()}
    </div>
  );
}

function Table({ side, source }: { side: number; source: DraftSource }) {
  const { set } = useForm();
  const place = { side, name: "table" };
  const { common, typed, notes } = useControl(place);
  return (
    <div class="field">
      <label for={common.id}>Table</label>
      <input {...common} {...typed} {...VERBATIM} type="text" placeholder="orders, sales.orders or public.*" />
      {notes()}
      <Choices
        action="tables"
        side={side}
        basis={[source.address, source.table.replace(/("[^"]*"|[^."]*)$/, "")]}
        label="Pick a table"
        hint="For another schema, type its name and a dot."
        ifNone="None here. For another schema, type its name and a dot."
        isTaken={(value) => value === source.table}
        onPick={(value) => set(place, value)}
      />
    </div>
  );
}

function Query({ side }: { side: number }) {
  const { common, typed, notes } = useControl({ side, name: "table" });
  const rows = Math.min(Math.max(typed.value.split("\n").length + 1, FEWEST_LINES), MOST_LINES);
  return (
    <div class="field">
      <label for={common.id}>Query</label>
      <textarea {...common} {...typed} {...VERBATIM} rows={rows} placeholder={"select id, total\nfrom orders"} />
      {notes()}
    </div>
  );
}

export function SourceCard({ source, side, onRemove }: { source: DraftSource; side: number; onRemove?(): void }) {
  const { setup, edit } = useForm();
  const suited = (kind: DraftSource["kind"]) =>
    setup.sideFields.filter(({ group }) => kind === "file" || group !== "files");
  function switchTo(kind: DraftSource["kind"]) {
    const kept = Object.entries(source.options).filter(([name]) => suited(kind).some((field) => field.name === name));
    edit((draft) => withSource(draft, side, { kind, options: Object.fromEntries(kept) }));
  }
  return (
    <fieldset class="card source" aria-label={`Source ${side}`}>
      <div class="row">
        <span class="side">{side}</span>
        <div class="segments">
          {(["file", "database", "query"] as const).map((kind) => (
            <button key={kind} type="button" aria-pressed={kind === source.kind} onClick={() => switchTo(kind)}>
              {KINDS[kind]}
            </button>
          ))}
        </div>
        <span class="gap" />
        {onRemove && (
          <button type="button" onClick={onRemove}>
            Remove
          </button>
        )}
      </div>
      <Address side={side} isFile={source.kind === "file"} />
      {source.kind === "database" && <Table side={side} source={source} />}
      {source.kind === "query" && <Query side={side} />}
      <ColumnPicker field={{ name: "columns", form: "list", label: "Columns" }} from={side} />
      <Group heading="Options of this source" fields={suited(source.kind)} side={side} />
    </fieldset>
  );
}
