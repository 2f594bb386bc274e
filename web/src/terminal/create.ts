import "../styles/terminal.css";
import type { Computer } from "../state/computer.ts";
import { type Size, savedTextSize, sizeThatFits } from "./size.ts";

/** The terminals that were started here, and have not been shown yet. */
export const justCreated = new Set<string>();

const div = (className: string): HTMLElement => Object.assign(document.createElement("div"), { className });

/** Lays out an empty console in place of the present view, unseen, and measures it. */
function sizeOfConsole(textSize: number): Size {
  const [probe, stage] = [div("console probe"), div("terminal-stage")];
  probe.append(stage, div("keys"));
  document.querySelector("main")?.append(probe);
  const size = sizeThatFits(stage, textSize);
  probe.remove();
  return size;
}

/** Starts a shell at the size that the page will show it in, and returns its id. */
export async function createTerminal({ connection, store }: Computer, cwd: string): Promise<string> {
  const size = sizeOfConsole(savedTextSize(store));
  const { terminalId } = await connection.callSoon("_bridge/terminal/create", { cwd, ...size });
  justCreated.add(terminalId);
  return terminalId;
}
