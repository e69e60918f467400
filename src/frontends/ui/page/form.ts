import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Draft, Failure, Place, Setup } from "../protocol.js";
import type { Form } from "./context.js";
import { emptyDraft, idOf, withValue } from "./edit.js";

const PAUSE_MS = 400;

/** Has the server store the form after a pause in typing, or as the page closes. */
function useRemembered(draft: Draft): void {
  const stored = useRef(draft);
  useLayoutEffect(() => {
    function send(keepalive: boolean) {
      if (stored.current === draft) return;
      stored.current = draft;
      const headers = { "content-type": "application/json" };
      // The next action says so, if the server is gone.
      fetch("api/remember", { method: "POST", headers, body: JSON.stringify(draft), keepalive }).catch(() => {});
    }
    const timer = setTimeout(send, PAUSE_MS, false);
    const leave = () => send(true);
    addEventListener("beforeunload", leave);
    return () => {
      clearTimeout(timer);
      removeEventListener("beforeunload", leave);
    };
  }, [draft]);
}

function reveal(place: Place): void {
  const control = document.getElementById(idOf(place));
  control?.closest("details")?.setAttribute("open", "");
  control?.focus({ preventScroll: true });
  control?.scrollIntoView({ block: "center" });
}

/** The state of the form. */
export function useFormState(setup: Setup): Form {
  const [draft, edit] = useState(setup.draft ?? emptyDraft);
  const [wrong, setWrong] = useState<Failure>();
  useRemembered(draft);
  useEffect(() => wrong?.place && reveal(wrong.place), [wrong]);
  return {
    ...{ setup, draft, wrong },
    edit(change) {
      setWrong(undefined);
      edit(change);
    },
    set(place, value) {
      if (wrong?.place && idOf(wrong.place) === idOf(place)) setWrong(undefined);
      edit((old) => withValue(old, place, value));
    },
    blame: (failure) => setWrong(failure?.place && failure),
  };
}
