import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Draft, Failure, Place, Setup, Values } from "../protocol.js";

/** What every field needs of the form around it. */
export interface Form {
  setup: Setup;
  draft: Draft;
  edit(change: (draft: Draft) => Draft): void;
  set(place: Place, value: Values[string] | undefined): void;
  /** The last failure that was put down to a field, until that field changes. */
  wrong?: Failure;
  blame(failure: Failure | undefined): void;
}

export const FormContext = createContext<Form | undefined>(undefined);
export const useForm = () => useContext(FormContext) as Form;
