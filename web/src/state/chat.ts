import { batch, signal } from "@preact/signals";
import { type Stop, stopAll } from "../browser/events.ts";
import type { ContentBlock, LogEntry, OpenedSession, SessionRef, ToolCall } from "../net/api.gen.ts";
import type { Connection } from "../net/connection.ts";
import { Disconnected, RequestError } from "../net/peer.ts";
import { additionsOf, Code } from "../net/protocol.ts";
import { type Entry, endsWith, entryOf, lastRun, picturesIn } from "../timeline/entry.ts";
import { ItemBuilder, LARGE_FIELDS, type Tool } from "../timeline/items.ts";
import { toSave } from "../timeline/saved.ts";
import { applySnapshot, applyUpdate, emptyState } from "../timeline/state.ts";
import { LogWindow, PAGE, SCREEN } from "../timeline/window.ts";
import { Approvals } from "./approvals.ts";
import type { Cache } from "./cache.ts";
import type { Computer } from "./computer.ts";
import { type Draft, openDraft } from "./draft.ts";
import type { Outbox } from "./outbox.ts";
import type { Previews } from "./previews.ts";
import type { Roster } from "./roster.ts";
import { explain, report } from "./toast.ts";

/** Updates are shown in batches this far apart, which leaves most frames to the keyboard. */
const BATCH_MS = 40;
/** After a longer absence the page skips to the end, and fetches the rest if the reader scrolls. */
const MAX_CATCH_UP = 2_000;

