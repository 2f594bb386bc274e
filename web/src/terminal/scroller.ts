import { signal } from "@preact/signals";
import type { Terminal } from "@xterm/xterm";
import type { Attachment } from "./attachment.ts";
import type { Point } from "./gestures.ts";
import { cellBox, usedRows } from "./grid.ts";
import { arrowKey, CTRL_END } from "./sequences.ts";
import { clamp } from "./size.ts";

/**
 * Moves through a terminal. It first pans the frame over a screen that is too large for it. Past the screen's edge it
 * goes through the scrollback, or has a full-screen program scroll. None of that counts as typing.
 */
export class Scroller {
  /** Whether the view has left the latest output. */
  readonly away = signal(false);
  readonly #xterm: Terminal;
  readonly #frame: HTMLElement;
  readonly #attachment: Attachment;
  /** Whether the frame keeps the screen's last line in view. */
  #following = true;
  /** Pixels that are not yet enough for a line. */
  #remainder = 0;
  /** How many steps of the wheel a program has been scrolled back. */
  #stepsBack = 0;
  #wheelAt: Point = { x: 0, y: 0 };

  constructor(xterm: Terminal, frame: HTMLElement, attachment: Attachment) {
    this.#xterm = xterm;
    this.#frame = frame;
    this.#attachment = attachment;
    xterm.onRender(() => this.follow());
    xterm.element?.addEventListener("wheel", (event) => this.#onWheel(event), { capture: true, passive: false });
  }

  /** Reports whether there may be more in that direction. */
  scroll(by: Point, from: Point): boolean {
    const x = this.#panRoom("x", by.x);
    const y = this.#panRoom("y", by.y);
    this.#frame.scrollBy(x, y);
    if (y) this.notePan();
    const scrolled = y !== by.y && this.#scrollContent(by.y - y, from);
    return scrolled || x !== 0 || y !== 0;
  }

  /** Takes the frame's place as the one that the person wants. */
  notePan(): void {
    this.#following = Math.abs(this.#frame.scrollTop - this.#latestTop()) < cellBox(this.#xterm).height / 2;
    this.#updateAway();
  }

  /** Keeps the last line in view, unless the person has moved away from it. */
  follow(): void {
    if (this.#following) this.#frame.scrollTop = this.#latestTop();
    this.#updateAway();
  }

  toLatest(): void {
    if (this.#target() === "wheel") {
      // The wheel undoes the swipes in any program. The key also passes what an agent has written since.
      this.#turnWheel(this.#stepsBack);
      this.#attachment.report(CTRL_END);
    }
    this.#xterm.scrollToBottom();
    this.resume();
  }

  /** Follows the output again, as after a key. A program decides for itself whether a key scrolls it. */
  resume(): void {
    this.#following = true;
    this.#stepsBack = 0;
    this.follow();
  }

  #latestTop(): number {
    const { scrollHeight, clientHeight } = this.#frame;
    if (scrollHeight <= clientHeight) return 0;
    return Math.max(0, usedRows(this.#xterm) * cellBox(this.#xterm).height - clientHeight);
  }

  #updateAway(): void {
    const { viewportY, baseY } = this.#xterm.buffer.active;
    const pannedUp = !this.#following && this.#frame.scrollTop < this.#latestTop();
    this.away.value = pannedUp || (this.#target() === "wheel" && this.#stepsBack > 0) || viewportY < baseY;
  }

  /** The part of a distance that the frame can pan. */
  #panRoom(axis: keyof Point, distance: number): number {
    const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = this.#frame;
    const [at, end] = axis === "x" ? [scrollLeft, scrollWidth - clientWidth] : [scrollTop, scrollHeight - clientHeight];
    return clamp(distance, { min: -Math.floor(at), max: Math.max(0, Math.floor(end - at)) });
  }

  #target(): "scrollback" | "wheel" | "arrows" {
    if (this.#attachment.exitCode.peek() !== undefined) return "scrollback";
    const { mouseTrackingMode } = this.#xterm.modes;
    if (mouseTrackingMode !== "none" && mouseTrackingMode !== "x10") return "wheel";
    return this.#xterm.buffer.active.type === "alternate" ? "arrows" : "scrollback";
  }

  #scrollContent(pixels: number, from: Point): boolean {
    const xterm = this.#xterm;
    const target = this.#target();
    const step = cellBox(xterm).height;
    const steps = Math.trunc((this.#remainder + pixels) / step);
    this.#remainder += pixels - steps * step;
    if (target === "scrollback") {
      xterm.scrollLines(steps);
      const { viewportY, baseY } = xterm.buffer.active;
      return pixels < 0 ? viewportY > 0 : viewportY < baseY;
    }
    if (target === "wheel") {
      this.#wheelAt = from;
      this.#turnWheel(steps);
    } else if (steps) {
      const key = arrowKey(steps < 0 ? "Up" : "Down", xterm.modes.applicationCursorKeysMode);
      this.#attachment.report(key.repeat(Math.abs(steps)));
    }
    return true;
  }

  /** xterm reports each event in the encoding that the program asked for. */
  #turnWheel(steps: number): void {
    const { x: clientX, y: clientY } = this.#wheelAt;
    const init = { clientX, clientY, deltaY: Math.sign(steps), deltaMode: WheelEvent.DOM_DELTA_LINE };
    for (let i = 0; i < Math.abs(steps); i++) this.#xterm.element?.dispatchEvent(new WheelEvent("wheel", init));
    this.#stepsBack = Math.max(0, this.#stepsBack - steps);
    this.#updateAway();
  }

  /** A real wheel does what a finger does. With Ctrl, it zooms the page. */
  #onWheel(event: WheelEvent): void {
    if (!event.isTrusted) return;
    event.stopPropagation();
    if (event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    this.scroll({ x: event.deltaX, y: event.deltaY }, { x: event.clientX, y: event.clientY });
  }
}
