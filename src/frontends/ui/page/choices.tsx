import { useState } from "preact/hooks";
import type { Suggestion } from "../protocol.js";
import { Problem, useAction } from "./action.js";
import { useForm } from "./context.js";

/** With more than this, they get a search field. */
const [FEW, MOST_SHOWN] = [12, 200];

interface Props {
  action: "tables" | "columns" | "keys" | "mapping";
  /** The source to ask about. */
  side?: number;
  /** What the answer depends on. It is dropped when this changes. */
  basis: unknown;
  label: string;
  /** Tells buttons of one label apart, for those who hear them. */
  purpose?: string;
  hint: string;
  ifNone: string;
  isTaken?(value: string): boolean;
  onPick(value: string): void;
}

/** A button that asks the sources what there is, and the answers as buttons. It stays one button, so that the focus stays too. */
export function Choices({ action, side = 1, basis, label, purpose, hint, ifNone, isTaken, onPick }: Props) {
  const { draft, blame } = useForm();
  const { answer, failure, isBusy, start, forget } = useAction(action, JSON.stringify(basis));
  const [search, setSearch] = useState("");
  async function toggle() {
    setSearch("");
    if (isBusy || answer) forget();
    else blame((await start({ ...draft, subject: String(side) })).failure);
  }
  const matches = (one: Suggestion) => one.label.toLowerCase().includes(search.toLowerCase());
  const found = answer?.filter(matches) ?? [];
  return (
    <div class="choices">
      <div class="row">
        <button type="button" class="opener" aria-busy={isBusy} aria-expanded={answer !== undefined} onClick={toggle}>
          {isBusy ? "Stop looking" : label}
          {purpose && <span class="unseen"> for {purpose}</span>}
        </button>
        <small class="gap" aria-live="polite">
          {answer && (answer.length > 0 ? hint : ifNone)}
        </small>
      </div>
      {!failure?.place && <Problem failure={failure} />}
      {answer && answer.length > FEW && (
        <input
          type="search"
          aria-label={`Search the ${action}`}
          placeholder={`search ${answer.length} ${action}`}
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
      )}
      {found.length > 0 && (
        <div class="chips">
          {found.slice(0, MOST_SHOWN).map(({ value, label, note }) => (
            <button key={value} type="button" aria-pressed={isTaken?.(value)} onClick={() => onPick(value)}>
              {label.split(" → ").map((part, index) => [index > 0 && " → ", <bdi key={part}>{part}</bdi>])}{" "}
              {note && <small>{note}</small>}
            </button>
          ))}
          {found.length > MOST_SHOWN && <small>and {found.length - MOST_SHOWN} more</small>}
        </div>
      )}
    </div>
  );
}
