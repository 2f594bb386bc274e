import { signal } from "@preact/signals";
import { listen, type Stop, stopAll } from "../browser/events.ts";
import type { TerminalOutputParams, TerminalRef } from "../net/api.gen.ts";
import type { Connection } from "../net/connection.ts";
import { Disconnected, RequestError } from "../net/peer.ts";
import { Code } from "../net/protocol.ts";
import { report, reportUnlessOffline } from "../state/toast.ts";
import { type Size, sameSize } from "./size.ts";

export type Input = { data: string } | { base64: string };

/** Each new size repaints every viewer, so a window that is being dragged must rest for this long first. */
const RESIZE_DELAY_MS = 100;

/**
 * The page's link to one terminal. It is attached while the page is visible, and it takes the terminal's size only
 * when a person types or asks for that.
 */
export class Attachment {
  /** Whether the terminal has the size of this window, or is about to. */
  readonly fits = signal(true);
  readonly exitCode = signal<number | undefined>(undefined);
  readonly #connection: Connection;
  readonly #ref: TerminalRef;
  #window: Size;
  /** The window's size as Bridge knows it. */
  #sent: Size;
  /** The window's earlier sizes, which output that is on its way may still have. */
  #earlier: Size[] = [];
  #resizeTimer: number | undefined;
  /** The width of the latest output. */
  #cols: number | undefined;
  /** Whether it has asked for the size since it attached. Until then, a size that fits may be another window's. */
  #tookSize = false;
  #reports = "";

  constructor(connection: Connection, terminalId: string, window: Size) {
    this.#connection = connection;
    this.#ref = { terminalId };
    this.#window = this.#sent = window;
  }

  start(show: (output: TerminalOutputParams) => void): Stop {
    return stopAll(
      this.#connection.on("_bridge/terminal/output", (output) => {
        if (output.terminalId !== this.#ref.terminalId) return;
        this.#note(output);
        show(output);
      }),
      this.#connection.whenOnline(() => document.hidden || this.#attach()),
      listen(document, "visibilitychange", () => (document.hidden ? this.#detach() : this.#attach())),
      () => this.#detach(),
    );
  }

  /** Records the window's size. The terminal follows only if the size is this page's. */
  setWindow(size: Size): void {
    this.#window = size;
    clearTimeout(this.#resizeTimer);
    this.#resizeTimer = window.setTimeout(() => this.#sendWindow(), RESIZE_DELAY_MS);
  }

  takeSize(): void {
    if (this.#tookSize && this.fits.peek() && sameSize(this.#sent, this.#window)) return;
    this.#tookSize = true;
    this.fits.value = true;
    this.#resize(false);
  }

  /** Sends input, and leaves the size as it is. */
  send(input: Input): void {
    if (this.exitCode.peek() !== undefined) return;
    this.#connection.callSoon("_bridge/terminal/input", { ...this.#ref, ...input }).catch((error) => {
      if (error instanceof Disconnected) report("The connection was lost, so some keys may not have arrived.");
      else reportUnlessGone(error);
    });
  }

  /** Sends what no person typed. The many steps of one swipe go as one message. */
  report(data: string): void {
    if (!this.#reports) {
      queueMicrotask(() => {
        if (this.#connection.online) this.send({ data: this.#reports });
        this.#reports = "";
      });
    }
    this.#reports += data;
  }

  #attach(): void {
    this.#earlier = [];
    this.#tookSize = false;
    this.requestScreen();
    this.#sendWindow();
  }

  /** With the size that it last had, the page goes on owning it if nobody else has taken it since. */
  requestScreen(): void {
    this.#connection.call("_bridge/terminal/attach", { ...this.#ref, ...this.#sent }).catch(reportUnlessGone);
  }

  #detach(): void {
    clearTimeout(this.#resizeTimer);
    this.#connection.call("_bridge/terminal/detach", this.#ref).catch(() => {}); // without a socket, nothing is attached
  }

  #sendWindow(): void {
    if (this.#connection.online && !document.hidden && !sameSize(this.#sent, this.#window)) this.#resize(true);
  }

  #resize(passive: boolean): void {
    if (this.exitCode.peek() !== undefined) return;
    const size = this.#window;
    this.#earlier.push(this.#sent);
    this.#sent = size;
    this.#connection.callSoon("_bridge/terminal/resize", { ...this.#ref, ...size, passive }).then(
      (actual) => {
        if (size !== this.#sent) return;
        this.fits.value = sameSize(actual, size);
        if (!this.fits.value) this.#earlier = [];
      },
      () => {}, // the program has exited or the socket has closed, and the view says so
    );
  }

  #note({ cols, rows, fresh, exitCode }: TerminalOutputParams): void {
    if (exitCode !== undefined) this.exitCode.value = exitCode;
    if (!cols || !rows) return;
    // xterm wraps lines again in its own way, and can lose some. Bridge's screen has them all.
    if (!fresh && cols !== this.#cols && !document.hidden) this.requestScreen();
    this.#cols = cols;
    this.#noteSize({ cols, rows });
  }

  #noteSize(size: Size): void {
    if (sameSize(size, this.#sent)) this.#earlier = [];
    else if (this.#earlier.some((earlier) => sameSize(earlier, size))) return;
    this.fits.value = sameSize(size, this.#sent);
  }
}

/** The view itself says when a terminal is closed. */
function reportUnlessGone(error: unknown): void {
  if (!(error instanceof RequestError && error.code === Code.notFound)) reportUnlessOffline(error);
}