/** The open session. It shows what was last known of it, and follows the log from `open` until it is stopped. */
export class Chat {
  readonly id: string;
  readonly draft: Draft;
  readonly log = new LogWindow((beforeSeq, limit) => this.#history(beforeSeq, limit));
  readonly state = signal(emptyState);
  readonly approvals = new Approvals();
  /** Whether it has ever been loaded. */
  readonly loaded = signal(false);
  /** Whether what it shows is current, or was until a moment ago. */
  readonly live = signal(false);
  /** When what it shows was last current, while it is not live. */
  readonly knownAt = signal<number | undefined>(undefined);
  /** Why it cannot be loaded. */
  readonly failure = signal("");

  readonly #connection: Connection;
  readonly #outbox: Outbox;
  readonly #cache: Cache;
  readonly #previews: Previews;
  readonly #roster: Roster;
  readonly #ref: SessionRef;
  #inbox: Entry[] = [];
  #timer: number | undefined;
  /** Counts the loads. Only the latest one's answers matter. */
  #loads = 0;
  #firstPage = PAGE;
  /** Whether it has caught up on the present socket. */
  #current = false;
  #closed = false;

  constructor({ connection, outbox, store, cache, previews, roster }: Computer, id: string) {
    this.id = id;
    this.draft = openDraft(store, id);
    this.#connection = connection;
    this.#outbox = outbox;
    this.#cache = cache;
    this.#previews = previews;
    this.#roster = roster;
    this.#ref = { sessionId: id };
  }

  /** `firstPage` is how many updates to fetch if nothing is known of the session. */
  open(firstPage = PAGE): Stop {
    this.#firstPage = firstPage;
    const connection = this.#connection;
    const restored = this.#restore();
    const stop = stopAll(
      connection.on("session/update", (entry) => this.#receive(entry)),
      connection.onRequest("session/request_permission", (request) => {
        if (request.params.sessionId !== this.id || !this.#current) return; // it is asked again after the load
        this.#drain();
        this.approvals.ask(request);
      }),
      connection.on("$/cancel_request", ({ requestId }) => this.approvals.withdraw(requestId)),
      connection.whenOnline(
        () => restored.then(() => this.#load()),
        () => {
          if (this.#current) {
            this.#drain();
            this.#save();
            this.knownAt.value = Date.now();
          }
          this.#current = false;
          this.approvals.disconnect();
        },
      ),
      connection.outOfReach.subscribe((outOfReach) => {
        if (!outOfReach) return;
        this.live.value = false;
        this.approvals.clear();
      }),
    );
    return () => {
      this.#closed = true;
      stop();
      connection.call("session/close", this.#ref).catch(() => {}); // without a socket, nothing is attached
    };
  }

  send(prompt: ContentBlock[]): void {
    this.#outbox.add(this.id, prompt);
    if (this.#current) this.#outbox.flush();
    this.log.seek().catch(() => {}); // the prompt is shown wherever the window is
  }

  /** A steer has no promptId, so it is never repeated: on any failure it returns to the draft. */
  steer(prompt: ContentBlock[]): void {
    this.#connection
      .callSoon("_bridge/session/steer", { ...this.#ref, prompt, _meta: { bridge: { echo: true } } })
      .catch((error) => {
        this.draft.restore(prompt);
        report(error instanceof Disconnected ? "The connection was lost. Check whether the agent got this." : error);
      });
  }

  cancel(): void {
    this.#connection.callUntilAnswered("session/cancel", this.#ref).catch(report);
  }

  setOption(configId: string, value: string): void {
    this.#connection.callUntilAnswered("session/set_config_option", { ...this.#ref, configId, value }).catch(report);
  }

  editQueue(action: "release" | "drop", turnId: string): void {
    this.#connection.callSoon(`_bridge/queue/${action}`, { ...this.#ref, turnIds: [turnId] }).catch(report);
  }

  /** Moves a waiting turn to just before another, or to the end. */
  moveQueued(turnId: string, before?: string): void {
    this.#connection.callSoon("_bridge/queue/move", { ...this.#ref, turnId, before }).catch(report);
  }

  async rewriteQueued(turnId: string, text: string): Promise<void> {
    await this.#connection.callSoon("_bridge/queue/edit", { ...this.#ref, turnId, text });
  }

  /** Reads a call's updates from the log, back to the one that announced it. */
  async findCall(toolCallId: string): Promise<Tool> {
    const entries: Entry[] = [];
    for (let before = this.log.head + 1; entries[0]?.update.sessionUpdate !== "tool_call"; ) {
      const page = await this.#history(before, PAGE);
      if (!page[0]) throw new Error("This call is no longer in the session's history.");
      entries.unshift(...page.filter(({ update }) => "toolCallId" in update && update.toolCallId === toolCallId));
      before = page[0].first;
    }
    return new ItemBuilder(entries).items.at(-1) as Tool;
  }

  /** Returns the whole of each field of a call that was abridged. */
  async fetchCutFields({ cut }: Tool): Promise<Partial<ToolCall>> {
    const whole: Record<string, unknown> = {};
    for (const seq of new Set(Object.values(cut))) {
      const { update } = await this.#connection.callUntilAnswered("_bridge/history/whole", { ...this.#ref, seq });
      for (const field of LARGE_FIELDS) if (cut[field] === seq) whole[field] = (update as ToolCall)[field];
    }
    return whole;
  }

  async #history(beforeSeq: number, limit: number): Promise<Entry[]> {
    const { updates } = await this.#connection.callUntilAnswered("_bridge/history", { ...this.#ref, beforeSeq, limit });
    return updates.map(entryOf);
  }

  async #restore(): Promise<void> {
    const saved = await this.#cache.session(this.id);
    if (!saved) return;
    const { at, deviceId, entries, state } = saved;
    this.#connection.deviceId ??= deviceId;
    const pictures = entries.slice(-SCREEN).flatMap(picturesIn);
    await Promise.all(pictures.map((id) => this.#previews.restore(id))); // so that the first frame is whole
    batch(() => {
      this.knownAt.value = at;
      this.state.value = { ...emptyState, ...state };
      this.log.restore(entries);
    });
  }

  async #load(): Promise<void> {
    if (this.#closed) return;
    this.#inbox = lastRun(this.#inbox); // of a replay that was cut off
    this.#drain();
    const load = ++this.#loads;
    const isLatest = () => load === this.#loads && !this.#closed;
    const afterSeq = this.log.head;
    this.#logHasChanged().then((changed) => changed && isLatest() && this.#startOver());
    try {
      const missed = this.loaded.peek() ? MAX_CATCH_UP : PAGE; // nobody has a place to keep in what was only just restored
      const bridge = { afterSeq, tail: afterSeq ? missed : this.#firstPage };
      const loading = this.#connection.call("session/load", {
        ...this.#ref,
        cwd: "",
        mcpServers: [],
        _meta: { bridge },
      });
      // They follow the text with no round trip of their own. Without them, the previews still come.
      this.#connection.call("_bridge/history/thumbnails", { ...this.#ref, afterSeq, tail: SCREEN }).catch(() => {});
      const opened = await loading;
      if (isLatest()) batch(() => this.#caughtUp(opened));
    } catch (error) {
      if (!(error instanceof RequestError) || !isLatest()) return;
      if (error.code === Code.invalidParams && afterSeq > 0) return this.#startOver(); // the log is shorter now
      if (error.code === Code.notFound) this.#cache.removeSession(this.id);
      this.live.value = false;
      this.approvals.clear();
      this.failure.value = error.code === Code.notFound ? "This session no longer exists." : explain(error);
    } finally {
      if (load === this.#loads) this.#outbox.flush();
    }
  }

  /** A log that lost its end, to a power cut or a restored backup, may since have grown past the cursor again. */
  async #logHasChanged(): Promise<boolean> {
    const { newest } = this.log;
    if (!newest) return false;
    return this.#connection.call("_bridge/history", { ...this.#ref, beforeSeq: newest.last + 1, limit: 1 }).then(
      ({ updates }) => !endsWith(newest, updates.map(entryOf)[0]),
      () => false, // the load fails too
    );
  }

  #startOver(): void {
    this.#cache.removeSession(this.id);
    this.#inbox = [];
    this.#current = false;
    this.state.value = emptyState;
    this.log.clear();
    void this.#load();
  }

  #caughtUp(opened: OpenedSession): void {
    const { seq, turn, queue = [], openCalls = [] } = opened._meta.bridge;
    // Until the replay began, an earlier subscription may have sent updates too.
    this.#inbox = lastRun(this.#inbox.filter(({ last }) => last <= seq));
    this.#drain();
    this.log.setOpenCalls(openCalls);
    this.approvals.caughtUp(openCalls);
    this.state.value = applySnapshot(this.state.value, opened);
    for (const taken of [turn, ...queue]) this.#outbox.remove(taken?.promptId);
    this.failure.value = "";
    this.loaded.value = this.live.value = this.#current = true;
    this.#save();
  }

  #receive(entry: LogEntry): void {
    if (entry.sessionId !== this.id || this.#loads === 0) return;
    this.#inbox.push(entryOf(entry));
    // A replay is shown in one step, when it has ended.
    if (this.#current) this.#timer ??= window.setTimeout(() => this.#drain(), BATCH_MS);
  }

  #drain(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const entries = this.#inbox.splice(0);
    if (entries.length === 0) return;
    batch(() => {
      for (const { update } of entries) {
        this.state.value = applyUpdate(this.state.peek(), update);
        const { turn, approval } = additionsOf(update);
        this.#outbox.remove(turn?.promptId);
        if (approval && approval.state !== "open") this.approvals.settle(approval.id);
      }
      this.log.receive(entries);
    });
    if (this.#current) this.#save();
  }

  #save(): void {
    const at = Date.now();
    this.#cache.saveSession(this.id, () => {
      const { entries, hasNewer } = this.log.view.peek();
      const deleted = this.#roster.loaded.peek() && !this.#roster.get(this.id);
      if (hasNewer || deleted) return;
      return toSave({ at, deviceId: this.#connection.deviceId, entries, state: this.state.peek() });
    });
  }
}
