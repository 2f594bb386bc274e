// The page's side of the notifications that the service worker shows.
import { effect } from "@preact/signals";
import { HOME } from "../net/address.ts";
import { visiblePane } from "./route.ts";

/** Closes the notification about what has come into view. */
async function dismiss(): Promise<void> {
  const tag = visiblePane(HOME);
  const worker = tag ? await navigator.serviceWorker?.getRegistration() : undefined;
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
