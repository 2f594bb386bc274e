// This browser's subscription to Web Push, kept in step with Bridge's copy.
import { signal } from "@preact/signals";
import { storage } from "../browser/storage.ts";
import { call, whenOnline } from "../net/connection.ts";
import type { PushStatus } from "../net/protocol.ts";

export type Obstacle = "insecure" | "uninstalled" | "unsupported" | "denied";

export const subscribed = signal(false);
export const obstacle = signal(findObstacle());

/** Whether the person turned notifications on. A subscription can end without their doing. */
const WANTED = "notifications";

function findObstacle(): Obstacle | undefined {
  if (!isSecureContext) return "insecure";
  if (!navigator.serviceWorker || !window.PushManager || !window.Notification) {
    const apple = /iPhone|iPad|Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 0;
    return apple && !matchMedia("(display-mode: standalone)").matches ? "uninstalled" : "unsupported";
  }
  return Notification.permission === "denied" ? "denied" : undefined;
}

async function subscribe(worker: ServiceWorkerRegistration, key: string): Promise<void> {
  const subscription = await worker.pushManager
    .subscribe({ userVisibleOnly: true, applicationServerKey: key })
    .catch((error) => {
      throw new Error(`This browser could not reach its push service, or has it turned off (${error.message}).`);
    });
  await call("_bridge/push/subscribe", subscription.toJSON());
}

async function reconcile(): Promise<void> {
  const { key, endpoint } = await call<PushStatus>("_bridge/push/status");
  const wanted = storage.get(WANTED) === true && Notification.permission === "granted";
  subscribed.value = wanted && endpoint !== undefined;
  if (!wanted && !endpoint) return;
  await navigator.serviceWorker.register("sw.js").catch(() => {
    throw new Error("This browser refused the page's service worker. It has to trust Bridge's certificate.");
  });
  const worker = await navigator.serviceWorker.ready;
  const present = await worker.pushManager.getSubscription();
  if (wanted && present && present.endpoint === endpoint) return;
  // One that Bridge does not know is gone, or bound to another key.
  subscribed.value = false;
  if (endpoint) await call("_bridge/push/unsubscribe");
  await present?.unsubscribe();
  if (wanted) await subscribe(worker, key);
  subscribed.value = wanted;
}

/** Brings the browser and Bridge in line with what is wanted, one tab at a time. */
export async function syncPush(): Promise<void> {
  obstacle.value = findObstacle();
  if (!obstacle.value || obstacle.value === "denied") await navigator.locks.request("push", reconcile);
}

/** Must be called from a tap or click, or the browser does not ask for permission. */
export async function setPush(on: boolean): Promise<void> {
  storage.set(WANTED, on && (await Notification.requestPermission()) === "granted");
  try {
    await syncPush();
  } catch (error) {
    if (on) storage.remove(WANTED);
    throw error;
  }
}

export function keepSubscribed(): void {
  whenOnline(() => syncPush().catch(() => {})); // the switch shows the outcome, and its sheet the reason
  navigator.serviceWorker?.addEventListener("message", (event: MessageEvent<{ hash: string }>) => {
    location.hash = event.data.hash; // a notification was tapped
  });
  navigator.serviceWorker?.startMessages();
}
