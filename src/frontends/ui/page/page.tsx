import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Draft, Finished, Setup, Shelf } from "../protocol.js";
import { Problem, useAction } from "./action.js";
import { FormContext } from "./context.js";
import { Equivalent } from "./equivalent.js";
import { useFormState } from "./form.js";
import { Outcome } from "./outcome.js";
import { Settings } from "./settings.js";
import { ShelfCard } from "./shelf.js";

/** In a narrow window the result is below the form. */
function revealResult(takesFocus = matchMedia("(max-width: 900px)").matches): void {
  const result = document.getElementById("result");
  if (takesFocus) result?.focus({ preventScroll: true });
  result?.parentElement?.scrollIntoView({ block: "start" });
}

function Workbench({ setup }: { setup: Setup }) {
  const form = useFormState(setup);
  const [shelf, setShelf] = useState(setup.shelf);
  const [result, setResult] = useState<Finished | undefined>(shelf.results[0]);
  const [run, plan, listing] = [useAction("run"), useAction("plan"), useAction("shelf")];
  const busy = [run, plan].find(({ isBusy }) => isBusy);

  function show(shown?: Finished, takesFocus?: boolean) {
    run.forget();
    plan.forget();
    form.blame(undefined);
    setResult(shown);
    revealResult(takesFocus);
  }

  async function compare(draft: Draft, takesFocus?: boolean) {
    form.edit(() => draft);
    show(undefined, takesFocus);
    const { answer, failure } = await run.start(draft);
    form.blame(failure);
    if (!answer) return;
    setResult({ ...answer, draft });
    setShelf((await listing.start(draft)).answer ?? shelf);
  }

  async function dryRun() {
    if (busy) return;
    show();
    form.blame((await plan.start(form.draft)).failure);
  }

  function submit(event: Event) {
    event.preventDefault();
    if (!busy) void compare(form.draft);
  }

  function changeShelf(changed: Shelf) {
    setShelf(changed);
    if (!changed.results.some(({ id }) => id === result?.id)) setResult(undefined);
  }

  return (
    <FormContext.Provider value={form}>
      <main>
        <form
          onSubmit={submit}
          onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit(event)}
        >
          <div class="settings">
            <h1>datadiff</h1>
            <ShelfCard shelf={shelf} shown={result} onChange={changeShelf} onShow={(one) => busy || show(one)} />
            <Settings />
          </div>
          <div class="row launch">
            <button type="submit" class="primary" aria-disabled={Boolean(busy)}>
              Compare
            </button>
            <button type="button" aria-disabled={Boolean(busy)} onClick={dryRun}>
              Dry run
            </button>
            <small>Ctrl+Enter compares</small>
          </div>
        </form>
        <div class="results">
          <Outcome run={run} plan={plan} result={result} onRun={(draft) => compare(draft, true)} />
          <Equivalent draft={form.draft} />
        </div>
      </main>
    </FormContext.Provider>
  );
}

function Page() {
  const { answer, failure, start } = useAction("setup");
  useEffect(() => void start({ sources: [], options: {} }), []);
  return answer ? <Workbench setup={answer} /> : <Problem failure={failure} />;
}

render(<Page />, document.body);
