import { once } from "node:events";
import net from "node:net";

/**
 * A proxy on loopback that is a thin link. Its connections share the rate of each direction, and each begins with a
 * round trip, as TCP's do. It counts the bytes that have reached the browser.
 */
export class Throttle {
  bytes = 0;
  #sockets = new Set();
  /** When each direction has sent all that it was given. */
  #freeAt = { up: 0, down: 0 };

  constructor(bytesPerSecond, roundTripMs) {
    this.bytesPerMs = bytesPerSecond / 1000;
    this.roundTripMs = roundTripMs;
  }

  async start(port) {
    this.server = net.createServer((near) => this.#link(near, net.connect(port, "127.0.0.1")));
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    this.port = this.server.address().port;
    return this;
  }

  #link(near, far) {
    const openAt = performance.now() + this.roundTripMs;
    this.#carry(near, far, "up", openAt);
    this.#carry(far, near, "down", openAt);
  }

  #carry(from, to, direction, openAt) {
    const PACKET = 1_400;
    let delivered = Promise.resolve();
    const at = (time, step) => {
      const due = new Promise((resolve) => setTimeout(resolve, time - performance.now()));
      delivered = delivered.then(() => due).then(() => to.destroyed || step());
    };
    this.#sockets.add(from.setNoDelay());
    from.on("data", (data) => {
      for (let start = 0; start < data.length; start += PACKET) {
        const packet = data.subarray(start, start + PACKET);
        this.#freeAt[direction] =
          Math.max(this.#freeAt[direction], performance.now()) + packet.length / this.bytesPerMs;
        at(Math.max(this.#freeAt[direction], openAt) + this.roundTripMs / 2, () => {
          if (direction === "down") this.bytes += packet.length;
          to.write(packet);
        });
      }
    });
    from.on("error", () => {}).on("close", () => at(0, () => to.end()));
  }

  /** Breaks every connection, and counts from zero. */
  reset() {
    for (const socket of this.#sockets) socket.destroy();
    this.#sockets.clear();
    this.bytes = this.#freeAt.up = this.#freeAt.down = 0;
  }

  stop() {
    this.reset();
    this.server.close();
  }
}
