// What goes on that the transcript and the pickers alone would not make plain.
import { CircleStop, Clock, Hourglass } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Method, Params } from "../net/protocol.ts";
import type { Chat } from "../state/chat.ts";
import { report } from "../state/toast.ts";
import { moment } from "../text/format.ts";
import { inForce, settingName } from "../text/options.ts";
import type { OpenCall } from "../timeline/calls.ts";
import { useComputer } from "./useComputer.ts";

/** More than fits on one line. */
const MAX_CHARS = 200;

/** Says so while the running turn keeps a setting that has been changed since. */
export function OldSettings({ chat }: { chat: Chat }): VNode | null {
  const kept = chat.state.value.options.flatMap((option) => {
    const value = inForce(option);
    return value ? [settingName(option, value)] : [];
  });
  if (kept.length === 0) return null;
  return (
    <section class="ongoing old-settings" aria-label="Settings not yet in force">
      <Hourglass />
      <p role="status">
        The running turn keeps <b>{new Intl.ListFormat("en").format(kept)}</b> until it ends.
      </p>
      <button type="button" class="button" disabled={!chat.live.value} onClick={() => chat.cancel()}>
        Stop the turn
      </button>
    </section>
  );
}

/** Sends a request, and says whether one is under way. */
function useRequest(): [boolean, <M extends Method>(method: M, params: Params<M>) => void] {
  const { connection } = useComputer();
  const [busy, setBusy] = useState(false);
  return [
    busy,
    (method, params) => {
      setBusy(true);
      connection
        .call(method, params)
        .catch(report)
        .finally(() => setBusy(false));
    },
  ];
}

/** Offers to go on when the limit that stopped the last turn is reset. */
export function LimitOffer({ chat }: { chat: Chat }): VNode | null {
  const { resetsAt, continues } = chat.state.value.limitStop ?? {};
  const [busy, request] = useRequest();
  if (!resetsAt) return null;
  const over = resetsAt <= Date.now();
  return (
    <section class="ongoing" aria-label="Usage limit">
      <Hourglass />
      <p role="status">
        {continues ? "Goes on by itself after the reset" : `The usage limit ${over ? "was reset" : "resets"}`}{" "}
        <b>{moment(resetsAt)}</b>.
      </p>
      <button
        type="button"
        class="button"
        disabled={busy || !chat.live.value}
        onClick={() => request("_bridge/session/continue_at_reset", { sessionId: chat.id, cancel: continues })}
      >
        {continues ? "Call off" : over ? "Go on" : "Go on then"}
      </button>
    </section>
  );
}

function Task({ chat, call: { id, title = "", kind } }: { chat: Chat; call: OpenCall }): VNode {
  const [busy, request] = useRequest();
  const name = title.slice(0, MAX_CHARS);
  return (
    <li>
      <span class={kind === "execute" ? "title mono" : "title"}>{name}</span>
      <button
        type="button"
        class="icon-button"
        aria-label={`Stop ${name}`}
        title="Stop this"
        disabled={busy || !chat.live.value}
        onClick={() => request("_bridge/background/stop", { sessionId: chat.id, toolCallId: id })}
      >
        <CircleStop />
      </button>
    </li>
  );
}

/** Lists the calls that go on between turns, such as a server or a timer. */
export function Background({ chat }: { chat: Chat }): VNode | null {
  const { openCalls, turn } = chat.state.value;
  const calls = openCalls.filter(({ background }) => background);
  if (calls.length === 0) return null;
  return (
    <section class="ongoing" aria-label="Background work">
      <Clock />
      <div>
        <small>In the background{turn && " · Stop ends this too"}</small>
        <ul>
          {calls.map((call) => (
            <Task key={call.id} chat={chat} call={call} />
          ))}
        </ul>
      </div>
      {!turn && calls.length > 1 && (
        <button type="button" class="button" disabled={!chat.live.value} onClick={() => chat.cancel()}>
          Stop all
        </button>
      )}
    </section>
  );
}
