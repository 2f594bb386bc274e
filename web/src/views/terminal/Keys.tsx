// The keys that a phone's keyboard lacks, or that should not need it.
import {
  ArrowDown,
  ArrowLeft,
  ArrowRight,
  ArrowUp,
  Keyboard as KeyboardIcon,
  KeyboardOff,
  type LucideIcon,
} from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Keyboard } from "../../terminal/keyboard.ts";
import { type Arrow, ESC, type Modifiers, NEW_LINE } from "../../terminal/sequences.ts";
import { PasteSheet } from "./PasteSheet.tsx";

/** A held arrow repeats, about as on a keyboard. */
const REPEAT_MS = { first: 400, next: 70 };

function ArrowKey({ keyboard, arrow, icon: Icon }: { keyboard: Keyboard; arrow: Arrow; icon: LucideIcon }): VNode {
  const timer = useRef<number | undefined>(undefined);
  const repeated = useRef(false);
  const repeat = () => {
    repeated.current = true;
    keyboard.arrow(arrow);
    timer.current = window.setTimeout(repeat, REPEAT_MS.next);
  };
  const release = () => clearTimeout(timer.current);
  useEffect(() => release, []);
  return (
    <button
      type="button"
      aria-label={arrow}
      onPointerDown={() => {
        release();
        repeated.current = false;
        timer.current = window.setTimeout(repeat, REPEAT_MS.first);
      }}
      onPointerUp={release}
      onPointerLeave={release}
      onContextMenu={(event) => event.preventDefault()}
      onClick={() => repeated.current || keyboard.arrow(arrow)}
    >
      <Icon />
    </button>
  );
}

function Buttons({ keyboard, onPaste }: { keyboard: Keyboard; onPaste(): void }): VNode {
  const key = (text: string, keys: string, label?: string) => (
    <button type="button" aria-label={label} onClick={() => keyboard.type(keys)}>
      {text}
    </button>
  );
  const modifier = (text: string, name: keyof Modifiers) => (
    <button type="button" aria-pressed={keyboard.modifiers.value[name]} onClick={() => keyboard.toggle(name)}>
      {text}
    </button>
  );
  const focused = keyboard.focused.value;
  return (
    <>
      {key("Esc", ESC)}
      {key("Tab", "\t")}
      {key("⇧Tab", `${ESC}[Z`, "Shift+Tab")}
      {key("^C", "\x03", "Ctrl+C")}
      <ArrowKey keyboard={keyboard} arrow="Up" icon={ArrowUp} />
      <button type="button" onClick={onPaste}>
        Paste
      </button>
      {key("New line", NEW_LINE)}
      <button
        type="button"
        aria-label={focused ? "Hide the keyboard" : "Show the keyboard"}
        onClick={() => (focused ? keyboard.close() : keyboard.open())}
      >
        {focused ? <KeyboardOff /> : <KeyboardIcon />}
      </button>
      {modifier("Ctrl", "ctrl")}
      {modifier("Alt", "alt")}
      <ArrowKey keyboard={keyboard} arrow="Left" icon={ArrowLeft} />
      <ArrowKey keyboard={keyboard} arrow="Down" icon={ArrowDown} />
      <ArrowKey keyboard={keyboard} arrow="Right" icon={ArrowRight} />
      {key("Enter", "\r")}
    </>
  );
}

/** The bar has its height before there is a keyboard, since the terminal's size depends on it. */
export function Keys({ keyboard }: { keyboard?: Keyboard }): VNode {
  const [asking, setAsking] = useState(false);
  const paste = async () => {
    try {
      keyboard?.paste(await navigator.clipboard.readText());
    } catch {
      setAsking(true); // over plain HTTP, or without permission, only the person can reach the clipboard
    }
  };
  return (
    <>
      <div class="keys" role="toolbar" aria-label="Terminal keys">
        {keyboard && <Buttons keyboard={keyboard} onPaste={paste} />}
      </div>
      {asking && <PasteSheet onPaste={(text) => keyboard?.paste(text)} onClose={() => setAsking(false)} />}
    </>
  );
}
