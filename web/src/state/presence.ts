import { listen, type Stop, stopAll } from "../browser/events.ts";
import type { Connection } from "../net/connection.ts";
import { visiblePane } from "./route.ts";

export const INPUT_EVENTS = ["pointerdown", "pointermove", "keydown", "wheel"];

/** Tells Bridge, when it asks, whether a person can see a session or terminal here. */
export function reportPresence(connection: Connection): Stop {
  /** When each was last on the screen while a person used the page. */
  const usedAt = new Map<string, number>();
  const { address } = connection.credentials;
  const noteUse = () => {
    const id = visiblePane(address);
    if (id) usedAt.set(id, Date.now());
  };
  return stopAll(
    connection.onRequest("_bridge/presence", ({ params: { pane_id }, respond }) => {
      const at = usedAt.get(pane_id);
      respond({ looking: visiblePane(address) === pane_id, idleMs: at && Date.now() - at });
    }),
    ...INPUT_EVENTS.map((type) => listen(window, type, noteUse, { capture: true, passive: true })),
  );
}
