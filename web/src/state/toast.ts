import { signal } from "@preact/signals";
import { Disconnected, RequestError } from "../net/peer.ts";
import { Code } from "../net/protocol.ts";

/** Long enough to read two lines. */
const TOAST_MS = 8_000;

export const toast = signal("");
let timer: number | undefined;

export function explain(error: unknown): string {
  if (error instanceof RequestError && error.code === Code.unknownMethod)
    return "That needs a newer Bridge on this computer.";
  const text = (error instanceof Error ? error.message : String(error)).trim();
  const startsWithName = /^\S*[/._]\S/.test(text); // a branch or a path keeps its case
  return startsWithName ? text : text.charAt(0).toUpperCase() + text.slice(1);
}

/** Tells the user why what they asked for failed. */
export function report(error: unknown): void {
  toast.value = explain(error);
  clearTimeout(timer);
  timer = window.setTimeout(() => {
    toast.value = "";
  }, TOAST_MS);
}

/** For work that the next connection repeats: the status already tells of a lost one. */
export function reportUnlessOffline(error: unknown): void {
  if (!(error instanceof Disconnected)) report(error);
}
