import { batch, signal } from "@preact/signals";
import { call, on, respond, whenOnline } from "../net/connection.ts";
import { Disconnected, Refusal } from "../net/peer.ts";
import { type Block, Code, type Logged, type Opened, type PermissionRequest, type RequestId } from "../net/protocol.ts";
import { type Entry, entryOf } from "../timeline/entry.ts";
import { advance, restore, unknown } from "../timeline/standing.ts";
import { LogWindow, PAGE } from "../timeline/window.ts";
import { Draft } from "./draft.ts";
import { flush, post, settle } from "./outbox.ts";
import { explain, report } from "./toast.ts";

/** Updates are shown in batches this far apart, which leaves most frames to the keyboard. */
const BATCH_MS = 40;
/** After a longer absence the page skips to the end, and fetches the rest if the reader scrolls. */
const MAX_CATCH_UP = 2_000;

export interface Approval extends PermissionRequest {
  requestId: RequestId;
}

/** The open session. It follows the log from `open` until the function that that returns is called. */
export class Chat {
  readonly id: string;
  readonly draft: Draft;
  readonly log = new LogWindow((beforeSeq, limit) => this.#history(beforeSeq, limit));
  readonly standing = signal(unknown);
  readonly approvals = signal<Approval[]>([]);
  /** Whether it has ever been loaded. */
  readonly loaded = signal(false);
  /** Whether it has caught up on the present socket. */
  readonly live = signal(false);
  /** Why it cannot be loaded. */
  readonly failure = signal("");

  #inbox: Entry[] = [];
  #timer: number | undefined;
  #listening = false;
  #closed = false;

  constructor(id: string) {
    this.id = id;
    this.draft = new Draft(id);
  }

  open(): () => void {
    const stops = [
      on("session/update", (logged) => this.#hear(logged)),
      on("session/request_permission", (request, requestId) => {
        if (request.sessionId !== this.id || !this.#listening) return;
        this.#drain();
        this.approvals.value = [...this.approvals.value, { ...request, requestId }];
      }),
      on("$/cancel_request", ({ requestId }) => this.#withdraw(requestId)),
      whenOnline(
        () => this.#load(),
        () => {
          this.live.value = false;
          this.approvals.value = []; // the next socket is asked again
        },
      ),
    ];
    return () => {
      this.#closed = true;
      for (const stop of stops) stop();
      this.#drain();
      this.#call("session/close").catch(() => {}); // without a socket, nothing is attached
    };
  }

  send(prompt: Block[]): void {
    post(this.id, prompt);
    if (this.live.value) flush();
    this.log.reach().catch(() => {}); // the prompt is shown wherever the window is
  }

  /** A steer has no promptId, so it is never repeated: on any failure it returns to the draft. */
  steer(prompt: Block[]): void {
    this.#call("_bridge/session/steer", { prompt, _meta: { bridge: { echo: true } } }).catch((error) => {
      this.draft.restore(prompt);
      report(error instanceof Disconnected ? "The connection was lost. Check whether the agent got this." : error);
    });
  }

  cancel(): void {
    this.#call("session/cancel").catch(report);
  }

  setOption(configId: string, value: string): void {
    this.#call("session/set_config_option", { configId, value }).catch(report);
  }

  editQueue(action: "release" | "drop", turnId: string): void {
    this.#call(`_bridge/queue/${action}`, { turnIds: [turnId] }).catch(report);
  }

  answer({ requestId }: Approval, optionId: string): void {
    respond(requestId, { outcome: { outcome: "selected", optionId } });
    this.#withdraw(requestId);
  }

  whole(seq: number): Promise<Logged> {
    return this.#call("_bridge/history/whole", { seq });
  }

  #call<T>(method: string, params: object = {}): Promise<T> {
    return call(method, { sessionId: this.id, ...params });
  }

  async #history(beforeSeq: number, limit: number): Promise<Entry[]> {
    const { updates } = await this.#call<{ updates: Logged[] }>("_bridge/history", { beforeSeq, limit });
    return updates.map(entryOf);
  }

  async #load(): Promise<void> {
    this.#drain();
    const afterSeq = this.log.head;
    try {
      if (!this.#listening) await this.#call("session/close"); // an earlier subscription must fall silent first
      if (this.#closed) return;
      this.#listening = true;
      const bridge = { afterSeq, tail: afterSeq ? MAX_CATCH_UP : PAGE };
      const opened = await this.#call<Opened>("session/load", { cwd: "", mcpServers: [], _meta: { bridge } });
      batch(() => this.#caughtUp(opened));
    } catch (error) {
      if (!(error instanceof Refusal) || this.#closed) return;
      if (error.code === Code.invalidParams && afterSeq > 0) {
        this.log.clear(); // the log is shorter than what was seen, as after a power cut
        return this.#load();
      }
      this.failure.value = error.code === Code.notFound ? "This session no longer exists." : explain(error);
    } finally {
      flush();
    }
  }

  #caughtUp(opened: Opened): void {
    const { turn, queue = [], openCalls = [] } = opened._meta.bridge;
    this.#drain();
    this.log.describe(openCalls);
    this.standing.value = restore(this.standing.value, opened);
    for (const taken of [turn, ...queue]) settle(taken?.promptId);
    this.failure.value = "";
    this.loaded.value = this.live.value = true;
  }

  #hear(logged: Logged): void {
    if (logged.sessionId !== this.id || !this.#listening) return;
    this.#inbox.push(entryOf(logged));
    this.#timer ??= window.setTimeout(() => this.#drain(), BATCH_MS);
  }

  #drain(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const entries = this.#inbox.splice(0);
    if (entries.length === 0) return;
    batch(() => {
      for (const { update } of entries) {
        this.standing.value = advance(this.standing.peek(), update);
        settle(update._meta?.bridge?.turn?.promptId);
      }
      this.log.receive(entries);
    });
  }

  #withdraw(requestId: RequestId): void {
    this.approvals.value = this.approvals.value.filter((approval) => approval.requestId !== requestId);
  }
}
