// What a person has entered in a form, and the values that it stands for.
import { useState } from "preact/hooks";
import type { FormField } from "../../net/api.gen.ts";
import { useComputer } from "../useComputer.ts";

export interface Entry {
  picked: string[];
  text: string;
}

/**
 * By computer and call, and then by field.
 * They outlast a lost connection or a look at another session, and never leave memory: one may be a secret.
 */
const drafts = new Map<string, Record<string, Entry>>();

const YES_OR_NO = [
  { value: "true", name: "Yes" },
  { value: "false", name: "No" },
];

export function choicesOf({ type, choices = [] }: FormField): NonNullable<FormField["choices"]> {
  return type === "boolean" ? YES_OR_NO : choices;
}

function initial(field: FormField): Entry {
  const given = [field.default ?? []].flat().map(String);
  return choicesOf(field).length > 0 ? { picked: given, text: "" } : { picked: [], text: given.join() };
}

/** Bridge reads any type from text, and says what is wrong with it. */
function answerOf({ type }: FormField, { picked, text }: Entry): string | string[] {
  const all = text.trim() ? [...picked, text] : picked;
  return type === "array" ? all : all.join("; ");
}

export interface Entries {
  get(field: FormField): Entry;
  set(field: FormField, entry: Entry): void;
  has(field: FormField): boolean;
  content(fields: FormField[]): Record<string, unknown>;
  forget(): void;
}

export function useEntries(callId: string): Entries {
  const key = `${useComputer().id} ${callId}`;
  const [all, setAll] = useState(drafts.get(key) ?? {});
  const get = (field: FormField) => (Object.hasOwn(all, field.id) && all[field.id]) || initial(field);
  return {
    get,
    set(field, entry) {
      const next = { ...all, [field.id]: entry };
      drafts.set(key, next);
      setAll(next);
    },
    has: (field) => answerOf(field, get(field)).length > 0,
    content: (fields) => Object.fromEntries(fields.map((field) => [field.id, answerOf(field, get(field))])),
    forget: () => void drafts.delete(key),
  };
}
