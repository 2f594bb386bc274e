import { signal } from "@preact/signals";
import type { Terminal } from "@xterm/xterm";
import type { Point } from "./gestures.ts";
import { cellAt, cellBox } from "./grid.ts";

export type End = "first" | "last";

/** Cells by their index, both ends included. */
type Range = Record<End, number>;

/** Selects text with a finger. xterm draws the selection, but knows only the mouse. */
export class TouchSelection {
  /** While there is a selection, its outer corners that are on the screen, measured from the first cell. */
  readonly handles = signal<Partial<Record<End, Point>> | undefined>(undefined);
  readonly #xterm: Terminal;
  /** What stays selected while the finger moves. */
  #anchor: Range | undefined;

  constructor(xterm: Terminal) {
    this.#xterm = xterm;
    xterm.onSelectionChange(() => this.#placeHandles());
    xterm.onRender(() => this.#placeHandles());
  }

  /** Selects as far as the nearest spaces, so that a path or an address is taken whole, even where it wraps. */
  selectWord(at: Point): void {
    const xterm = this.#xterm;
    const line = (cell: number) => xterm.buffer.active.getLine(Math.floor(cell / xterm.cols));
    const isText = (index: number) => {
      const cell = line(index)?.getCell(index % xterm.cols);
      return cell !== undefined && (cell.getWidth() === 0 || cell.getChars().trim() !== "");
    };
    const joinsPrevious = (cell: number) =>
      (cell % xterm.cols > 0 || (cell > 0 && line(cell)?.isWrapped)) && isText(cell) && isText(cell - 1);
    let first = cellAt(xterm, at);
    let last = first;
    while (joinsPrevious(first)) first--;
    while (joinsPrevious(last + 1)) last++;
    this.#anchor = { first, last };
    this.extend(at);
  }

  /** Lets `extend` move one end. Returns the middle of that end's cell, in the browser's window. */
  grab(end: End): Point | undefined {
    const range = this.#range();
    if (!range) return;
    const fixed = range[end === "first" ? "last" : "first"];
    this.#anchor = { first: fixed, last: fixed };
    const { x, y, width, height } = cellBox(this.#xterm);
    const { col, row } = this.#onScreen(range[end]);
    return { x: x + (col + 0.5) * width, y: y + (row + 0.5) * height };
  }

  extend(to: Point): void {
    if (!this.#anchor) return;
    const { cols } = this.#xterm;
    const cell = cellAt(this.#xterm, to);
    const first = Math.min(this.#anchor.first, cell);
    this.#xterm.select(first % cols, Math.floor(first / cols), Math.max(this.#anchor.last, cell) - first + 1);
  }

  selectAll(): void {
    this.#xterm.selectAll();
  }

  clear(): void {
    this.#xterm.clearSelection();
  }

  #range(): Range | undefined {
    const { cols } = this.#xterm;
    const { start, end } = this.#xterm.getSelectionPosition() ?? {};
    return start && end && { first: start.y * cols + start.x, last: end.y * cols + end.x - 1 };
  }

  #onScreen(cell: number): { col: number; row: number } {
    const { cols, buffer } = this.#xterm;
    return { col: cell % cols, row: Math.floor(cell / cols) - buffer.active.viewportY };
  }

  #placeHandles(): void {
    const range = this.#anchor && this.#range();
    if (!range) {
      this.#anchor = this.handles.value = undefined;
      return;
    }
    const { width, height } = cellBox(this.#xterm);
    const corner = (cell: number, side: 0 | 1) => {
      const { col, row } = this.#onScreen(cell);
      return row >= 0 && row < this.#xterm.rows ? { x: (col + side) * width, y: (row + side) * height } : undefined;
    };
    this.handles.value = { first: corner(range.first, 0), last: corner(range.last, 1) };
  }
}
