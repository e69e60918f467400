import { joinList, splitList } from "../../../../conf/list.js";
import type { Field } from "../protocol.js";
import { Choices } from "./choices.js";
import { useForm } from "./context.js";
import { idOf, inheritedAt, typedAt } from "./edit.js";

/** The options that name columns. */
export const TAKE_COLUMNS = [
  ...["key", "columns", "ignoreColumns", "asText", "mask", "by", "totals", "dateSerials", "updateColumn"],
  ...["map", "toleranceAbs", "toleranceRel", "expr", "timezone"],
];

interface Props {
  field: Pick<Field, "name" | "form" | "label">;
  /** The side whose option the field is. */
  side?: number;
  /** The source to list, where the picker stands by a source and not by its field. */
  from?: number;
}

/** Puts a source's columns into a field: in its list, as its value, or at the start of a line to finish. */
export function ColumnPicker({ field: { name, form, label }, side, from }: Props) {
  const { setup, draft, set } = useForm();
  const place = { side, name };
  const text = String(typedAt(draft, place) || inheritedAt(setup, draft, place) || "");
  const listed = form === "list" ? splitList(text) : [text];
  const awaitsPartner = name === "map" && text.endsWith("=");
  const source = from ?? side ?? (awaitsPartner ? 2 : 1);

  function pick(column: string) {
    const isTaken = listed.includes(column);
    if (form === "value") return set(place, isTaken ? "" : column);
    if (form === "list")
      return set(place, joinList(isTaken ? listed.filter((one) => one !== column) : [...listed, column]));
    set(place, awaitsPartner ? text + column : `${text.trimEnd()}\n${column}=`.trimStart());
    document.getElementById(idOf(place))?.focus();
  }
  const { kind, address, table } = draft.sources[source - 1] ?? {};
  return (
    <Choices
      action="columns"
      side={source}
      basis={[source, kind, address, table]}
      label={from ? "Show columns" : awaitsPartner ? "Pick its partner" : "Pick columns"}
      purpose={from ? undefined : label}
      hint={from ? "Pick some to compare only those." : `In source ${source}`}
      ifNone={`Source ${source} has no columns.`}
      isTaken={form === "repeated" ? undefined : (column) => listed.includes(column)}
      onPick={pick}
    />
  );
}
