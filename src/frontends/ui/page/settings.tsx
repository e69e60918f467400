import { useRef } from "preact/hooks";
import { useForm } from "./context.js";
import { newSource } from "./edit.js";
import { Group } from "./fields.js";
import { PAIRING, Pairing } from "./pairing.js";
import { SourceCard } from "./source.js";

/** The sources and options of a comparison. */
export function Settings() {
  const { setup, draft, edit } = useForm();
  const adder = useRef<HTMLButtonElement>(null);
  function remove(index: number) {
    edit((old) => ({ ...old, sources: old.sources.toSpliced(index, 1) }));
    adder.current?.focus();
  }
  const add = () => edit((old) => ({ ...old, sources: [...old.sources, newSource()] }));
  return (
    <>
      <h2>Sources</h2>
      {draft.sources.map((source, index) => (
        <SourceCard
          key={`side ${index + 1}`}
          source={source}
          side={index + 1}
          onRemove={draft.sources.length > 2 ? () => remove(index) : undefined}
        />
      ))}
      <datalist id="connections">
        {setup.connections.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <div class="row">
        <button ref={adder} type="button" onClick={add}>
          Add a source
        </button>
        <small class="gap">Paths start in {setup.folder}</small>
      </div>
      <h2>Pair rows and columns</h2>
      <Pairing />
      <h2>Options</h2>
      <div class="card groups">
        {setup.groups.map(({ heading, fields }) => (
          <Group key={heading} heading={heading} fields={fields.filter(({ name }) => !PAIRING.includes(name))} />
        ))}
      </div>
    </>
  );
}
