import { type Signal, signal } from "@preact/signals";
import { type Stop, whenStored } from "../browser/events.ts";
import type { Store } from "../browser/storage.ts";
import type { DeviceToken, PairRequest } from "./api.gen.ts";
import { answers } from "./health.ts";

const TOKEN_KEY = "token";
const ISSUER_KEY = "issuer";
/** How a Bridge answers when it is asked whether it has another's key. */
const MISDIRECTED = 421;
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
  return fetch(url, { signal: AbortSignal.timeout(REQUEST_MS), ...init, redirect: "error", cache: "no-store" });
}

/** A proxy's login answers 401 too. Its answer to another origin cannot be read, and nor can that header of Bridge's. */
function isRefusal({ status, type, headers }: Response): boolean {
  return status === 401 && (type === "cors" || headers.get("WWW-Authenticate") === "Bearer");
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
  /** Whether another Bridge has the address now, as when a tunnel's port is reused. */
  readonly addressTaken = signal(false);
  readonly #store: Store;
  /** The key of the Bridge that issued the token, if it is to be checked. */
  #issuer: string | undefined;

  constructor(address: URL, store: Store) {
    this.address = address;
    this.#store = store;
    this.#issuer = store.get<string>(ISSUER_KEY);
    this.token = signal(store.get<string>(TOKEN_KEY));
  }

  /** Follows what other tabs do to the token. */
  watch(): Stop {
    return whenStored(() => {
      const token = this.#store.get<string>(TOKEN_KEY);
      if (token && token !== this.token.peek()) this.#issuer = this.#store.get<string>(ISSUER_KEY);
      this.token.value = token;
    });
  }

  /** Trades a code for a token, or throws the reason why not. */
  async pair(code: string, name: string): Promise<void> {
    this.keep((await redeem(this.address, code, name)).token);
  }

  /** The token must come from this address. Given its issuer's key, it goes only to the Bridge that has that. */
  keep(token: string, issuer?: string): void {
    if (issuer) this.#store.set(ISSUER_KEY, issuer);
    else this.#store.remove(ISSUER_KEY);
    this.#store.set(TOKEN_KEY, token);
    this.#issuer = issuer;
    this.revoked.value = false;
    this.addressTaken.value = false;
    this.token.value = token;
  }

  forget(): void {
    this.#store.remove(TOKEN_KEY);
    this.token.value = undefined;
  }

  /** Whether the token must wait for `answers`. */
  get checksIssuer(): boolean {
    return this.#issuer !== undefined;
  }

  /** Whether the token's issuer answers at the address. If its key is not known, anything counts as the issuer. */
  async answers(signal = AbortSignal.timeout(REQUEST_MS)): Promise<boolean> {
    if (!this.#issuer) return answers(this.address, signal);
    const url = new URL(`healthz/${encodeURIComponent(this.#issuer)}`, this.address);
    const response = await request(url, { signal }).catch(() => undefined);
    if (!signal.aborted) this.addressTaken.value = response?.status === MISDIRECTED;
    return Boolean(response?.ok);
  }

  async maySendToken(): Promise<boolean> {
    return !this.checksIssuer || this.answers();
  }

  /** Forgets the token if Bridge refuses it. A socket's failure does not say why it failed. */
  async check(): Promise<void> {
    const checked = this.token.peek();
    if (!(await this.maySendToken())) return;
    const response = await request(new URL("token", this.address), {
      headers: { Authorization: `Bearer ${checked}` },
    }).catch(() => undefined);
    if (!response || !isRefusal(response) || this.token.peek() !== checked) return;
    this.revoked.value = true;
    this.forget();
  }
}
