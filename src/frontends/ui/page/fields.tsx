import type { ComponentChildren } from "preact";
import { type Field, NOT_KEPT, type Place } from "../protocol.js";
import { Problem } from "./action.js";
import { ColumnPicker, TAKE_COLUMNS } from "./columns.js";
import { useForm } from "./context.js";
import { idOf, inheritedAt, typedAt } from "./edit.js";

export const VERBATIM = { spellcheck: false, autocomplete: "off", autocapitalize: "off" } as const;

/** Fields of SQL. An input of one line would join what is pasted into it, and a `--` would then swallow the rest. */
const SQL_HINTS: Record<string, string> = { where: "", expr: "one on each line; indent a line that continues one" };

/** The attributes of a field's control, and the messages that go below it. */
export function useControl(place: Place) {
  const { draft, set, wrong } = useForm();
  const id = idOf(place);
  const value = String(typedAt(draft, place) ?? "");
  const failure = wrong?.place && idOf(wrong.place) === id ? wrong : undefined;
  return {
    common: { id, "aria-invalid": failure && true, "aria-describedby": `${id}-notes` },
    typed: {
      value,
      onInput: ({ currentTarget }: { currentTarget: { value: string } }) => set(place, currentTarget.value),
    },
    notes: (help?: ComponentChildren) => (
      <div id={`${id}-notes`} class="notes">
        <Problem failure={failure} />
        {!failure && value.includes(NOT_KEPT) && (
          <p class="stale">A password or masked value was not stored. Type it in the place of {NOT_KEPT}.</p>
        )}
        {help && <small>{help}</small>}
      </div>
    ),
  };
}

export function Input({ field, side }: { field: Field; side?: number }) {
  const { name, label, form, choices, help } = field;
  const { setup, draft, set } = useForm();
  const place = { side, name };
  const { common, typed, notes } = useControl(place);
  const inherited = inheritedAt(setup, draft, place);
  const isInherited = Boolean(inherited) && typedAt(draft, place) === undefined;
  const control = { ...common, ...typed, name };
  const hint = (usual?: string) => (typeof inherited === "string" ? inherited : usual);
  return (
    <div class={form === "switch" ? "field switch" : "field"}>
      <div>
        <label for={common.id}>{label}</label> {isInherited && <span class="count">from the TOML file</span>}
      </div>
      {form === "switch" ? (
        <input
          {...common}
          name={name}
          type="checkbox"
          checked={(typedAt(draft, place) ?? inherited) === true}
          onChange={({ currentTarget: { checked } }) =>
            set(place, checked === Boolean(inherited) ? undefined : checked)
          }
        />
      ) : choices ? (
        <select {...control}>
          <option value="">default ({hint(field.usual)})</option>
          {choices.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      ) : form === "repeated" || name in SQL_HINTS ? (
        <textarea
          {...control}
          {...VERBATIM}
          rows={Math.max(name in SQL_HINTS ? 2 : 1, (typed.value || hint("") || "").split("\n").length)}
          placeholder={hint(SQL_HINTS[name] ?? "one on each line")}
        />
      ) : (
        <input
          {...control}
          {...VERBATIM}
          type="text"
          placeholder={hint(form === "list" ? "separated by commas" : "")}
        />
      )}
      {notes(help)}
      {TAKE_COLUMNS.includes(name) && <ColumnPicker field={field} side={side} />}
    </div>
  );
}

/** Folded fields, with a count of those that are set or inherited, so that none is at work unseen. */
export function Group({ heading, fields, side }: { heading: string; fields: Field[]; side?: number }) {
  const { setup, draft } = useForm();
  const isSet = ({ name }: Field) => typedAt(draft, { side, name }) ?? inheritedAt(setup, draft, { side, name });
  const set = fields.filter(isSet).length;
  return (
    <details>
      <summary>
        {heading} {set > 0 && <span class="count">{set} set</span>}
      </summary>
      {fields.map((field) => (
        <Input key={field.name} field={field} side={side} />
      ))}
    </details>
  );
}
