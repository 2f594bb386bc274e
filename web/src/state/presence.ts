// Tells Bridge, when it asks, whether a person can see a session or terminal here.
import { effect } from "@preact/signals";
import { on, respond } from "../net/connection.ts";
import { route } from "./route.ts";

/** When each was last on the screen while a person used the page. */
const usedAt = new Map<string, number>();

function shown(): string | undefined {
  const { session, terminal, pair } = route.value;
  return document.hidden || pair !== undefined ? undefined : (session ?? terminal);
}

function noteUse(): void {
  const id = shown();
  if (id) usedAt.set(id, Date.now());
}

/** Takes down the notification about what has come into view. */
async function dismiss(): Promise<void> {
  const tag = shown();
  const worker = tag ? await navigator.serviceWorker?.getRegistration() : undefined;
  for (const notification of (await worker?.getNotifications?.({ tag })) ?? []) notification.close();
}

export function reportPresence(): void {
  on("_bridge/presence", ({ pane_id }, id) => {
    const at = usedAt.get(pane_id);
    respond(id, { looking: shown() === pane_id, idleMs: at && Date.now() - at });
  });
  for (const use of ["pointerdown", "pointermove", "keydown", "wheel"]) {
    addEventListener(use, noteUse, { capture: true, passive: true });
  }
  effect(() => void dismiss());
  document.addEventListener("visibilitychange", dismiss);
}
