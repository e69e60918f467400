import { useEffect, useRef, useState } from "preact/hooks";
import type { Answers, Failure, Message, Question, Step } from "../protocol.js";

const MOST_LOGS = 200;
const GONE: Failure = {
  problem: "datadiff does not answer.",
  remedy: "Start datadiff ui again, and open its new address.",
};

async function* messagesOf<Name extends keyof Answers>(
  name: Name,
  question: Question,
  signal: AbortSignal,
): AsyncGenerator<Message<Answers[Name]>> {
  const headers = { "content-type": "application/json" };
  const response = await fetch(`api/${name}`, { method: "POST", headers, body: JSON.stringify(question), signal });
  if (!response.ok || !response.body) return yield { failure: { problem: await response.text(), remedy: "" } };
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}

interface State<Answer> {
  isBusy?: boolean;
  isCancelled?: boolean;
  step?: Step;
  logs?: string[];
  failure?: Failure;
  answer?: Answer;
}

export interface Action<Answer> extends State<Answer> {
  /** Gives how it ended, or nothing if it was cancelled. */
  start(question: Question): Promise<Pick<State<Answer>, "answer" | "failure">>;
  cancel(): void;
  forget(): void;
}

/** One of the server's actions. It is cancelled and forgotten when `subject`, what it was asked about, changes. */
export function useAction<Name extends keyof Answers>(name: Name, subject?: string): Action<Answers[Name]> {
  const [state, setState] = useState<State<Answers[Name]>>({});
  const current = useRef<AbortController | undefined>(undefined);
  const stop = (next: State<never>) => {
    current.current?.abort();
    setState(next);
  };
  useEffect(() => () => stop({}), [subject]);

  async function start(question: Question) {
    stop({ isBusy: true });
    current.current = new AbortController();
    const { signal } = current.current;
    const update = (change: (old: typeof state) => typeof state) => signal.aborted || setState(change);
    let end: typeof state = {};
    try {
      for await (const message of messagesOf(name, question, signal)) {
        if ("log" in message) update((old) => ({ ...old, logs: [...(old.logs ?? []), message.log].slice(-MOST_LOGS) }));
        else update((old) => ({ ...old, ...message, isBusy: "step" in message }));
        if ("answer" in message || "failure" in message) end = message;
      }
    } catch {
      end = { failure: GONE };
      update(() => end);
    }
    return signal.aborted ? {} : end;
  }
  return { ...state, start, cancel: () => stop({ isCancelled: true }), forget: () => stop({}) };
}

export const Problem = ({ failure }: { failure?: Failure }) =>
  failure ? (
    <div class="problem" role="alert">
      <strong>{failure.problem}</strong> {failure.remedy}
    </div>
  ) : null;
