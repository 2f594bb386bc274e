// A terminal with its keys and notes. It is left out of the first load, with xterm.
import "@xterm/xterm/css/xterm.css";
import "../../styles/terminal.css";
import { ArrowDownToLine } from "lucide-preact";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { closeTerminal } from "../../state/forget.ts";
import { redirect, routeAt } from "../../state/route.ts";
import { report } from "../../state/toast.ts";
import { Screen } from "../../terminal/screen.ts";
import { useComputer } from "../useComputer.ts";
import { Keys } from "./Keys.tsx";
import { Handles, SelectionMenu } from "./Selection.tsx";

/** Pressing a control leaves the focus, and so a phone's keyboard, where it is. */
const keepFocus = (event: Event): void => {
  if ((event.target as Element).closest(".keys, .terminal-note, .selection-menu, .to-bottom, .selection-handle"))
    event.preventDefault();
};

function SizeNote({ screen: { attachment, size } }: { screen: Screen }): VNode | null {
  if (attachment.fits.value || !size.value) return null;
  return (
    <p class="terminal-note" role="status">
      <span>
        Sized for another device: {size.value.cols} × {size.value.rows}
      </span>
      <button type="button" onClick={() => attachment.takeSize()}>
        Fit here
      </button>
    </p>
  );
}

function ExitNote({ id, code }: { id: string; code: number }): VNode {
  const computer = useComputer();
  const dismiss = async () => {
    await closeTerminal(computer, id);
    if (routeAt(computer.address).terminal === id) redirect({});
  };
  return (
    <p class={`terminal-note exit ${code === 0 ? "" : "failed"}`} role="status">
      <span>Exited with code {code}</span>
      <button type="button" onClick={() => dismiss().catch(report)}>
        Dismiss
      </button>
    </p>
  );
}

function LatestButton({ screen }: { screen: Screen }): VNode | null {
  if (!screen.scroller.away.value) return null;
  return (
    <button type="button" class="to-bottom" aria-label="Scroll to the bottom" onClick={() => screen.toLatest()}>
      <ArrowDownToLine />
    </button>
  );
}

export function Console({ id }: { id: string }): VNode {
  const computer = useComputer();
  const stage = useRef<HTMLDivElement>(null);
  const frame = useRef<HTMLDivElement>(null);
  const holder = useRef<HTMLDivElement>(null);
  const [screen, setScreen] = useState<Screen | undefined>(undefined);
  useLayoutEffect(() => {
    if (!stage.current || !frame.current || !holder.current) return;
    const opened = new Screen(computer, id, { stage: stage.current, frame: frame.current, screen: holder.current });
    setScreen(opened);
    return opened.close;
  }, [computer, id]);
  const exitCode = screen?.attachment.exitCode.value;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it is no control, and only keeps the focus
    <div class="console" onMouseDown={keepFocus}>
      <div class="terminal-stage" ref={stage}>
        {screen && exitCode === undefined && <SizeNote screen={screen} />}
        <div class="terminal-frame" ref={frame}>
          <div class="screen">
            <div class="xterm-holder" ref={holder} />
            {screen && <Handles selection={screen.selection} />}
          </div>
        </div>
        {screen && <LatestButton screen={screen} />}
      </div>
      <footer>
        {exitCode === undefined ? <Keys keyboard={screen?.keyboard} /> : <ExitNote id={id} code={exitCode} />}
        {screen && <SelectionMenu screen={screen} />}
      </footer>
    </div>
  );
}
