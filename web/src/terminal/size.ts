// How many cells fit in a part of the page.
import type { Store } from "../browser/storage.ts";

export interface Size {
  cols: number;
  rows: number;
}

/** The sizes that Bridge accepts. */
const COLS = { min: 2, max: 500 };
const ROWS = { min: 1, max: 200 };
/** The size of text in a terminal that fits the page, in pixels. At the least, a phone shows 80 columns. */
export const TEXT_SIZE = { min: 7.5, usual: 13, max: 28 };
/** The pixels of a row that hold no text: a margin on the left, and the scrollbar on the right. */
export const MARGINS = 16;

export const TEXT_SIZE_KEY = "terminal-text-size";

export const clamp = (value: number, { min, max }: { min: number; max: number }): number =>
  Math.max(min, Math.min(value, max));

export const sameSize = (a: Size, b: Size): boolean => a.cols === b.cols && a.rows === b.rows;

export const savedTextSize = (store: Store): number => store.get<number>(TEXT_SIZE_KEY) ?? TEXT_SIZE.usual;

/** Measures a cell as xterm does, which can only tell of the text size that it shows now. */
export function measureCell(element: Element, textSize: number): { width: number; height: number } {
  const context = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;
  context.font = `${textSize}px ${getComputedStyle(element).fontFamily}`;
  const { width, fontBoundingBoxAscent, fontBoundingBoxDescent } = context.measureText("W");
  const height = Math.ceil((fontBoundingBoxAscent + fontBoundingBoxDescent) * devicePixelRatio) / devicePixelRatio;
  return { width, height };
}

export function sizeThatFits(stage: Element, textSize: number): Size {
  const cell = measureCell(stage, textSize);
  return {
    cols: clamp(Math.floor((stage.clientWidth - MARGINS) / cell.width), COLS),
    rows: clamp(Math.floor(stage.clientHeight / cell.height), ROWS),
  };
}
