import type { VNode } from "preact";
import { status } from "../net/connection.ts";
import { isWaiting, type Place } from "../state/roster.ts";

const words: Record<string, string> = {
  idle: "Idle",
  exited: "Exited",
  tool_use: "Using a tool",
  generating: "Writing",
};

/** What a session or terminal is doing. Without a connection that is unknown, and nothing is said. */
export function State({ place }: { place: Place }): VNode | null {
  if (status.value !== "online") return null;
  if (isWaiting(place))
    return (
      <span class="state waiting">
        <i class="dot" />
        Needs you
      </span>
    );
  if (place.kind === "session" && place.state === "idle") return null;
  if (place.kind === "terminal" && place.state === "running") return <span class="state">Running</span>;
  const busy = place.state !== "idle" && place.state !== "exited";
  return (
    <span class="state">
      {busy && <i class="dot busy" />}
      {words[place.state] ?? "Working"}
    </span>
  );
}
