import { createDecipheriv, createECDH, hkdfSync, randomBytes } from "node:crypto";
import { on, once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";

/** A push service on loopback, with the keys that a browser would keep. */
export class PushService {
  #key = createECDH("prime256v1");
  #secret = randomBytes(16);
  status = 201;

  async start() {
    this.server = http.createServer(async (request, response) => {
      const message = await buffer(request);
      response.writeHead(this.status).end();
      this.server.emit("push", this.#decrypt(message));
    });
    this.pushes = on(this.server, "push");
    await once(this.server.listen(0, "127.0.0.1").unref(), "listening");
    this.origin = `http://127.0.0.1:${this.server.address().port}`;
    this.keys = { p256dh: this.#key.generateKeys("base64url"), auth: this.#secret.toString("base64url") };
    return this;
  }

  /** The next message, as the worker would get it. */
  async next() {
    const late = once(AbortSignal.timeout(60_000), "abort").then(() => Promise.reject(new Error("no push came")));
    return (await Promise.race([this.pushes.next(), late])).value[0];
  }

  #decrypt(message) {
    const derive = (key, salt, info, size) => Buffer.from(hkdfSync("sha256", key, salt, info, size));
    const [salt, sender] = [message.subarray(0, 16), message.subarray(21, 86)];
    const info = Buffer.concat([Buffer.from("WebPush: info\0"), this.#key.getPublicKey(), sender]);
    const material = derive(this.#key.computeSecret(sender), this.#secret, info, 32);
    const cipher = createDecipheriv(
      "aes-128-gcm",
      derive(material, salt, "Content-Encoding: aes128gcm\0", 16),
      derive(material, salt, "Content-Encoding: nonce\0", 12),
    ).setAuthTag(message.subarray(-16));
    const padded = Buffer.concat([cipher.update(message.subarray(86, -16)), cipher.final()]);
    return padded.subarray(0, padded.lastIndexOf(2)).toString();
  }

  /** Makes the page subscribe here, and never to the browser's own service. */
  standIn(context) {
    return context.addInitScript(
      ({ origin, keys }) => {
        if (!window.ServiceWorkerRegistration) return;
        // Each registration has a subscription of its own. The page's is kept as "endpoint".
        const { get } = Object.getOwnPropertyDescriptor(ServiceWorkerRegistration.prototype, "pushManager");
        Object.defineProperty(ServiceWorkerRegistration.prototype, "pushManager", {
          get() {
            return Object.assign(get.call(this), { key: `endpoint${new URL(this.scope).pathname.slice(1)}` });
          },
        });
        PushManager.prototype.getSubscription = async function () {
          const endpoint = localStorage[this.key];
          const unsubscribe = async () => localStorage.removeItem(this.key);
          return endpoint ? { endpoint, unsubscribe, toJSON: () => ({ endpoint, keys }) } : null;
        };
        PushManager.prototype.subscribe = async function () {
          if (window.noService) throw new Error("push service error");
          localStorage[this.key] ??= `${origin}/${crypto.randomUUID()}`;
          return this.getSubscription();
        };
      },
      { origin: this.origin, keys: this.keys },
    );
  }
}
