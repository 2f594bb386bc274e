import { type ReadonlySignal, signal } from "@preact/signals";
import { installed } from "../browser/device.ts";
import { type Stop, stopAll, whenBack } from "../browser/events.ts";
import type { Store } from "../browser/storage.ts";
import { computerId } from "../net/address.ts";
import type { Connection } from "../net/connection.ts";
import { findWorker, registerWorker } from "./workers.ts";

export type Obstacle = "insecure" | "uninstalled" | "unsupported" | "denied";

/** Whether the person turned notifications on. A subscription can end without their doing. */
const WANTED = "notifications";

function findObstacle(): Obstacle | undefined {
  if (!isSecureContext) return "insecure";
  if (!navigator.serviceWorker || !window.PushManager || !window.Notification) {
    const apple = /iPhone|iPad|Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 0;
    return apple && !installed ? "uninstalled" : "unsupported";
  }
  return Notification.permission === "denied" ? "denied" : undefined;
}

/** This browser's subscription to one computer's Web Push messages, kept in step with Bridge's copy. */
export class Push {
  readonly subscribed = signal(false);
  readonly obstacle = signal(findObstacle());
  readonly #connection: Connection;
  readonly #store: Store;
  readonly #computerId: string;
  readonly #name: ReadonlySignal<string>;

  constructor(connection: Connection, store: Store, name: ReadonlySignal<string>) {
    this.#computerId = computerId(connection.credentials.address);
    this.#name = name;
    this.#connection = connection;
    this.#store = store;
  }

  keepSubscribed(): Stop {
    // The switch shows the outcome, and its sheet the reason.
    const sync = () => this.#connection.online && this.sync().catch(() => {});
    return stopAll(
      this.#connection.whenOnline(sync),
      whenBack(sync),
      this.#name.subscribe(sync),
      this.#connection.outOfReach.subscribe((away) => {
        if (away) this.subscribed.value = this.#store.get(WANTED) === true && !findObstacle(); // it cannot be asked
      }),
    );
  }

  /** Brings the browser and Bridge in line with what is wanted, one tab at a time. */
  async sync(): Promise<void> {
    const obstacle = findObstacle();
    this.obstacle.value = obstacle;
    if (!obstacle || obstacle === "denied")
      await navigator.locks.request(`push ${this.#computerId}`, () => this.#reconcile());
  }

  /** For a new computer, in a browser that has given its permission already. */
  enableOnceConnected(): void {
    this.#store.set(WANTED, true);
  }

  /** Ends the subscription in the browser, so that it ends even if the computer cannot be told. */
  async remove(): Promise<void> {
    this.subscribed.value = false;
    const worker = await findWorker(this.#computerId);
    await (await worker?.pushManager?.getSubscription())?.unsubscribe();
    if (this.#computerId) await worker?.unregister();
  }

  /** Must be called from a tap or click, or the browser does not ask for permission. */
  async setEnabled(on: boolean): Promise<void> {
    this.#store.set(WANTED, on && (await Notification.requestPermission()) === "granted");
    try {
      await this.sync();
    } catch (error) {
      if (on) this.#store.remove(WANTED);
      throw error;
    }
  }

  /** Sends a test message. Bridge drops a subscription that the push service no longer knows. */
  async test(): Promise<void> {
    try {
      await this.#connection.call("_bridge/push/test", {});
    } catch (error) {
      const { endpoint } = await this.#connection.call("_bridge/push/status", {});
      this.subscribed.value = endpoint !== undefined;
      throw error;
    }
  }

  async #reconcile(): Promise<void> {
    const { key, endpoint } = await this.#connection.call("_bridge/push/status", {});
    const wanted = this.#store.get(WANTED) === true && Notification.permission === "granted";
    this.subscribed.value = wanted && endpoint !== undefined;
    if (!wanted && !endpoint) return;
    const worker = await registerWorker(this.#computerId, this.#name.peek()).catch(() => {
      throw new Error("This browser refused the page's service worker. It has to trust Bridge's certificate.");
    });
    const present = await worker.pushManager.getSubscription();
    if (wanted && present && present.endpoint === endpoint) return;
    // One that Bridge does not know is gone, or bound to another key.
    this.subscribed.value = false;
    if (endpoint) await this.#connection.call("_bridge/push/unsubscribe", {});
    await present?.unsubscribe();
    if (wanted) await this.#subscribe(worker, key);
    this.subscribed.value = wanted;
  }

  async #subscribe(worker: ServiceWorkerRegistration, key: string): Promise<void> {
    const subscription = await worker.pushManager
      .subscribe({ userVisibleOnly: true, applicationServerKey: key })
      .catch((error) => {
        throw new Error(`This browser could not reach its push service, or has it turned off (${error.message}).`);
      });
    const { keys } = subscription.toJSON();
    await this.#connection.call("_bridge/push/subscribe", {
      endpoint: subscription.endpoint,
      keys: { p256dh: keys?.p256dh ?? "", auth: keys?.auth ?? "" },
    });
  }
}
