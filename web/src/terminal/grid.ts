// Where an xterm's cells are on the page.
import type { Terminal } from "@xterm/xterm";
import type { Point } from "./gestures.ts";
import { clamp } from "./size.ts";

/** More lines than any scrollback has, at any size of text. */
const FAR_LINES = 1e6;

/** The place of the first cell in the browser's window, and the size of each. */
export function cellBox(xterm: Terminal): DOMRect {
  const { x, y, width, height } =
    xterm.element?.querySelector(".xterm-screen")?.getBoundingClientRect() ?? new DOMRect();
  return new DOMRect(x, y, width / xterm.cols, height / xterm.rows);
}

/** The index of the cell nearest to a point, counting row by row from the start of the scrollback. */
export function cellAt(xterm: Terminal, { x, y }: Point): number {
  const cell = cellBox(xterm);
  const col = clamp(Math.floor((x - cell.x) / cell.width), { min: 0, max: xterm.cols - 1 });
  const row = clamp(Math.floor((y - cell.y) / cell.height), { min: 0, max: xterm.rows - 1 });
  return (xterm.buffer.active.viewportY + row) * xterm.cols + col;
}

/** How many rows of the screen are in use, down to the cursor or the last text. */
export function usedRows(xterm: Terminal): number {
  const buffer = xterm.buffer.active;
  let row = xterm.rows - 1;
  while (
    row > buffer.cursorY &&
    !buffer
      .getLine(buffer.baseY + row)
      ?.translateToString()
      .trim()
  )
    row--;
  return row + 1;
}

/** xterm keeps its place in pixels, which new text sizes make wrong. From the top, it measures anew. */
export function scrollToLine(xterm: Terminal, line: number): void {
  xterm.scrollLines(-FAR_LINES);
  xterm.scrollLines(line);
}
