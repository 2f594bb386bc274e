import type { VNode } from "preact";
import { useId } from "preact/hooks";
import { touch } from "../../browser/viewport.ts";
import type { FormField } from "../../net/api.gen.ts";
import { choicesOf, type Entry } from "./entries.ts";

/** One choice out of more than these is made in a menu. */
const MAX_LISTED = 8;

const inputTypes: Record<string, string> = { email: "email", uri: "url", date: "date" };

interface FieldProps {
  field: FormField;
  entry: Entry;
  onChange(entry: Entry): void;
}

/** The text of a field. Enter sends the form where there is a keyboard, as in the composer. */
export function Words({
  field,
  entry,
  onChange,
  label,
  placeholder,
  prose,
}: FieldProps & { label: string; placeholder?: string; prose: boolean }): VNode {
  const shared = {
    class: "words",
    "aria-label": label,
    placeholder,
    value: entry.text,
    onInput: ({ currentTarget: { value } }: { currentTarget: { value: string } }) =>
      onChange({ picked: field.type === "array" ? entry.picked : [], text: value }),
  };
  if (prose && !field.secret) {
    return (
      <textarea
        {...shared}
        rows={1}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey) return;
          if (touch.peek()) return;
          event.preventDefault();
          if (entry.text.trim()) event.currentTarget.form?.requestSubmit();
        }}
      />
    );
  }
  const positive = field.type !== "string" && (field.min ?? -1) >= 0; // a phone's pad of digits has no minus
  return (
    <input
      {...shared}
      type={(field.secret ? "password" : (inputTypes[field.format ?? ""] ?? "text")) as "text"}
      inputMode={positive ? "decimal" : undefined}
      placeholder={field.format === "date-time" ? "2030-12-31T18:00:00Z" : placeholder}
      autocomplete="off"
      autocapitalize="off"
    />
  );
}

function Choices({ field, entry, onChange }: FieldProps): VNode {
  const name = useId();
  const choices = choicesOf(field);
  const several = field.type === "array";
  const pick = (value: string) => {
    const others = entry.picked.filter((other) => other !== value);
    if (!several) onChange({ picked: value ? [value] : [], text: "" });
    else onChange({ ...entry, picked: others.length < entry.picked.length ? others : [...others, value] });
  };
  if (!several && choices.length > MAX_LISTED) {
    return (
      <select
        class="words"
        aria-label={field.title}
        value={entry.picked[0] ?? ""}
        onChange={(event) => pick(event.currentTarget.value)}
      >
        <option value="">Choose…</option>
        {choices.map(({ value, name }) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </select>
    );
  }
  return (
    <div class={choices.some(({ description }) => description) ? "form-choices" : "form-choices short"}>
      {choices.map((choice) => (
        <label key={choice.value}>
          <input
            type={(several ? "checkbox" : "radio") as "radio"}
            name={name}
            checked={entry.picked.includes(choice.value)}
            onChange={() => pick(choice.value)}
          />
          <span>
            {choice.name}
            {choice.description && <small>{choice.description}</small>}
          </span>
        </label>
      ))}
    </div>
  );
}

/** One field. A question is answered in prose, and may always be left out. */
export function Field({ isQuestion, ...props }: FieldProps & { isQuestion: boolean }): VNode {
  const { title, description, type, required, ownWords, secret } = props.field;
  const hasChoices = choicesOf(props.field).length > 0;
  const notes = [type === "array" && "Choose any", !required && !isQuestion && "Optional"].filter(Boolean);
  return (
    <fieldset>
      <legend>
        {title} {notes.length > 0 && <small>{notes.join(" · ")}</small>}
      </legend>
      {description && <p class="aside">{description}</p>}
      {hasChoices && <Choices {...props} />}
      {ownWords && <Words {...props} label="In your own words" placeholder="Or in your own words…" prose />}
      {!hasChoices && <Words {...props} label={title} prose={isQuestion} />}
      {secret && <p class="aside">Bridge passes this on, and does not store it.</p>}
    </fieldset>
  );
}
