// What the session's settings refused a tool call, and the way to allow it.
import { Check, ShieldX } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Denial, Setting } from "../net/api.gen.ts";
import type { Chat } from "../state/chat.ts";
import { relative } from "../text/format.ts";
import { inForce, settingName } from "../text/options.ts";
import { Sheet } from "./controls.tsx";

function ConfirmFull({ onConfirm, onClose }: { onConfirm(): void; onClose(): void }): VNode {
  const question = "Give this session full access?";
  return (
    <Sheet title={question} onClose={onClose}>
      <div class="panel-body">
        <p>
          The agent will run with no sandbox. Without asking, it can read and change all your files, including passwords
          and Bridge's own data, and use the network.
        </p>
        <div class="buttons">
          <button type="button" class="button" onClick={onClose}>
            Keep the sandbox
          </button>
          <button type="button" class="button destructive" onClick={onConfirm}>
            Give full access
          </button>
        </div>
      </div>
    </Sheet>
  );
}

const switches: Record<string, string> = { network: "Turn the network on", plan: "Leave plan mode" };

function Offer({ chat, setting: { configId, value } }: { chat: Chat; setting: Setting }): VNode | null {
  const [confirming, setConfirming] = useState(false);
  const option = chat.state.value.options.find(({ id }) => id === configId);
  if (!option) return null;
  // Choices run from the narrowest to the widest. An old offer must not narrow what was widened since.
  const width = (of: string) => option.options.findIndex((choice) => choice.value === of);
  const current = option.options[width(option.currentValue)];
  if (current && width(current.value) >= width(value)) {
    const holds = width(inForce(option) ?? current.value) >= width(value);
    return (
      <p class="allowed" role="status">
        <Check />
        {holds ? "Allowed now. Ask the agent to try again." : "Allowed from the next turn."}
      </p>
    );
  }
  const apply = () => {
    setConfirming(false);
    chat.setOption(configId, value);
  };
  const isFull = value === "full";
  return (
    <div class="offer">
      <button
        type="button"
        class="button"
        disabled={!chat.live.value}
        onClick={isFull ? () => setConfirming(true) : apply}
      >
        {switches[configId] ?? `Switch to ${settingName(option, value)}${isFull ? "…" : ""}`}
      </button>
      <small>{isFull ? "Nothing less allows it" : option.options[width(value)]?.description}</small>
      {confirming && <ConfirmFull onConfirm={apply} onClose={() => setConfirming(false)} />}
    </div>
  );
}

function What({ denial: { action, path, discarded }, cwd }: { denial: Denial; cwd: string }): VNode {
  if (action === "network") return <p>Not allowed to use the network</p>;
  return (
    <p>
      Not allowed to {action} {path && <code>{relative(path, cwd)}</code>}
      {discarded && ". It seemed to work, but nothing was saved."}
    </p>
  );
}

export function DenialNote({ chat, denial, cwd }: { chat: Chat; denial: Denial; cwd: string }): VNode {
  const { setting, readPath } = denial;
  return (
    <div class="denial" role="note">
      <ShieldX />
      <What denial={denial} cwd={cwd} />
      {denial.protected && <small>This is Bridge's own data, which every sandbox hides.</small>}
      {!denial.protected && !setting && <small>Only the output names this path, so no setting is offered.</small>}
      {setting && <Offer chat={chat} setting={setting} />}
      {readPath && (
        <small>
          To allow only this path, add it to <code>read_paths</code> in Bridge's config.
        </small>
      )}
    </div>
  );
}
