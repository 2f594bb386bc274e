import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Turn } from "../net/api.gen.ts";
import type { Chat } from "../state/chat.ts";
import { report } from "../state/toast.ts";
import { pretty } from "../text/format.ts";
import { Code } from "./Code.tsx";
import { Attachment } from "./Content.tsx";
import { Sheet } from "./controls.tsx";
import { DOUBLE_TAP_MS } from "./useTapPause.ts";

export interface QueuedProps {
  chat: Chat;
  /** As it was when the sheet opened. */
  turn: Turn;
  onClose(): void;
}

/** A waiting prompt, whole. The sheet stays if the prompt starts meanwhile, so that no edit is lost. */
export function QueuedSheet({ chat, turn: { id, prompt = [], tool }, onClose }: QueuedProps): VNode {
  const original = prompt.flatMap(({ text }) => text ?? []).join("\n\n");
  const attachments = prompt.filter(({ type }) => type !== "text");
  const [text, setText] = useState(original);
  const { queue } = chat.state.value;
  const waits = queue.some((turn) => turn.id === id);
  const changed = text !== original && (text.trim() !== "" || attachments.length > 0);
  const [saving, setSaving] = useState(false);
  const keep = async () => {
    if (waits) await chat.rewriteQueued(id, text.trim());
    else chat.draft.restore([{ type: "text", text }, ...attachments]);
  };
  const save = () => {
    setSaving(true);
    // On a phone, Stop and Send lie under this button, so the sheet outlasts a double tap.
    Promise.all([keep(), new Promise((resolve) => setTimeout(resolve, DOUBLE_TAP_MS))]).then(onClose, (error) => {
      setSaving(false);
      report(error);
    });
  };
  return (
    <Sheet title="Waiting prompt" onClose={onClose}>
      <div class="panel-body">
        {!waits && <p role="alert">This prompt has left the queue, so it can no longer be changed.</p>}
        {tool ? (
          <Code label={tool.name} language="json" text={pretty(tool.arguments ?? {})} />
        ) : (
          <textarea
            class="queued-text"
            aria-label="Prompt"
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
          />
        )}
        {attachments.map((block, index) => (
          <Attachment key={index} block={block} />
        ))}
        {!tool && (
          <div class="buttons">
            <button type="button" class="button primary" disabled={!changed || saving} onClick={save}>
              {waits ? "Save" : "Use as a new message"}
            </button>
          </div>
        )}
      </div>
    </Sheet>
  );
}
