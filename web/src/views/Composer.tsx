import { ArrowUp, Paperclip, Square } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { touch } from "../browser/viewport.ts";
import { attachFiles } from "../state/attach.ts";
import type { Chat } from "../state/chat.ts";
import { report } from "../state/toast.ts";
import { Warmer } from "../state/warm.ts";
import { canSteer } from "../timeline/state.ts";
import { Attached } from "./Attached.tsx";
import { IconButton } from "./controls.tsx";
import { Options } from "./Options.tsx";
import { useCompletion } from "./useCompletion.tsx";
import { useComputer } from "./useComputer.ts";
import { useTapPause } from "./useTapPause.ts";

/** Bridge's limit. A frame far past it would cost the connection, each time that it was sent. */
const MAX_PROMPT_BYTES = 1 << 20;

export function Composer({ chat }: { chat: Chat }): VNode {
  const { draft } = chat;
  const { turn } = chat.state.value;
  const live = chat.live.value;
  const text = draft.text.value;
  const [reading, setReading] = useState(0); // batches of files, which a message must not leave without
  const ready = draft.blocks.length > 0 && reading === 0;
  const steerable = live && canSteer(chat.state.value);
  const [justSent, pause] = useTapPause(); // Stop takes the place of Send
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const completion = useCompletion(chat, field);
  const { connection } = useComputer();
  const warmer = useMemo(() => new Warmer(connection, chat), [connection, chat]);
  useEffect(() => warmer.follow(), [warmer]);

  useLayoutEffect(() => {
    if (!touch.peek()) field.current?.focus();
  }, []);

  const submit = (how: "send" | "steer") => {
    const { blocks } = draft;
    if (blocks.length === 0 || reading > 0) return;
    if (new Blob([draft.text.value]).size > MAX_PROMPT_BYTES) {
      return report("This is over the limit of 1 MiB of text. Put it in a file and name that.");
    }
    draft.clear();
    pause();
    chat[how](blocks);
  };
  const take = (files: FileList | null | undefined, event: Event) => {
    if (!files?.length) return;
    event.preventDefault();
    setReading((n) => n + 1);
    attachFiles(draft, [...files])
      .catch(report)
      .finally(() => setReading((n) => n - 1));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const { key, shiftKey, altKey } = event;
    if (shiftKey) return;
    if (completion.takeKey(key)) event.preventDefault();
    else if (key === "Enter" && (!touch.value || event.metaKey || event.ctrlKey)) {
      event.preventDefault();
      submit(altKey && steerable ? "steer" : "send");
    }
  };

  return (
    <form
      class="composer"
      onSubmit={(event) => {
        event.preventDefault();
        submit("send");
      }}
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => take(event.dataTransfer?.files, event)}
    >
      {completion.list}
      <Attached draft={draft} />
      <div class="growing" data-text={text.slice(0, 2_000)}>
        <textarea
          ref={field}
          rows={1}
          aria-label="Message"
          placeholder={turn && live ? `Queue a message${steerable ? ", or steer" : ""}` : "Message"}
          value={text}
          {...completion.fieldProps}
          onInput={(event) => {
            draft.write(event.currentTarget.value);
            warmer.typed();
            completion.reopen();
          }}
          onKeyDown={onKeyDown}
          onPaste={(event) =>
            event.clipboardData?.types.includes("text/plain") || take(event.clipboardData?.files, event)
          }
        />
      </div>
      <div class="attach">
        <IconButton icon={Paperclip} label="Attach files" onClick={() => picker.current?.click()} />
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={(event) => {
            take(event.currentTarget.files, event);
            event.currentTarget.value = "";
          }}
        />
      </div>
      <Options chat={chat} />
      <div class="send">
        {steerable && ready && (
          <button
            type="button"
            class="button"
            title="Tell the running turn now (Alt+Enter)"
            onClick={() => submit("steer")}
          >
            Steer
          </button>
        )}
        {turn && (
          <button
            type="button"
            class="round stop"
            aria-label="Stop"
            title="Stop (Ctrl or ⌘ + .)"
            disabled={!live || justSent}
            onClick={() => chat.cancel()}
          >
            <Square />
          </button>
        )}
        {(!turn || ready) && (
          <button
            type="submit"
            class="round"
            aria-label={turn ? "Queue" : "Send"}
            title={turn ? "Queue" : "Send"}
            disabled={!ready}
          >
            <ArrowUp />
          </button>
        )}
      </div>
    </form>
  );
}
