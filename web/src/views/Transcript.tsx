import { ArrowDown } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { afterPaint } from "../browser/events.ts";
import type { Chat } from "../state/chat.ts";
import { computers } from "../state/computers.ts";
import type { Outgoing } from "../state/outbox.ts";
import { report } from "../state/toast.ts";
import { moment } from "../text/format.ts";
import { projectName } from "../text/place.ts";
import { inBackground } from "../timeline/calls.ts";
import { holds } from "../timeline/items.ts";
import { isTakenBack } from "../timeline/state.ts";
import { PlainText } from "./Content.tsx";
import { IconButton } from "./controls.tsx";
import { Blocks, RawRow, Row } from "./Rows.tsx";
import { useComputer } from "./useComputer.ts";
import { useFound } from "./useFound.ts";
import { useScrolling } from "./useScrolling.ts";

function Unsent({ chat, outgoing: { promptId, prompt, error } }: { chat: Chat; outgoing: Outgoing }): VNode {
  const computer = useComputer();
  const { outbox } = computer;
  const edit = () => {
    chat.draft.restore(prompt);
    outbox.remove(promptId);
  };
  return (
    <div class="row user unsent">
      <div class="bubble">
        <Blocks blocks={prompt} as={PlainText} />
      </div>
      {error ? (
        <p role="alert">
          Not sent. {error}{" "}
          <button type="button" onClick={() => outbox.retry(promptId)}>
            Retry
          </button>
          <button type="button" onClick={edit}>
            Edit
          </button>
        </p>
      ) : (
        <p>{chat.live.value ? "Sending…" : `Will be sent when ${computers.nameOf(computer)} is back`}</p>
      )}
    </div>
  );
}

/** Says how old the transcript is, while it is not live. */
function LastKnown({ chat }: { chat: Chat }): VNode | null {
  const outOfReach = useComputer().connection.outOfReach.value;
  const at = chat.knownAt.value;
  const [since, setSince] = useState("");
  // Formatting a time would delay the first frame.
  useEffect(() => afterPaint(() => setSince(at === undefined ? "" : `As it was ${moment(at)}.`)), [at]);
  if (at === undefined) return outOfReach ? null : <span class="last-known">Loading…</span>;
  return (
    <span class="last-known">
      {since}
      {!outOfReach && " Catching up…"}
    </span>
  );
}

interface Props {
  chat: Chat;
  raw: boolean;
  inspected?: number;
  onInspect(seq: number): void;
}

export function Transcript({ chat, raw, inspected, onInspect }: Props): VNode {
  const computer = useComputer();
  const { outbox, connection } = computer;
  const view = chat.log.view.value;
  const state = chat.state.value;
  const { cwd, turn, openCalls } = state;
  const live = chat.live.value;
  const outOfReach = connection.outOfReach.value;
  const unsent = outbox.prompts.value.filter(({ sessionId }) => sessionId === chat.id);
  const { scroller, away, onScroll } = useScrolling(chat.log, view, live);
  const found = useFound(chat, { scroller, onScroll, onInspect });

  // A session in a worktree begins by saying so, and the settings that it starts with show in the composer.
  const opening = view.items[0]?.kind === "notice" ? 1 : 0;
  const unused = view.items.slice(opening).every(({ kind }) => kind === "settings");
  const empty = chat.loaded.value && !raw && unused && unsent.length === 0 && !view.hasOlder;
  return (
    <div class="transcript">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <section class="scroller" aria-label="Transcript" tabIndex={0} ref={scroller} onScroll={onScroll}>
        <div class="column">
          {view.hasOlder && (
            <p class="edge">{outOfReach ? "Earlier messages need a connection" : "Loading earlier messages…"}</p>
          )}
          {raw
            ? view.entries.map((entry) => <RawRow key={entry.first} entry={entry} />)
            : (empty ? view.items.slice(0, opening) : view.items).map((item) => (
                <Row
                  key={item.first}
                  chat={chat}
                  item={item}
                  cwd={cwd}
                  selected={holds(item, inspected ?? 0)}
                  background={item.kind === "tool" && inBackground(openCalls, item.call.toolCallId)}
                  found={holds(item, found)}
                  takenBack={isTakenBack(state, item.first)}
                  onInspect={onInspect}
                />
              ))}
          {unsent.map((outgoing) => (
            <Unsent key={outgoing.promptId} chat={chat} outgoing={outgoing} />
          ))}
          <div class="activity" role="status">
            {!live && <LastKnown chat={chat} />}
            {turn && live && !view.hasNewer && chat.approvals.shown.value.length === 0 && (
              <span>
                <i class="dot busy" />
                Working…
              </span>
            )}
          </div>
        </div>
      </section>
      {empty && (
        <div class="blank">
          <h2>What shall we work on?</h2>
          <p>
            The agent works in {state.worktree ? "its own worktree of " : ""}
            <b>{projectName(state)}</b>. Type / for commands, or @ for files.
          </p>
        </div>
      )}
      {outOfReach && chat.knownAt.value === undefined && unsent.length === 0 && (
        <div class="blank">
          <h2>This browser has no copy of this session.</h2>
          <p>It will open when {computers.nameOf(computer)} is back. You can write a message now.</p>
        </div>
      )}
      {away && (
        <div class="jump">
          <IconButton icon={ArrowDown} label="Jump to the latest" onClick={() => chat.log.seek().catch(report)} />
        </div>
      )}
    </div>
  );
}
