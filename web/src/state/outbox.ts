import { signal } from "@preact/signals";
import { newId } from "../browser/id.ts";
import type { Store } from "../browser/storage.ts";
import type { ContentBlock } from "../net/api.gen.ts";
import type { Connection } from "../net/connection.ts";
import { RequestError } from "../net/peer.ts";
import { Code } from "../net/protocol.ts";
import { keepForNextSession } from "./draft.ts";
import { explain, report } from "./toast.ts";

export interface Outgoing {
  promptId: string;
  sessionId: string;
  prompt: ContentBlock[];
  at: number;
  /** Why Bridge did not take it. It then waits for the user. */
  error?: string;
}

/**
 * Prompts that the log does not show yet. Each is stored before it is sent, and sent again on
 * every new socket; its promptId makes that safe.
 */
export class Outbox {
  readonly prompts = signal<Outgoing[]>([]);
  readonly #connection: Connection;
  readonly #store: Store;
  readonly #inFlight = new Set<string>();
  /** The ids of those for which the browser had no room. */
  readonly #unstored = new Set<string>();

  constructor(connection: Connection, store: Store) {
    this.#connection = connection;
    this.#store = store;
    this.read();
  }

  /** Takes on what other tabs have left unsent, since they may be closed by now, and drops what they have taken back. */
  read(): void {
    const unstored = this.prompts.peek().filter(({ promptId }) => this.#unstored.has(promptId));
    this.prompts.value = [...this.#store.all<Outgoing>("outbox:"), ...unstored].sort((a, b) => a.at - b.at);
  }

  add(sessionId: string, prompt: ContentBlock[]): void {
    const outgoing = { promptId: newId(), sessionId, prompt, at: Date.now() };
    if (!this.#store.set(`outbox:${outgoing.promptId}`, outgoing)) {
      this.#unstored.add(outgoing.promptId);
      report("This message is too large for the browser to keep. Leave the page open until it is sent.");
    }
    this.prompts.value = [...this.prompts.value, outgoing];
  }

  remove(promptId: string | undefined): void {
    if (!this.#has(promptId)) return;
    this.#store.remove(`outbox:${promptId}`);
    this.prompts.value = this.prompts.peek().filter((outgoing) => outgoing.promptId !== promptId);
  }

  /** Sends, in order, what is not on its way already. */
  flush(): void {
    for (const outgoing of this.prompts.peek()) {
      if (!outgoing.error && !this.#inFlight.has(outgoing.promptId)) void this.#send(outgoing);
    }
  }

  retry(promptId: string): void {
    this.#setError(promptId, undefined);
    this.flush();
  }

  #has(promptId: string | undefined): boolean {
    return this.prompts.peek().some((outgoing) => outgoing.promptId === promptId);
  }

  #setError(promptId: string, error: string | undefined): void {
    this.prompts.value = this.prompts.peek().map((outgoing) => {
      if (outgoing.promptId !== promptId) return outgoing;
      const marked = { ...outgoing, error };
      // Or a reload or another tab would send it unasked.
      if (!this.#unstored.has(promptId)) this.#store.set(`outbox:${promptId}`, marked);
      return marked;
    });
  }

  async #send({ sessionId, prompt, promptId }: Outgoing): Promise<void> {
    this.#inFlight.add(promptId);
    try {
      await this.#connection.call("session/prompt", { sessionId, prompt, _meta: { bridge: { promptId, echo: true } } });
      this.remove(promptId);
    } catch (error) {
      if (!(error instanceof RequestError)) return;
      if (error.code === Code.notFound && this.#has(promptId)) {
        keepForNextSession(this.#store, prompt);
        report("A message was not sent, since its session has been deleted. Start a session to get it back.");
      }
      // A turn that failed has its prompt and the reason in the log.
      if (error.turn || error.code === Code.notFound) this.remove(promptId);
      else this.#setError(promptId, explain(error));
    } finally {
      this.#inFlight.delete(promptId);
    }
  }
}
