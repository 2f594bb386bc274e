// Shows what Bridge pushes, and opens the session on a tap.
import type { PushMessage } from "../src/net/api.gen.ts";
import { computer, scope, worker } from "./self.ts";

type Notice = Omit<PushMessage, "reason">;

/** Every push has to show something, or the browser ends the subscription. */
function read(data: PushMessageData | null): Notice {
  try {
    return { title: "Bridge", ...data?.json() };
  } catch {
    return { title: "Bridge", body: "An agent has news." };
  }
}

function show({ kind, pane_id, title, body }: Notice): Promise<void> {
  // The registration says which computer this is from, so that none can speak for another.
  const hash = kind && pane_id ? `#${new URLSearchParams({ ...(computer && { computer }), [kind]: pane_id })}` : "";
  const name = new URLSearchParams(worker.location.search).get("name");
  // A session's latest takes the place of its earlier one, and still alerts.
  const options = { body, icon: "icon.png", tag: pane_id ?? "bridge", renotify: true, data: { hash } };
  return worker.registration.showNotification(name ? `${name}: ${title}` : title, options);
}

async function open(hash: string): Promise<void> {
  const windows = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  const tabs = windows.filter(({ url }) => url.replace(/[?#].*/, "") === scope);
  const tab = tabs.find(({ url }) => url.endsWith(hash)) ?? tabs[0];
  if (!tab) return void (await worker.clients.openWindow(scope + hash));
  if (hash) tab.postMessage({ hash });
  await tab.focus();
}

worker.addEventListener("push", (event) => event.waitUntil(show(read(event.data))));
worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(open(event.notification.data.hash));
});
