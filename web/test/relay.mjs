import { once } from "node:events";
import net from "node:net";

/** The network between the browser and Bridge. It can fail, and keeps its address when Bridge restarts. */
export class Relay {
  #links = new Set();
  #down = false;

  async start(serverUrl) {
    this.serverUrl = serverUrl;
    this.server = net.createServer((near) => this.#link(near)).listen(0, "127.0.0.1");
    await once(this.server, "listening");
    this.port = this.server.address().port;
    return this;
  }

  #link(near) {
    if (this.#down) return near.destroy();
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
  }

  mend() {
    this.#down = false;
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
