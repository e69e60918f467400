import { useEffect, useState } from "preact/hooks";
import type { Advice, Draft, Finished } from "../protocol.js";
import { type Action, Problem } from "./action.js";
import { useForm } from "./context.js";
import { isSameDraft, restored, withAdvice } from "./edit.js";
import { timeOf } from "./shelf.js";

const FORMAT_TITLES: Record<string, string> = {
  ...{ text: "Text", plain: "Diff", markdown: "Markdown" },
  ...{ junit: "JUnit", parquet: "Parquet", xlsx: "Excel" },
};

function Working({ work: { step, cancel }, title }: { work: Action<unknown>; title: string }) {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    const start = Date.now();
    const timer = setInterval(() => setSeconds(Math.round((Date.now() - start) / 1000)), 1000);
    return () => clearInterval(timer);
  }, []);
  function stop() {
    // The button is about to go, and the focus must not go with it.
    document.getElementById("result")?.focus({ preventScroll: true });
    cancel();
  }
  const isUnderWay = step?.share && step.share < 1;
  return (
    <>
      <h2>{title}…</h2>
      {isUnderWay ? (
        <progress key="known" aria-label="Progress" value={step.share} />
      ) : (
        <progress key="unknown" aria-label="Progress" />
      )}
      <p>
        {step ? `${step.task} · ${step.amount}` : "Waiting for the sources"} · {seconds} s
      </p>
      <button type="button" onClick={stop}>
        Cancel
      </button>
    </>
  );
}

function Waiting({ work, title }: { work: Action<unknown>; title: string }) {
  const { isBusy, isCancelled, failure } = work;
  if (isBusy) return <Working work={work} title={title} />;
  if (failure && !failure.place) return <Problem failure={failure} />;
  const [heading, text] = failure
    ? ["Nothing was compared", failure.problem]
    : isCancelled
      ? ["Cancelled", "There is no verdict. Compare again when you are ready."]
      : [
          "Which rows differ?",
          "Name two sources and press Compare. They are read where they are: nothing is uploaded.",
        ];
  return (
    <>
      <h2>{heading}</h2>
      <p>{text}</p>
    </>
  );
}

function Report({ result, onRun }: { result: Finished; onRun(draft: Draft): void }) {
  const { setup, draft, edit } = useForm();
  const compared = restored(result.draft, draft);
  const follow = (advice: Advice) => onRun(withAdvice(setup, compared, advice));
  return (
    <>
      <nav class="row downloads" aria-label="Downloads">
        <small>Download</small>
        {result.downloads.map(({ format, address }) => (
          <a key={format} class="button" href={address} download="">
            {FORMAT_TITLES[format] ?? format.toUpperCase()}
          </a>
        ))}
        <a class="end" href={result.report} target="_blank" rel="noreferrer">
          Open in a tab
        </a>
      </nav>
      {!isSameDraft(compared, draft) && (
        <p class="stale row">
          <span class="gap">The form differs from that of this report, which is of {timeOf(result)}.</span>
          <button type="button" onClick={() => edit(() => compared)}>
            Use its form
          </button>
        </p>
      )}
      {result.advice.length > 0 && (
        <div class="advice">
          {result.advice.map((advice) => (
            <button key={advice.label} type="button" onClick={() => follow(advice)}>
              Run again with {advice.label} <small>{advice.note}</small>
            </button>
          ))}
        </div>
      )}
      <iframe key={result.id} title="Report" sandbox="allow-scripts allow-downloads" src={result.report} />
    </>
  );
}

interface Props {
  run: Action<Finished>;
  plan: Action<string>;
  result?: Finished;
  onRun(draft: Draft): void;
}

/** A run or a dry run as it goes, and then its report or its plan. */
export function Outcome({ run, plan, result, onRun }: Props) {
  const isPlan = plan.isBusy || plan.isCancelled || plan.answer || plan.failure;
  const [work, title] = isPlan ? [plan, "Planning"] : [run, "Comparing"];
  const { logs } = work;
  return (
    <section id="result" class="outcome" aria-label="Result" tabIndex={-1}>
      <p class="unseen" role="status">
        {work.isBusy
          ? title
          : plan.answer
            ? "The plan is ready"
            : (result?.summary ?? (work.isCancelled && "Cancelled"))}
      </p>
      {plan.answer ? (
        <textarea readOnly class="plan" aria-label="Plan" value={plan.answer} />
      ) : result ? (
        <Report result={result} onRun={onRun} />
      ) : (
        <div class="waiting">
          <Waiting work={work} title={title} />
        </div>
      )}
      {logs && <textarea readOnly aria-label="Log" rows={Math.min(logs.length, 5)} value={logs.join("\n")} />}
    </section>
  );
}
