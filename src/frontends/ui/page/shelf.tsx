import { useRef, useState } from "preact/hooks";
import type { Draft, Finished, Shelf } from "../protocol.js";
import { type Action, Problem, useAction } from "./action.js";
import { useForm } from "./context.js";
import { emptyDraft, restored } from "./edit.js";

const sourcesOf = ({ sources }: Draft) =>
  sources
    .map(({ kind, address, table }) => (kind === "file" ? address : kind === "query" ? "a query" : table))
    .join(" · ");

export const timeOf = ({ at }: Finished) =>
  new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

interface Props {
  shelf: Shelf;
  shown?: Finished;
  onChange(shelf: Shelf): void;
  onShow(result: Finished): void;
}

/** The runs that were saved by name, and the recent results. */
export function ShelfCard({ shelf: { saved, results }, shown, onChange, onShow }: Props) {
  const { draft, edit } = useForm();
  const [name, setName] = useState("");
  const [save, unsave, discard] = [useAction("save"), useAction("unsave"), useAction("discard")];
  const [savedHeading, resultsHeading] = [useRef<HTMLElement>(null), useRef<HTMLElement>(null)];
  async function change(action: Action<Shelf>, subject: string, nextFocus?: HTMLElement | null) {
    const { answer } = await action.start({ ...draft, subject });
    if (answer) onChange(answer);
    nextFocus?.focus();
  }
  function saveOnEnter(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    void change(save, name);
  }
  function load(run: Shelf["saved"][number]) {
    setName(run.name);
    edit((typed) => restored(run.draft, typed));
  }
  return (
    <div class="card groups">
      <details>
        <summary ref={savedHeading}>Saved runs {saved.length > 0 && <span class="count">{saved.length}</span>}</summary>
        <ul class="shelf" aria-label="Saved runs">
          {saved.map((run) => (
            <li key={run.name}>
              <button type="button" onClick={() => load(run)}>
                <strong>{run.name}</strong> <small>{sourcesOf(run.draft)}</small>
              </button>
              <button type="button" onClick={() => change(unsave, run.name, savedHeading.current)}>
                Delete<span class="unseen"> {run.name}</span>
              </button>
            </li>
          ))}
        </ul>
        <div class="field">
          <label for="saved-name">Save this form as</label>
          <div class="row">
            <input
              id="saved-name"
              class="gap"
              type="text"
              value={name}
              onInput={(event) => setName(event.currentTarget.value)}
              onKeyDown={saveOnEnter}
            />
            <button type="button" onClick={() => change(save, name)}>
              {saved.some((run) => run.name === name.trim()) ? "Replace" : "Save"}
            </button>
            <button type="button" onClick={() => edit(emptyDraft)}>
              Clear the form
            </button>
          </div>
          <Problem failure={save.failure ?? unsave.failure} />
        </div>
      </details>
      <details>
        <summary ref={resultsHeading}>
          Recent results {results.length > 0 && <span class="count">{results.length}</span>}
        </summary>
        <ul class="shelf" aria-label="Recent results">
          {results.map((result) => (
            <li key={result.id}>
              <button type="button" aria-current={result.id === shown?.id} onClick={() => onShow(result)}>
                <strong>{sourcesOf(result.draft)}</strong> <span class={result.verdict}>{result.summary}</span>{" "}
                <small>{timeOf(result)}</small>
              </button>
              <button type="button" onClick={() => change(discard, result.id, resultsHeading.current)}>
                Delete<span class="unseen"> the result of {timeOf(result)}</span>
              </button>
            </li>
          ))}
        </ul>
        <Problem failure={discard.failure} />
        <p>
          <small>The last ten are kept on this computer, with every difference.</small>
        </p>
      </details>
    </div>
  );
}
