import { useEffect, useState } from "preact/hooks";
import type { Draft } from "../protocol.js";
import { useAction } from "./action.js";

const TITLES = { command: "Command", toml: "TOML" } as const;
const PAUSE_MS = 150;

export function Equivalent({ draft }: { draft: Draft }) {
  const [shown, setShown] = useState<keyof typeof TITLES>("command");
  const [copy, setCopy] = useState<{ text: string; outcome: string }>();
  const written = JSON.stringify(draft);
  const [asked, setAsked] = useState("");
  const { answer, failure, start } = useAction("equivalent");
  useEffect(() => {
    const timer = setTimeout(() => {
      setAsked(written);
      void start(draft);
    }, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [written]);

  const text = answer?.[shown] ?? "";
  const toClipboard = () =>
    navigator.clipboard.writeText(text).then(
      () => setCopy({ text, outcome: "Copied" }),
      () => setCopy({ text, outcome: "Select the text to copy it" }),
    );
  return (
    <section class="card equivalent" aria-label="Command and TOML">
      <div class="row">
        <div class="segments">
          {(["command", "toml"] as const).map((kind) => (
            <button key={kind} type="button" aria-pressed={kind === shown} onClick={() => setShown(kind)}>
              {TITLES[kind]}
            </button>
          ))}
        </div>
        <small class="gap">
          {answer?.variables.length
            ? `Secrets are left out. Set ${answer.variables.join(", ")} as you typed them.`
            : ""}
        </small>
        <small aria-live="polite">{copy?.text === text && copy.outcome}</small>
        <button type="button" disabled={!answer || asked !== written} onClick={toClipboard}>
          Copy
        </button>
      </div>
      <textarea
        readOnly
        aria-label={`Equivalent ${TITLES[shown]}`}
        rows={2}
        value={text}
        placeholder={failure && "The command and the TOML appear here when the form is complete."}
      />
    </section>
  );
}
