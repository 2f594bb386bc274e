import { once } from "node:events";
import net from "node:net";

/** The network between the browser and Bridge. It can fail, and keeps its address when Bridge restarts. */
export class Relay {
  #links = new Set();
  #down = false;
  #stalled;

  async start(serverUrl) {
    this.serverUrl = serverUrl;
    this.server = net.createServer((near) => this.#link(near)).listen(0, "127.0.0.1");
    await once(this.server, "listening");
    this.port = this.server.address().port;
    return this;
  }

  #link(near) {
    if (this.#down) return near.destroy();
    if (!this.#stalled) return this.#join(near);
    this.#links.add([near.on("error", () => {})]);
    near.once("data", (request) => {
      near.pause().unshift(request);
      if (!this.#stalled?.test(request)) this.#join(near);
    });
  }

  #join(near) {
    const link = [near, net.connect(new URL(this.serverUrl).port, "127.0.0.1")];
    this.#links.add(link);
    for (const [from, to] of [link, link.toReversed()]) {
      from.setNoDelay().pipe(to);
      from.on("error", () => to.destroy()).on("close", () => this.#links.delete(link));
    }
  }

  /** Breaks every connection, and refuses new ones until mended. */
  cut() {
    this.#down = true;
    for (const socket of [...this.#links].flat()) socket.destroy();
    this.#links.clear();
  }

  mend() {
    if (this.#stalled) this.cut();
    this.#down = false;
    this.#stalled = undefined;
  }

  /** Breaks every connection, and until mended gives no answer to new ones whose request matches. */
  stall(pattern) {
    this.cut();
    this.#down = false;
    this.#stalled = pattern;
  }

  /** Loses all that Bridge sends on the present connections, and tells nobody. */
  deafen() {
    for (const [near, far] of this.#links) far.unpipe(near).resume();
  }

  stop() {
    this.cut();
    this.server.close();
  }
}
