// The one socket to Bridge. While there is a token it is open, or about to be tried again.
import { effect, signal, untracked } from "@preact/signals";
import { checkToken, token } from "./pairing.ts";
import { Disconnected, Peer } from "./peer.ts";
import type { Incoming, RequestId } from "./protocol.ts";

/** The pause before another attempt doubles between these, so that a restart is barely seen. */
const RETRY_MS = { first: 250, last: 5_000 };
/** After this much silence the page pings. Browsers do not show the server's own pings. */
const QUIET_MS = 10_000;
/** How long an answer may take. It doubles while none comes, so that a slow link gets a large frame through. */
const PATIENCE_MS = { first: 4_000, last: 64_000 };

const GREETING = {
  protocolVersion: 1,
  clientInfo: { name: "bridge-web", version: "1" },
  clientCapabilities: { _meta: { bridge: { presence: true } } },
};

/** `online` means that Bridge has answered on this socket, and is not overdue. */
export const status = signal<"connecting" | "online" | "reconnecting">("connecting");

type Listener = (params: never, id: RequestId) => void;
const listeners = new Map<string, Set<Listener>>();

let peer: Peer | undefined;
let timer: number | undefined;
let pause = RETRY_MS.first;
let patience = PATIENCE_MS.first;

export function call<T = unknown>(method: string, params: object = {}): Promise<T> {
  return peer && status.peek() === "online" ? peer.call(method, params) : Promise.reject(new Disconnected());
}

export function respond(id: RequestId, result: object): void {
  peer?.send({ id, result });
}

/** Listens until the returned function is called. */
export function on<M extends keyof Incoming>(method: M, listener: (params: Incoming[M], id: RequestId) => void) {
  const set = listeners.get(method) ?? new Set();
  listeners.set(method, set.add(listener));
  return (): void => void set.delete(listener);
}

/** Runs `connected` for the present socket and each later one, until the returned function is called. */
export function whenOnline(connected: () => void, lost?: () => void): () => void {
  return effect(() => {
    if (status.value !== "online") return;
    untracked(connected);
    return lost;
  });
}

function dispatch(method: string, params: unknown, id?: RequestId): boolean {
  for (const listener of listeners.get(method) ?? []) listener(params as never, id ?? "");
  return listeners.has(method);
}

function schedule(step: () => void, ms: number): void {
  clearTimeout(timer);
  timer = window.setTimeout(step, ms);
}

function hangUp(): void {
  clearTimeout(timer);
  peer?.close();
  peer = undefined;
  if (status.peek() === "online") status.value = "reconnecting";
}

function connect(): void {
  hangUp();
  if (!token.peek()) return;
  const url = new URL("acp", location.href).href.replace(/^http/, "ws");
  const socket = new WebSocket(url, ["acp.v1", `bearer.${token.peek()}`]);
  const opening = new Peer(socket, dispatch);
  peer = opening;
  schedule(giveUp, patience);
  socket.onclose = retry;
  socket.onopen = () =>
    opening.call("initialize", GREETING).then(
      () => {
        pause = RETRY_MS.first;
        schedule(listen, QUIET_MS);
        status.value = "online";
      },
      () => peer === opening && retry(),
    );
}

function retry(): void {
  hangUp();
  status.value = "reconnecting";
  void checkToken();
  schedule(connect, pause);
  pause = Math.min(pause * 2, RETRY_MS.last);
}

function giveUp(): void {
  patience = Math.min(patience * 2, PATIENCE_MS.last);
  retry();
}

function listen(): void {
  const quiet = Date.now() - (peer?.heardAt ?? 0);
  if (quiet < QUIET_MS) schedule(listen, QUIET_MS - quiet);
  else probe();
}

function probe(): void {
  const sentAt = Date.now();
  schedule(() => (peer && peer.heardAt >= sentAt ? listen() : giveUp()), patience);
  call("_bridge/ping").then(
    () => {
      patience = PATIENCE_MS.first;
    },
    () => {}, // the timer or the socket's close deals with it
  );
}

/** Checks the socket, or tries a new one, without waiting for a timer. */
export function wake(): void {
  if (document.hidden) return;
  if (status.peek() === "online") probe();
  else connect();
}

export function stayConnected(): void {
  token.subscribe(connect);
  document.addEventListener("visibilitychange", wake);
  addEventListener("online", wake);
  addEventListener("offline", wake); // loopback outlives the network, so ask
}
