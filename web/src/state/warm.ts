import { effect } from "@preact/signals";
import type { Stop } from "../browser/events.ts";
import type { Connection } from "../net/connection.ts";
import type { Chat } from "./chat.ts";

/** While typing goes on, the request is repeated this often, since an unused agent goes. */
const REPEAT_MS = 10_000;
/** For this long after a key, a change of settings or the end of a turn asks for an agent too. */
const WRITING_MS = 60_000;

/** Has a session's agent started while a person writes its prompt. A draft that was only restored starts nothing. */
export class Warmer {
  readonly #connection: Connection;
  readonly #chat: Chat;
  #typedAt = Number.NEGATIVE_INFINITY;
  #asked: { at: number; settings: string } | undefined;

  constructor(connection: Connection, chat: Chat) {
    this.#connection = connection;
    this.#chat = chat;
  }

  follow(): Stop {
    return effect(() => this.#ask());
  }

  typed(): void {
    this.#typedAt = Date.now();
    this.#ask();
  }

  #ask(): void {
    const { id, state, live, draft } = this.#chat;
    const { turn, options } = state.value;
    if (turn || !live.value) {
      this.#asked = undefined;
      return;
    }
    const at = Date.now();
    if (at - this.#typedAt > WRITING_MS || !/\S/.test(draft.text.peek())) return;
    const settings = JSON.stringify(options.map(({ currentValue }) => currentValue));
    if (this.#asked?.settings === settings && at - this.#asked.at < REPEAT_MS) return;
    this.#asked = { at, settings };
    this.#connection.call("_bridge/session/warm", { sessionId: id }).catch(() => {}); // the prompt reports what is wrong
  }
}
