import { type Signal, signal } from "@preact/signals";
import { listen, type Stop } from "../browser/events.ts";
import type { Store } from "../browser/storage.ts";
import type { DeviceToken, PairRequest } from "./api.gen.ts";

const TOKEN_KEY = "token";
/** A computer that is asleep may never answer. */
const REQUEST_MS = 15_000;
/** How much of a refusal is shown. It may be a proxy's whole page. */
const MAX_REASON = 200;

/** There was no answer that the browser lets the page read. */
export class Unreachable extends Error {
  constructor() {
    super("Bridge cannot be reached. Is it running?");
  }
}

/** A redirect fails, since it would take a code or a token elsewhere. */
function request(url: URL, init: RequestInit): Promise<Response> {
  return fetch(url, { ...init, redirect: "error", cache: "no-store", signal: AbortSignal.timeout(REQUEST_MS) });
}

/** Trades a code for a token, or throws the reason why not. */
export async function redeem(address: URL, code: string, name: string): Promise<DeviceToken> {
  const response = await request(new URL("pair", address), {
    method: "POST",
    // With this the browser asks first, so an older Bridge does not use up the code on an answer that cannot be read.
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ code: code.trim(), name } satisfies PairRequest),
  }).catch(() => {
    throw new Unreachable();
  });
  if (!response.ok) throw new Error((await response.text()).slice(0, MAX_REASON));
  return response.json();
}

/** This device's token for the Bridge at one address, shared by its tabs. */
export class Credentials {
  readonly address: URL;
  readonly token: Signal<string | undefined>;
  /** Whether the token was refused, as opposed to never issued. */
  readonly revoked = signal(false);
  readonly #store: Store;

  constructor(address: URL, store: Store) {
    this.address = address;
    this.#store = store;
    this.token = signal(store.get<string>(TOKEN_KEY));
  }

  /** Follows what other tabs do to the token. */
  watch(): Stop {
    return listen(window, "storage", () => {
      this.token.value = this.#store.get<string>(TOKEN_KEY);
    });
  }

  /** Trades a code for a token, or throws the reason why not. */
  async pair(code: string, name: string): Promise<void> {
    this.keep((await redeem(this.address, code, name)).token);
  }

  /** The token must come from this address. */
  keep(token: string): void {
    this.#store.set(TOKEN_KEY, token);
    this.revoked.value = false;
    this.token.value = token;
  }

  forget(): void {
    this.#store.remove(TOKEN_KEY);
    this.token.value = undefined;
  }

  /** Forgets the token if Bridge refuses it. A socket's failure does not say why it failed. */
  async check(): Promise<void> {
    const checked = this.token.peek();
    const response = await request(new URL("token", this.address), {
      headers: { Authorization: `Bearer ${checked}` },
    }).catch(() => undefined);
    if (response?.status !== 401 || this.token.peek() !== checked) return;
    this.revoked.value = true;
    this.forget();
  }
}
