import { signal } from "@preact/signals";
import type { Terminal } from "@xterm/xterm";
import { copy } from "../browser/transfer.ts";
import { report } from "../state/toast.ts";
import type { Attachment } from "./attachment.ts";
import {
  type Arrow,
  arrowKey,
  isFocusReport,
  isReport,
  type Modifiers,
  NEW_LINE,
  pastable,
  withModifiers,
} from "./sequences.ts";

const NO_MODIFIERS: Modifiers = { ctrl: false, alt: false };

/** There ⌘ copies and pastes, and Ctrl is left to the program. */
const apple = navigator.userAgent.includes("Mac");

/** Keys and the clipboard, from a real keyboard or from the key bar. Its listeners end with the xterm. */
export class Keyboard {
  /** What is held for the next key. */
  readonly modifiers = signal(NO_MODIFIERS);
  /** Whether keys go to the terminal. On a phone, its keyboard is then out. */
  readonly focused = signal(false);
  readonly #xterm: Terminal;

  constructor(xterm: Terminal, attachment: Attachment, onTyping: () => void) {
    this.#xterm = xterm;
    xterm.onData((data) => {
      if (isReport(data)) return attachment.report(data);
      // A page that only looks must not tell the program that the person at the desk has left.
      if (isFocusReport(data)) return attachment.fits.peek() && attachment.report(data);
      attachment.takeSize();
      attachment.send({ data: withModifiers(data, this.modifiers.peek()) });
      this.modifiers.value = NO_MODIFIERS;
      onTyping();
    });
    xterm.onBinary((bytes) => attachment.send({ base64: btoa(bytes) }));
    xterm.attachCustomKeyEventHandler((event) => !this.#handleShortcut(event));
    xterm.parser.registerOscHandler(52, (request) => this.#copyForProgram(request));
    xterm.element?.addEventListener("paste", (event) => this.#onPaste(event), { capture: true });
    for (const type of ["focus", "blur"]) {
      xterm.textarea?.addEventListener(type, () => {
        this.focused.value = type === "focus";
      });
    }
  }

  type(keys: string): void {
    this.#xterm.input(keys);
  }

  arrow(arrow: Arrow): void {
    this.type(arrowKey(arrow, this.#xterm.modes.applicationCursorKeysMode));
  }

  toggle(modifier: keyof Modifiers): void {
    const held = this.modifiers.value;
    this.modifiers.value = { ...held, [modifier]: !held[modifier] };
    if (!held[modifier]) this.open();
  }

  paste(text: string): void {
    this.modifiers.value = NO_MODIFIERS;
    if (text) this.#xterm.paste(pastable(text));
  }

  copySelection(): void {
    copy(this.#xterm.getSelection()).then(() => this.#xterm.clearSelection(), report);
  }

  open(): void {
    this.#xterm.focus();
  }

  close(): void {
    this.#xterm.blur();
  }

  #onPaste(event: ClipboardEvent): void {
    event.preventDefault();
    event.stopPropagation();
    this.paste(event.clipboardData?.getData("text/plain") ?? "");
  }

  /** Reports whether xterm must leave the key alone. */
  #handleShortcut(event: KeyboardEvent): boolean {
    const { type, ctrlKey, shiftKey, altKey, metaKey, isComposing } = event;
    if (type !== "keydown" || altKey || metaKey || isComposing) return false;
    const key = event.key.toLowerCase();
    if (key === "enter" && shiftKey && !ctrlKey) {
      event.preventDefault();
      this.type(NEW_LINE);
      return true;
    }
    if (apple || !ctrlKey) return false;
    if (key === "c" && (shiftKey || this.#xterm.hasSelection())) {
      event.preventDefault();
      if (this.#xterm.hasSelection()) this.copySelection();
      return true;
    }
    return key === "v"; // the browser pastes
  }

  /** A program that tracks the mouse selects text itself, and then asks for it to be copied. */
  #copyForProgram(request: string): boolean {
    // Only the person who has just used this terminal gets it, not everyone who looks.
    if (!this.focused.peek() || !navigator.userActivation.isActive) return true;
    const base64 = request.slice(request.indexOf(";") + 1);
    Promise.resolve()
      .then(() => Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)))
      .then((bytes) => copy(new TextDecoder().decode(bytes)))
      .catch(() => report("The program's text could not be copied."));
    return true;
  }
}
