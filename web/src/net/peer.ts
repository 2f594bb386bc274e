import type { Additions, GitRefusal, TransferParams, Turn } from "./api.gen.ts";
import { Code, type Method, type Params, type RequestId, type Result } from "./protocol.ts";

/** The slowest link that a large message is waited for on, as in Bridge itself. */
const SLOWEST_BYTES_PER_MS = 4;

/** What an error can say beside its message. */
type Details = Additions & GitRefusal & { unmerged?: { files: number; commits: number } };

interface Failure {
  code: number;
  message: string;
  data?: { bridge?: Details };
}

/** Bridge's answer to a request that it refused or could not finish. */
export class RequestError extends Error {
  readonly code: number;
  /** The turn that failed, if a prompt got that far. */
  readonly turn?: Turn;
  readonly details: Details;

  constructor({ code, message, data }: Failure) {
    super(message);
    this.code = code;
    this.details = data?.bridge ?? {};
    this.turn = this.details.turn;
  }
}

/** The request has no answer, and may or may not have taken effect. */
export class Disconnected extends Error {
  constructor() {
    super("Bridge is not connected.");
  }
}

interface Message {
  id?: RequestId;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: Failure;
}

/** Takes a notification or a request, and reports whether it knows the method. */
type Receiver = (method: string, params: unknown, id?: RequestId) => boolean;

/** JSON-RPC over one socket. Every call settles, at the latest on close. */
export class Peer {
  /** When the last message came. */
  receivedAt = Date.now();
  /** Until when silence means nothing: a browser shows none of a message until all of it has come. */
  busyUntil = 0;
  readonly #socket: WebSocket;
  readonly #calls = new Map<RequestId, { resolve(result: unknown): void; reject(error: Error): void }>();
  #lastId = 0;

  constructor(socket: WebSocket, receive: Receiver) {
    this.#socket = socket;
    socket.onmessage = (event: MessageEvent<string>) => {
      this.receivedAt = Date.now();
      const { id, method, params, result, error }: Message = JSON.parse(event.data);
      this.busyUntil = 0;
      if (method === "_bridge/transfer") {
        this.busyUntil = this.receivedAt + ((params as TransferParams).nextBytes ?? 0) / SLOWEST_BYTES_PER_MS;
      } else if (method !== undefined) {
        if (!receive(method, params, id) && id !== undefined) {
          this.send({ id, error: { code: Code.unknownMethod, message: `Unknown method ${method}` } });
        }
      } else if (id !== undefined) {
        if (error) this.#calls.get(id)?.reject(new RequestError(error));
        else this.#calls.get(id)?.resolve(result);
        this.#calls.delete(id);
      }
    };
  }

  call<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
    if (this.#socket.readyState !== WebSocket.OPEN) return Promise.reject(new Disconnected());
    return new Promise((resolve, reject) => {
      const id = ++this.#lastId;
      this.#calls.set(id, { resolve, reject });
      this.send({ id, method, params });
    });
  }

  send(message: Message): void {
    this.#socket.send(JSON.stringify({ jsonrpc: "2.0", ...message }));
  }

  close(): void {
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    for (const call of this.#calls.values()) call.reject(new Disconnected());
    this.#calls.clear();
  }
}
