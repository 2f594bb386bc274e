import type { Terminal } from "@xterm/xterm";
import type { Store } from "../browser/storage.ts";
import type { Point } from "./gestures.ts";
import { cellBox, scrollToLine } from "./grid.ts";
import { clamp, MARGINS, measureCell, savedTextSize, TEXT_SIZE, TEXT_SIZE_KEY } from "./size.ts";

/** Chooses the size of the text. Scaling the element instead would misplace xterm's mouse. */
export class Zoom {
  /** The size of text in a terminal that fits the page. */
  textSize: number;
  readonly #xterm: Terminal;
  readonly #frame: HTMLElement;
  readonly #store: Store;
  /** The size that a pinch has reached. */
  #pinched: number | undefined;

  constructor(xterm: Terminal, frame: HTMLElement, store: Store) {
    this.#xterm = xterm;
    this.#frame = frame;
    this.#store = store;
    this.textSize = savedTextSize(store);
  }

  /** A terminal that is too wide shrinks to the frame's width, as far as it stays readable. */
  apply(fits: boolean): void {
    const shrunk = () => clamp(this.#sizeForWidth(), { min: TEXT_SIZE.min, max: this.textSize });
    this.#show(this.#pinched ?? (fits ? this.textSize : shrunk()));
  }

  reset(): void {
    this.#pinched = undefined;
  }

  /** Zooms around a point. It goes out until a whole row is in view. */
  pinch(factor: number, center: Point): void {
    const range = { min: Math.min(this.#sizeForWidth(), TEXT_SIZE.min), max: TEXT_SIZE.max };
    this.#pinched = clamp((this.#pinched ?? this.#xterm.options.fontSize ?? this.textSize) * factor, range);
    const before = cellBox(this.#xterm);
    this.#show(this.#pinched);
    const after = cellBox(this.#xterm);
    this.#frame.scrollBy(
      after.x + ((center.x - before.x) / before.width) * after.width - center.x,
      after.y + ((center.y - before.y) / before.height) * after.height - center.y,
    );
  }

  /** Makes the pinched size that of every terminal that fits this browser. */
  keep(): void {
    this.textSize = clamp(Math.round(this.#pinched ?? this.textSize), TEXT_SIZE);
    this.#store.set(TEXT_SIZE_KEY, this.textSize);
    this.reset();
  }

  #sizeForWidth(): number {
    const rowWidth = measureCell(this.#frame, this.textSize).width * this.#xterm.cols;
    return (this.textSize * (this.#frame.clientWidth - MARGINS)) / rowWidth;
  }

  #show(size: number): void {
    const xterm = this.#xterm;
    const rounded = Math.floor(size * 4) / 4; // each new size lays all rows out again
    if (rounded === xterm.options.fontSize) return;
    const { viewportY } = xterm.buffer.active;
    xterm.options.fontSize = rounded;
    scrollToLine(xterm, viewportY);
  }
}
