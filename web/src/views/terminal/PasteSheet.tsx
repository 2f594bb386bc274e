import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Sheet } from "../controls.tsx";

/** A field to paste into, where the page may not read the clipboard. */
export function PasteSheet({ onPaste, onClose }: { onPaste(text: string): void; onClose(): void }): VNode {
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => field.current?.focus(), []);
  const insert = () => {
    onPaste(field.current?.value ?? "");
    onClose();
  };
  return (
    <Sheet title="Paste" onClose={onClose}>
      <div class="panel-body paste">
        <textarea
          ref={field}
          rows={3}
          aria-label="Text to paste"
          placeholder="The page cannot read your clipboard. Touch and hold here, and choose Paste."
          autocapitalize="none"
          spellcheck={false}
        />
        <div class="buttons">
          <button type="button" class="button primary" onClick={insert}>
            Insert
          </button>
        </div>
      </div>
    </Sheet>
  );
}
