import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Chat } from "../../state/chat.ts";
import { plain } from "../../text/format.ts";
import { Sheet } from "../controls.tsx";
import type { Target } from "../TurnRows.tsx";
import { ForkForm } from "./Fork.tsx";
import { RewindForm } from "./Rewind.tsx";

/** More than the quotation has room for. */
const QUOTE_CHARS = 400;

export function RevisitSheet({ chat, target, onClose }: { chat: Chat; target: Target; onClose(): void }): VNode {
  const [tab, setTab] = useState<"Rewind" | "Fork">("Rewind");
  const turn = "turnId" in target ? target : undefined;
  const title = turn ? "Go back to before this turn" : "Undo this step";
  const { cwd, worktree } = chat.state.value;
  return (
    <Sheet title={title} onClose={onClose}>
      <div class="panel-body revisit">
        {turn && turn.prompt.length > 0 && <p class="quote">{plain(turn.prompt).slice(0, QUOTE_CHARS)}</p>}
        {turn && (
          <div class="choice-tabs" role="tablist">
            {(["Rewind", "Fork"] as const).map((name) => (
              <button type="button" role="tab" key={name} aria-selected={tab === name} onClick={() => setTab(name)}>
                {name}
              </button>
            ))}
          </div>
        )}
        {tab === "Rewind" ? (
          <RewindForm chat={chat} target={target} onClose={onClose} />
        ) : (
          <ForkForm source={{ id: chat.id, cwd, worktree }} before={turn} onClose={onClose} />
        )}
      </div>
    </Sheet>
  );
}
