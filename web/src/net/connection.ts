import { effect, type ReadonlySignal, signal, untracked } from "@preact/signals";
import { listen, type Stop, stopAll } from "../browser/events.ts";
import type { ClientMethods, Notifications, ServerFeatures } from "./api.gen.ts";
import { Attachments } from "./attachments.ts";
import type { Credentials } from "./credentials.ts";
import { Disconnected, Peer } from "./peer.ts";
import type { Method, Params, RequestId, Result } from "./protocol.ts";
import { greeting, openSocket } from "./socket.ts";

/** The pause before another attempt grows between these, so that a restart is barely seen. */
const RETRY_MS = { first: 100, growth: 1.5, last: 5_000 };
/** A gap shorter than this may be a restart, which changes nothing that the page shows. */
const GRACE_MS = 3_000;
/** After this much silence the page pings. Browsers do not show the server's own pings. */
const IDLE_MS = 10_000;
/** How long an answer may take. It doubles while none comes, for a link that is slow to answer. */
const TIMEOUT_MS = { first: 4_000, last: 64_000 };

const INITIALIZE = greeting({ _meta: { bridge: { presence: true, transfers: true, attachments: "reference" } } });

/** `online` means that Bridge has accepted this socket, and is not overdue. */
export type Status = "connecting" | "online" | "reconnecting";

/** A request from Bridge that awaits its answer. */
export interface IncomingRequest<M extends keyof ClientMethods> {
  id: RequestId;
  params: Params<M>;
  respond(result: Result<M>): void;
}

type Listener = (params: never, id?: RequestId) => void;

/** The socket to one computer. Once started, and while there is a token, it is open or about to be tried again. */
export class Connection {
  readonly credentials: Credentials;
  readonly attachments: Attachments;
  /** The id by which logs name this device, once it has connected. */
  deviceId: string | undefined;
  /** What Bridge last said of itself. An older one says less. */
  features: Partial<ServerFeatures> = {};
  readonly #status = signal<Status>("connecting");
  readonly status: ReadonlySignal<Status> = this.#status;
  readonly #outOfReach = signal(false);
  /** Whether Bridge has been away for longer than a restart takes. */
  readonly outOfReach: ReadonlySignal<boolean> = this.#outOfReach;

  /** The calls that wait for the end of a gap. */
  readonly #waiting: (() => void)[] = [];
  #graceTimer: number | undefined;
  readonly #listeners = new Map<string, Set<Listener>>();
  #peer: Peer | undefined;
  #probe: AbortController | undefined;
  #timer: number | undefined;
  #retryMs = RETRY_MS.first;
  #timeoutMs = TIMEOUT_MS.first;

  constructor(credentials: Credentials) {
    this.credentials = credentials;
    this.attachments = new Attachments(credentials);
  }

  /** A view that reads this renders again when the status changes. */
  get online(): boolean {
    return this.#status.value === "online";
  }

  start(): Stop {
    const check = () => this.checkNow();
    return stopAll(
      this.credentials.watch(),
      this.credentials.token.subscribe(() => this.#connect()),
      listen(document, "visibilitychange", check),
      listen(window, "online", check),
      listen(window, "offline", check), // loopback works without a network, so ask
      () => this.#closeSocket(),
      () => this.#endGap(true),
    );
  }

  /** Pings on the socket, or tries a new one, without waiting for a timer. */
  checkNow(): void {
    if (document.hidden) return;
    if (this.#status.peek() === "online") this.#ping();
    else this.#connect();
  }

  /** Fails with a `RequestError` or with `Disconnected`. */
  call<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
    if (!this.#peer || this.#status.peek() !== "online") return Promise.reject(new Disconnected());
    return this.#peer.call(method, params);
  }

  /** Like `call`, but in a short gap it waits for the next socket. Such calls are sent in order. */
  callSoon<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
    if (this.#graceTimer === undefined) return this.call(method, params);
    return new Promise((resolve) => this.#waiting.push(() => resolve(this.call(method, params))));
  }

  /** Like `callSoon`, for a request that does no harm twice: one that a short gap cuts off is sent again. */
  async callUntilAnswered<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
    for (;;) {
      try {
        return await this.callSoon(method, params);
      } catch (error) {
        if (!(error instanceof Disconnected) || this.#graceTimer === undefined) throw error;
      }
    }
  }

  on<M extends keyof Notifications>(method: M, listener: (params: Params<M>) => void): Stop {
    return this.#addListener(method, listener);
  }

  onRequest<M extends keyof ClientMethods>(method: M, listener: (request: IncomingRequest<M>) => void): Stop {
    return this.#addListener(method, (params: Params<M>, id) => {
      const peer = this.#peer; // the id means nothing on a later socket
      if (id !== undefined) listener({ id, params, respond: (result) => peer?.send({ id, result }) });
    });
  }

  /** Runs `connected` for the present socket and each later one, and `lost` when that socket ends. */
  whenOnline(connected: () => void, lost?: () => void): Stop {
    return effect(() => {
      if (!this.online) return;
      untracked(connected);
      return lost;
    });
  }

  #addListener(method: string, listener: Listener): Stop {
    const set = this.#listeners.get(method) ?? new Set();
    this.#listeners.set(method, set.add(listener));
    return () => void set.delete(listener);
  }

