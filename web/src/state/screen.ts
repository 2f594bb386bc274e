// One terminal on xterm.js. Loaded on demand.
import { signal } from "@preact/signals";
import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { call, on, whenOnline } from "../net/connection.ts";
import type { TerminalOutput } from "../net/protocol.ts";
import { report, reportUnlessOffline } from "./toast.ts";

const ESC = "\x1b";

/** Shows a terminal in an element, until closed. */
export class Screen {
  /** Whether the next key is typed with Ctrl. */
  readonly control = signal(false);
  readonly #id: string;
  readonly #xterm: Terminal;
  readonly #fit = new FitAddon();
  readonly #stops: (() => void)[];

  constructor(id: string, element: HTMLElement) {
    const style = getComputedStyle(element);
    this.#id = id;
    this.#xterm = new Terminal({
      fontFamily: style.fontFamily,
      fontSize: Number.parseFloat(style.fontSize),
      theme: { background: style.backgroundColor, foreground: style.color },
      minimumContrastRatio: 4.5,
      scrollback: 5_000,
    });
    this.#xterm.loadAddon(this.#fit);
    this.#xterm.open(element);
    this.#xterm.onData((data) => this.type(data));
    this.#xterm.onBinary((bytes) => this.#call("input", { base64: btoa(bytes) }).catch(report));
    this.#xterm.textarea?.addEventListener("focus", () => this.#claimSize());
    const observer = new ResizeObserver(() => this.#claimSize());
    observer.observe(element);
    this.#stops = [
      () => observer.disconnect(),
      on("_bridge/terminal/output", (output) => output.terminalId === id && this.#show(output)),
      whenOnline(() => {
        this.#claimSize();
        this.#call("attach").catch(reportUnlessOffline);
      }),
    ];
    this.#xterm.focus();
  }

  type(keys: string): void {
    const data = this.control.value && /^[ @-_a-z]$/.test(keys) ? String.fromCharCode(keys.charCodeAt(0) & 0x1f) : keys;
    this.control.value = false;
    this.#call("input", { data }).catch(report);
  }

  /** `final` is the last letter of the key's sequence. */
  arrow(final: string): void {
    const plain = this.#xterm.modes.applicationCursorKeysMode ? "O" : "[";
    this.type(ESC + (this.control.value ? "[1;5" : plain) + final);
  }

  close(): void {
    for (const stop of this.#stops) stop();
    this.#call("detach").catch(() => {}); // without a socket, nothing is attached
    this.#xterm.dispose();
  }

  #call(method: string, params: object = {}): Promise<unknown> {
    return call(`_bridge/terminal/${method}`, { terminalId: this.#id, ...params });
  }

  /** Asks for the size that fits here. The screen takes it on when the output says so. */
  #claimSize(): void {
    const size = this.#fit.proposeDimensions();
    if (size) this.#call("resize", size).catch(() => {}); // it keeps its size, as after its program has exited
  }

  #show({ cols, rows, data = "", fresh }: TerminalOutput): void {
    // Writes are queued, so a size must wait its turn among them.
    if (cols && rows) this.#xterm.write(fresh ? `${ESC}c` : "", () => this.#xterm.resize(cols, rows));
    this.#xterm.write(data);
  }
}
