import { Choices } from "./choices.js";
import { useForm } from "./context.js";
import { inheritedAt } from "./edit.js";
import { Input } from "./fields.js";

/** The options that have a card of their own. */
export const PAIRING = ["key", "noKey", "map", "matchNames"];

export function Pairing() {
  const { setup, draft, set } = useForm();
  const { key, map = inheritedAt(setup, draft, { name: "map" }) ?? "" } = draft.options;
  const pairs = String(map).split("\n").filter(Boolean);
  const toggled = (pair: string) => (pairs.includes(pair) ? pairs.filter((other) => other !== pair) : [...pairs, pair]);
  const input = (name: string) => {
    const field = setup.groups.flatMap(({ fields }) => fields).find((other) => other.name === name);
    return field && <Input field={field} />;
  };
  function pickKey(value: string) {
    set({ name: "noKey" }, undefined);
    set({ name: "key" }, value === key ? "" : value);
  }
  return (
    <div class="card">
      {input("key")}
      <Choices
        action="keys"
        basis={draft.sources[0]}
        label="Suggest keys"
        hint="Found in source 1. Pick one."
        ifNone="Source 1 has no key of up to three columns."
        isTaken={(value) => value === key}
        onPick={pickKey}
      />
      {input("noKey")}
      <hr />
      {input("map")}
      <Choices
        action="mapping"
        basis={draft.sources}
        label="Suggest a mapping"
        hint="Pick the pairs to accept."
        ifNone="No other column looks renamed."
        isTaken={(value) => pairs.includes(value)}
        onPick={(value) => set({ name: "map" }, toggled(value).join("\n"))}
      />
      {input("matchNames")}
    </div>
  );
}
