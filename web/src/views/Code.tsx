import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { CopyButton, useLimit } from "./controls.tsx";

/** As much as is highlighted and laid out within a frame or two. */
const STEP_CHARS = 20_000;

const highlighter = signal<typeof import("../text/highlight.ts") | undefined>(undefined);

async function loadHighlighter(): Promise<void> {
  highlighter.value ??= await import("../text/highlight.ts").catch(() => undefined); // plain code reads well enough
}

interface Props {
  text: string;
  language?: string;
  /** Names the text in its heading and its Copy button. */
  label?: string;
}

export function Code({ text, language, label }: Props): VNode {
  const [limit, more] = useLimit(text.length, STEP_CHARS, "characters");
  const shown = text.slice(0, limit).replace(/\n$/, "");
  const loaded = highlighter.value;
  useEffect(() => void (language && loadHighlighter()), [language]);
  const html = useMemo(
    () => (language && shown.length <= STEP_CHARS ? loaded?.highlight(shown, language) : undefined),
    [loaded, shown, language],
  );
  return (
    <div class="code">
      <div class="code-header">
        <span>{label ?? (language || "text")}</span>
        <CopyButton label={`Copy ${label?.toLowerCase() ?? "code"}`} text={text} />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <pre tabIndex={0}>
        {html ? <code key="highlighted" dangerouslySetInnerHTML={{ __html: html }} /> : <code>{shown}</code>}
      </pre>
      {more}
    </div>
  );
}