  #dispatch(method: string, params: unknown, id?: RequestId): boolean {
    for (const listener of this.#listeners.get(method) ?? []) listener(params as never, id);
    return this.#listeners.has(method);
  }

  #schedule(step: () => void, ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(step, ms);
  }

  #closeSocket(): void {
    clearTimeout(this.#timer);
    this.#probe?.abort();
    this.#peer?.close();
    this.#peer = undefined;
    if (this.#status.peek() === "online") this.#status.value = "reconnecting";
  }

  #connect(): void {
    this.#closeSocket();
    if (!this.credentials.token.peek()) return;
    if (this.credentials.checksIssuer) void this.#openIfAnswering();
    else this.#open();
  }

  #open(): void {
    const token = this.credentials.token.peek();
    if (!token) return;
    const begun = Date.now();
    const socket = openSocket(this.credentials.address, token);
    const peer = new Peer(socket, (method, params, id) => this.#dispatch(method, params, id));
    this.#peer = peer;
    this.#schedule(() => this.#timedOut(), this.#timeoutMs);
    socket.onclose = () => this.#retry();
    socket.onopen = () => {
      peer.call("initialize", INITIALIZE).then(
        ({ agentCapabilities }) => {
          this.features = agentCapabilities._meta.bridge;
          this.deviceId = this.features.device?.id;
          this.#retryMs = RETRY_MS.first;
          // An outage has lengthened it too, and says nothing of how slow the link is now.
          this.#timeoutMs = Math.min(Math.max(Date.now() - begun, TIMEOUT_MS.first), this.#timeoutMs);
          this.#schedule(() => this.#pingWhenIdle(), IDLE_MS);
          this.#endGap(false);
        },
        () => this.#peer === peer && this.#retry(),
      );
      this.#status.value = "online"; // requests take effect in order, so none has to wait a round trip for that answer
    };
  }

  async #openIfAnswering(): Promise<void> {
    this.#probe = new AbortController();
    const probe = this.#probe.signal;
    this.#schedule(() => this.#timedOut(), this.#timeoutMs);
    const answering = await this.credentials.answers(probe);
    if (probe.aborted) return;
    if (answering) this.#open();
    else this.#retry();
  }

  #retry(): void {
    if (this.#peer) void this.credentials.check(); // only a socket has offered the token
    this.#closeSocket();
    this.#status.value = "reconnecting";
    if (!this.#outOfReach.peek()) this.#graceTimer ??= window.setTimeout(() => this.#endGap(true), GRACE_MS);
    // After many failed sockets, Chromium delays each new one of the page, also those to other computers.
    this.#schedule(() => (this.#outOfReach.peek() ? this.#openIfAnswering() : this.#connect()), this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * RETRY_MS.growth, RETRY_MS.last);
  }

  /** Lets the waiting calls go: to the new socket, or to fail. */
  #endGap(outOfReach: boolean): void {
    clearTimeout(this.#graceTimer);
    this.#graceTimer = undefined;
    this.#outOfReach.value = outOfReach;
    for (const proceed of this.#waiting.splice(0)) proceed();
  }

  #timedOut(): void {
    this.#timeoutMs = Math.min(this.#timeoutMs * 2, TIMEOUT_MS.last);
    this.#retry();
    this.#endGap(true); // the silence has been long enough already
  }

  #pingWhenIdle(): void {
    const idle = Date.now() - (this.#peer?.receivedAt ?? 0);
    if (idle < IDLE_MS) this.#schedule(() => this.#pingWhenIdle(), IDLE_MS - idle);
    else this.#ping();
  }

  /** Gives the socket up if nothing comes on it, unless a large message or a download is using the link. */
  #awaitMessage(since: number): void {
    const waitingSince = Date.now();
    this.#schedule(() => {
      const { receivedAt = 0, busyUntil = 0 } = this.#peer ?? {};
      const downloading = this.attachments.receivedAt > waitingSince && Date.now() - since < TIMEOUT_MS.last;
      if (receivedAt >= since) this.#pingWhenIdle();
      else if (Date.now() < busyUntil || downloading) this.#awaitMessage(since);
      else this.#timedOut();
    }, this.#timeoutMs);
  }

  #ping(): void {
    this.#awaitMessage(Date.now());
    this.call("_bridge/ping", {}).then(
      () => {
        this.#timeoutMs = TIMEOUT_MS.first;
      },
      () => {}, // the timer or the socket's close deals with it
    );
  }
}
