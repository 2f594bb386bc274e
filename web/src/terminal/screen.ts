import { signal } from "@preact/signals";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/xterm";
import { type Stop, stopAll } from "../browser/events.ts";
import { touch } from "../browser/viewport.ts";
import type { TerminalOutputParams } from "../net/api.gen.ts";
import type { Computer } from "../state/computer.ts";
import { Attachment } from "./attachment.ts";
import { justCreated } from "./create.ts";
import { Gestures } from "./gestures.ts";
import { scrollToLine, usedRows } from "./grid.ts";
import { Keyboard } from "./keyboard.ts";
import { Scroller } from "./scroller.ts";
import { TouchSelection } from "./selection.ts";
import { ESC } from "./sequences.ts";
import { type Size, sizeThatFits } from "./size.ts";
import { Zoom } from "./zoom.ts";

const SCROLLBACK_LINES = 5_000;

interface Elements {
  /** All the room that there is for a terminal. Notes take theirs from the frame, and so change no size. */
  stage: HTMLElement;
  /** What is seen of the screen. */
  frame: HTMLElement;
  /** Holds the xterm, at the terminal's own size. */
  screen: HTMLElement;
}

/** Shows a terminal on xterm.js, until closed. */
export class Screen {
  /** The terminal's size, once it is known. */
  readonly size = signal<Size | undefined>(undefined);
  readonly attachment: Attachment;
  readonly keyboard: Keyboard;
  readonly scroller: Scroller;
  readonly selection: TouchSelection;
  readonly close: Stop;
  readonly #xterm: Terminal;
  readonly #stage: HTMLElement;
  readonly #zoom: Zoom;
  readonly #gestures: Gestures;
  /** Whether the lines are wrapped at this page's width, as they can be once no program draws on them. */
  #wrapsHere = false;
  #closed = false;

  constructor({ connection, store }: Computer, id: string, { stage, frame, screen }: Elements) {
    const xterm = openXterm(screen);
    this.#xterm = xterm;
    this.#stage = stage;
    this.#zoom = new Zoom(xterm, frame, store);
    this.attachment = new Attachment(connection, id, sizeThatFits(stage, this.#zoom.textSize));
    this.scroller = new Scroller(xterm, frame, this.attachment);
    this.selection = new TouchSelection(xterm);
    this.keyboard = new Keyboard(xterm, this.attachment, () => {
      this.#gestures.stopMomentum();
      this.scroller.resume();
    });
    this.#gestures = new Gestures({
      tap: () => this.#tap(),
      hold: (at) => this.selection.selectWord(at),
      drag: (to) => this.selection.extend(to),
      scroll: (by, from) => this.scroller.scroll(by, from),
      pinch: (factor, center) => {
        this.#zoom.pinch(factor, center);
        this.scroller.notePan();
      },
      pinchEnd: () => this.#endPinch(),
    });
    const observer = new ResizeObserver(() => this.#layOut());
    observer.observe(frame, { box: "border-box" });
    this.close = stopAll(
      () => observer.disconnect(),
      this.#gestures.watch(screen),
      this.attachment.start((output) => this.#show(output)),
      this.attachment.fits.subscribe(() => {
        this.#zoom.reset();
        this.#layOut();
      }),
      () => {
        this.#closed = true;
        xterm.dispose();
      },
    );
    // A phone's keyboard would cover half of a terminal that the person came to look at.
    if (justCreated.delete(id) || !touch.peek()) xterm.focus();
  }

  toLatest(): void {
    this.#gestures.stopMomentum();
    this.scroller.toLatest();
  }

  get #running(): boolean {
    return this.attachment.exitCode.peek() === undefined;
  }

  get #fitted(): boolean {
    return this.#running ? this.attachment.fits.peek() : this.#wrapsHere;
  }

  #tap(): void {
    if (this.#xterm.hasSelection()) this.selection.clear();
    else if (this.#running) this.keyboard.open();
  }

  /** A terminal that has this page's size is fitted to the new text. Any other is only magnified. */
  #endPinch(): void {
    if (!this.#fitted) return;
    this.#zoom.keep();
    this.scroller.resume();
    this.#layOut();
  }

  #layOut(): void {
    const room = sizeThatFits(this.#stage, this.#zoom.textSize);
    this.attachment.setWindow(room);
    if (this.#wrapsHere) this.#xterm.resize(room.cols, this.#xterm.rows);
    this.#zoom.apply(this.#fitted);
    this.scroller.follow();
  }

  #show({ cols, rows, data = "", fresh, exitCode }: TerminalOutputParams): void {
    const xterm = this.#xterm;
    let linesBack = 0;
    if (fresh) {
      this.#write("", () => {
        linesBack = xterm.buffer.active.baseY - xterm.buffer.active.viewportY;
      });
      xterm.write(`${ESC}c`);
    }
    if (cols && rows) this.#write("", () => this.#resize({ cols, rows }));
    this.#write(data, () => linesBack > 0 && scrollToLine(xterm, xterm.buffer.active.baseY - linesBack));
    if (exitCode !== undefined) this.#write("", () => this.#end());
  }

  /** Writes are queued, so all else must wait its turn among them. The queue outlives the xterm. */
  #write(data: string, then: () => void): void {
    this.#xterm.write(data, () => this.#closed || then());
  }

  #resize(size: Size): void {
    const xterm = this.#xterm;
    const { type, cursorY } = xterm.buffer.active;
    // At a new height xterm takes the rows below the cursor for empty, and drops them. Bridge's screen keeps them.
    const differs = size.rows !== xterm.rows && type === "normal" && usedRows(xterm) > cursorY + 1;
    this.#wrapsHere = false;
    if (size.cols !== xterm.cols) this.#zoom.reset();
    else if (differs && !document.hidden) this.attachment.requestScreen();
    xterm.resize(size.cols, size.rows);
    this.size.value = size;
    this.#layOut();
  }

  #end(): void {
    const xterm = this.#xterm;
    xterm.options.disableStdin = true;
    if (touch.peek()) this.keyboard.close();
    // The cursor is hidden, and the mouse selects. The cursor goes last, since xterm may drop what is below it as it wraps.
    this.#write(`${ESC}[?25;1000l${ESC}[${usedRows(xterm)}H`, () => {
      this.#wrapsHere = xterm.buffer.active.type === "normal";
      this.#layOut();
    });
  }
}

function openXterm(element: HTMLElement): Terminal {
  const style = getComputedStyle(element);
  const xterm = new Terminal({
    fontFamily: style.fontFamily,
    theme: { background: style.backgroundColor, foreground: style.color, selectionBackground: "#28548c" },
    minimumContrastRatio: 4.5,
    macOptionClickForcesSelection: true,
    allowProposedApi: true, // for the widths of characters
    reflowCursorLine: true,
    scrollback: SCROLLBACK_LINES,
  });
  xterm.loadAddon(new Unicode11Addon());
  xterm.unicode.activeVersion = "11"; // an emoji takes two columns, as programs and Bridge count it
  xterm.open(element);
  return xterm;
}
