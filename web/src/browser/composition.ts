/** The `keyCode` of a key that an input method has taken. */
const TAKEN = 229;

/** The keys that choose, confirm or drop a candidate, and that also act in the page. */
const SHARED_KEYS = new Set(["Enter", "Escape", "Tab", "ArrowUp", "ArrowDown"]);

function onKeyDown(event: KeyboardEvent): void {
  const { key, keyCode, isComposing, target } = event;
  if (!SHARED_KEYS.has(key)) return;
  const inTerminal = target instanceof Element && target.closest(".xterm"); // which ends a composition by its keys
  if (keyCode !== TAKEN && (!isComposing || inTerminal)) return;
  event.stopImmediatePropagation();
  // Safari ends the composition first. The key must not then submit a form or close a dialog.
  if (!isComposing && (key === "Escape" || (key === "Enter" && target instanceof HTMLInputElement))) {
    event.preventDefault();
  }
}

/** Hides from every handler in the page the keys that belong to an input method, as for Chinese or Japanese. */
export function leaveKeysToInputMethods(): void {
  addEventListener("keydown", onKeyDown, { capture: true });
}
