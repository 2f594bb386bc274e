// The controls of a selection that was made by touch.
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { Point } from "../../terminal/gestures.ts";
import type { Screen } from "../../terminal/screen.ts";
import type { End, TouchSelection } from "../../terminal/selection.ts";

function Handle({ selection, end, at }: { selection: TouchSelection; end: End; at: Point }): VNode {
  // From the finger to the cell that it moves, so that the selection does not jump.
  const offset = useRef<Point | undefined>(undefined);
  return (
    <div
      class={`selection-handle ${end}`}
      style={{ left: `${at.x}px`, top: `${at.y}px` }}
      onPointerDown={({ clientX, clientY }) => {
        const cell = selection.grab(end);
        offset.current = cell && { x: cell.x - clientX, y: cell.y - clientY };
      }}
      onPointerMove={({ clientX, clientY, buttons }) => {
        if (offset.current && buttons)
          selection.extend({ x: clientX + offset.current.x, y: clientY + offset.current.y });
      }}
    />
  );
}

export function Handles({ selection }: { selection: TouchSelection }): VNode {
  const { first, last } = selection.handles.value ?? {};
  return (
    <>
      {first && <Handle selection={selection} end="first" at={first} />}
      {last && <Handle selection={selection} end="last" at={last} />}
    </>
  );
}

export function SelectionMenu({ screen: { selection, keyboard } }: { screen: Screen }): VNode | null {
  if (!selection.handles.value) return null;
  return (
    <div class="selection-menu" role="toolbar" aria-label="Selection">
      <button type="button" onClick={() => selection.clear()}>
        Cancel
      </button>
      <button type="button" onClick={() => selection.selectAll()}>
        Select all
      </button>
      <button type="button" class="main" onClick={() => keyboard.copySelection()}>
        Copy
      </button>
    </div>
  );
}
