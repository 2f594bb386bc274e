import type { VNode } from "preact";
import type { Attention, StopReason } from "../net/api.gen.ts";
import { attentionOf, isNews } from "../state/attention.ts";
import type { RosterItem } from "../state/roster.ts";
import { useComputer } from "./useComputer.ts";

const words: Record<string, string> = {
  idle: "Idle",
  tool_use: "Using a tool",
  generating: "Writing",
};

const outcomes: Record<StopReason, string> = {
  end_turn: "Finished",
  cancelled: "Cancelled",
  error: "Failed",
  interrupted: "Interrupted",
  refusal: "Refused",
  max_tokens: "Hit a limit",
  max_turn_requests: "Hit a limit",
};

function Mark({ look, text }: { look: string; text: string }): VNode {
  return (
    <span class={`state ${look}`}>
      <i class="dot" />
      {text}
    </span>
  );
}

/** How an idle session's work ended. Once that has been seen, only a failure is still worth a word. */
function Outcome({ item, attention }: { item: RosterItem; attention: Attention }): VNode | null {
  const { outcome, held } = item;
  if (held) return <Mark look="waiting" text={`${held} held`} />;
  if (!outcome) return null;
  if (isNews(attention)) return <Mark look={attention} text={outcomes[outcome]} />;
  return outcome === "end_turn" || outcome === "cancelled" ? null : <span class="state">{outcomes[outcome]}</span>;
}

function pastWords({ kind, state }: RosterItem): string {
  if (state.startsWith("awaiting_")) return "Was waiting";
  if (state === "idle") return "Was idle";
  return kind === "terminal" && (state === "running" || state === "unknown") ? "Was running" : "Was working";
}

/** What a session or terminal is doing, or was when that was last known. */
export function State({ item }: { item: RosterItem }): VNode | null {
  const attention = attentionOf({ ...item, computer: useComputer() });
  if (item.kind === "session" && item.state === "idle") return <Outcome item={item} attention={attention} />;
  if (item.stale && item.state !== "exited") return <span class="state">{pastWords(item)}</span>;
  if (attention === "waiting") return <Mark look="waiting" text="Needs you" />;
  if (item.kind === "terminal" && (item.state === "running" || item.state === "unknown"))
    return <span class="state">Running</span>;
  if (item.state === "exited")
    return <span class={item.exitCode ? "state failed" : "state"}>Exited ({item.exitCode})</span>;
  const busy = item.state !== "idle";
  return (
    <span class="state">
      {busy && <i class="dot busy" />}
      {words[item.state] ?? "Working"}
    </span>
  );
}
