// The page's side of the notifications that the service worker shows.
import { effect } from "@preact/signals";
import { computers } from "./computers.ts";
import { openComputer, visiblePane } from "./route.ts";
import { findWorker } from "./workers.ts";

/** Closes the notification about what has come into view. */
async function dismiss(): Promise<void> {
  const computer = computers.get(openComputer.value);
  const tag = computer && visiblePane(computer.address);
  const worker = tag ? await findWorker(computer.id) : undefined;
  for (const notification of (await worker?.getNotifications?.({ tag })) ?? []) notification.close();
}

export function handleNotifications(): void {
  effect(() => void dismiss());
  document.addEventListener("visibilitychange", dismiss);
  navigator.serviceWorker?.addEventListener("message", (event: MessageEvent<{ hash: string }>) => {
    location.hash = event.data.hash; // a notification was tapped
  });
  navigator.serviceWorker?.startMessages();
}
