// Prompts that the log does not show yet. Each is stored before it is sent, and sent again on
// every new socket; its promptId makes that safe.
import { signal } from "@preact/signals";
import { newId } from "../browser/id.ts";
import { storage } from "../browser/storage.ts";
import { call } from "../net/connection.ts";
import { Refusal } from "../net/peer.ts";
import { type Block, Code } from "../net/protocol.ts";
import { explain, report } from "./toast.ts";

export interface Outgoing {
  promptId: string;
  sessionId: string;
  prompt: Block[];
  at: number;
  /** Why Bridge did not take it. It then waits for the user. */
  refusal?: string;
}

export const outbox = signal(storage.all<Outgoing>("outbox:").sort((a, b) => a.at - b.at));
const inFlight = new Set<string>();

export function post(sessionId: string, prompt: Block[]): void {
  const outgoing = { promptId: newId(), sessionId, prompt, at: Date.now() };
  if (!storage.set(`outbox:${outgoing.promptId}`, outgoing)) {
    report("This message is too large for the browser to keep. Leave the page open until it is sent.");
  }
  outbox.value = [...outbox.value, outgoing];
}

export function settle(promptId: string | undefined): void {
  if (!outbox.peek().some((outgoing) => outgoing.promptId === promptId)) return;
  storage.remove(`outbox:${promptId}`);
  outbox.value = outbox.peek().filter((outgoing) => outgoing.promptId !== promptId);
}

/** Sends, in order, what is not on its way already. */
export function flush(): void {
  for (const outgoing of outbox.peek()) if (!outgoing.refusal && !inFlight.has(outgoing.promptId)) void send(outgoing);
}

export function resend(promptId: string): void {
  mark(promptId, undefined);
  flush();
}

function mark(promptId: string, refusal: string | undefined): void {
  outbox.value = outbox
    .peek()
    .map((outgoing) => (outgoing.promptId === promptId ? { ...outgoing, refusal } : outgoing));
}

async function send({ sessionId, prompt, promptId }: Outgoing): Promise<void> {
  inFlight.add(promptId);
  try {
    await call("session/prompt", { sessionId, prompt, _meta: { bridge: { promptId, echo: true } } });
    settle(promptId);
  } catch (error) {
    if (!(error instanceof Refusal)) return;
    // A turn that failed has its prompt and the reason in the log.
    if (error.turn || error.code === Code.notFound) settle(promptId);
    else mark(promptId, explain(error));
  } finally {
    inFlight.delete(promptId);
  }
}
