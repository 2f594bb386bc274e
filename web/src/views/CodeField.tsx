import type { VNode } from "preact";

/** Takes a pairing code, or a link with one. */
export function CodeField({ value, onChange }: { value: string; onChange(value: string): void }): VNode {
  return (
    <label class="field">
      Pairing code
      <input
        class="mono pairing-code"
        required
        placeholder="ABCD-EFGH-JKLM"
        autocomplete="one-time-code"
        autocapitalize="characters"
        spellcheck={false}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </label>
  );
}
