import { computed, effect, signal, untracked } from "@preact/signals";
import { type Stop, stopAll } from "../browser/events.ts";
import type {
  Attention,
  Filter,
  ListedSession,
  Pane,
  PaneKind,
  StopReason,
  TerminalQuestion,
  Worktree,
} from "../net/api.gen.ts";
import type { Connection } from "../net/connection.ts";
import { RequestError } from "../net/peer.ts";
import { distinctNames, projectPath } from "../text/place.ts";
import type { Cache } from "./cache.ts";
import { routeAt } from "./route.ts";
import { reportUnlessOffline } from "./toast.ts";

/** A session or a terminal. */
export interface RosterItem {
  kind: PaneKind;
  id: string;
  title: string;
  cwd: string;
  /** A session's mode, or the agent in a terminal. */
  agent?: string;
  agentName?: string;
  state: string;
  tags: string[];
  at: number;
  resumeCommand?: string;
  keptBy?: string[];
  worktree?: Worktree;
  attention?: Attention;
  outcome?: StopReason;
  unseen?: boolean;
  held?: number;
  archived?: boolean;
  question?: TerminalQuestion;
  /** Of a terminal whose program has exited. */
  exitCode?: number;
  /** It was started, and nothing was ever done with it. */
  unused?: boolean;
  /** This is what was last known of it, and may no longer be so. */
  stale?: boolean;
}

export const UNTITLED = "New session";

/** The most recent are kept between visits: a full page of the list, and then some. */
const MAX_SAVED = 600;

function fromSession({ sessionId, title, cwd, updatedAt, _meta }: ListedSession): RosterItem {
  const { mode, modeName, tags = [], ...details } = _meta.bridge;
  const { attention, outcome, worktree } = details;
  return {
    ...details,
    kind: "session",
    id: sessionId,
    title: title || UNTITLED,
    cwd,
    agent: mode,
    agentName: modeName ?? mode,
    tags,
    at: Date.parse(updatedAt),
    unused: attention === "quiet" && !title && !outcome && !worktree && tags.length === 0,
  };
}

function fromTerminal({ pane_id, title, cwd, agent_type, state, tags, since, exit_code, question }: Pane): RosterItem {
  return {
    kind: "terminal",
    id: pane_id,
    title,
    cwd,
    agent: agent_type ?? undefined,
    agentName: agent_type ?? undefined,
    state,
    tags: tags ?? [],
    at: since,
    exitCode: exit_code ?? undefined,
    question: question ?? undefined,
  };
}

/** A question that may be gone must not be answered. */
const asStale = ({ question: _, ...item }: RosterItem): RosterItem => ({ ...item, stale: true });

/** One computer's sessions and terminals. Until Bridge has listed them, they are those that were last known. */
export class Roster {
  readonly #byId = signal<ReadonlyMap<string, RosterItem>>(new Map());
  /** The most recently active first. */
  readonly all = computed(() => [...this.#byId.value.values()].sort((a, b) => b.at - a.at));
  /** Those that are not archived. */
  readonly items = computed(() => this.all.value.filter(({ archived }) => !archived));
  /** A name for each folder, by its path, that tells it from the others. */
  readonly folderNames = computed(() => distinctNames(this.all.value.filter(({ unused }) => !unused).map(projectPath)));
  /** Whether the lists have ever been fetched. */
  readonly loaded = signal(false);
  readonly #connection: Connection;
  readonly #cache: Cache;
  /** What changed while the lists were being fetched, and is no older than they are. */
  #changedDuringFetch: RosterItem[] | undefined;

  constructor(connection: Connection, cache: Cache) {
    this.#connection = connection;
    this.#cache = cache;
  }

  get(id: string): RosterItem | undefined {
    return this.#byId.value.get(id);
  }

  /** Waits until a session runs no turn, or is gone. */
  async untilIdle(id: string): Promise<void> {
    let stop: Stop | undefined;
    await new Promise<void>((resolve) => {
      stop = effect(() => {
        if ((this.get(id)?.state ?? "idle") === "idle") resolve();
      });
    });
    stop?.();
  }

  async setArchived(id: string, archived: boolean): Promise<void> {
    await this.#connection.callUntilAnswered("_bridge/session/archive", { sessionId: id, undo: !archived });
  }

  /** Keeps the lists current. */
  watch(): Stop {
    const connection = this.#connection;
    void this.#restore();
    return stopAll(
      connection.credentials.token.subscribe((token) => {
        if (token) return;
        this.#byId.value = new Map();
        this.loaded.value = false;
      }),
      connection.outOfReach.subscribe((outOfReach) => outOfReach && this.#apply([], this.all.peek().map(asStale))),
      connection.on("_bridge/session/changed", (session) => this.#change(fromSession(session))),
      connection.on("_bridge/status/changed", (pane) => {
        if (pane.kind === "terminal") this.#change(fromTerminal(pane));
      }),
      connection.whenOnline(() => this.#fetchAll().catch(reportUnlessOffline)),
      effect(() => {
        if (this.loaded.value && routeAt(connection.credentials.address).session)
          untracked(() => this.#fetchOpen(this.all.value)).then((found) => {
            for (const item of found) if (!this.get(item.id)) this.#change(item);
          }, reportUnlessOffline);
      }),
    );
  }

  async #restore(): Promise<void> {
    const saved = await this.#cache.list();
    if (!saved || this.loaded.peek() || !this.#connection.credentials.token.peek()) return;
    this.#apply([], [...saved, ...this.all.peek()]);
  }

  #save(): void {
    this.#cache.saveList(() => this.all.peek().slice(0, MAX_SAVED).map(asStale));
  }

  #apply(base: Iterable<[string, RosterItem]>, changes: RosterItem[]): void {
    const next = new Map(base);
    for (const change of changes) {
      if (change.state === "deleted" || change.state === "gone") next.delete(change.id);
      else next.set(change.id, change);
    }
    this.#byId.value = next;
  }

  #change(changed: RosterItem): void {
    this.#changedDuringFetch?.push(changed);
    this.#apply(this.#byId.peek(), [changed]);
    if (changed.state === "deleted") this.#cache.removeSession(changed.id);
    if (this.loaded.peek()) this.#save();
  }

  /** Returns the open session if it is not among those known, as when it is too old for the lists. */
  async #fetchOpen(known: RosterItem[]): Promise<RosterItem[]> {
    const sessionId = routeAt(this.#connection.credentials.address).session;
    if (!sessionId || known.some(({ id }) => id === sessionId)) return [];
    try {
      return [fromSession(await this.#connection.call("_bridge/session/info", { sessionId }))];
    } catch (error) {
      if (error instanceof RequestError) return []; // its view says why it cannot be opened
      throw error;
    }
  }

  async #fetchAll(): Promise<void> {
    const connection = this.#connection;
    this.#changedDuringFetch = [];
    const watching = Promise.all([
      connection.call("_bridge/session/watch", {}),
      connection.call("_bridge/status/watch", {}),
    ]);
    if (routeAt(connection.credentials.address).session) await watching; // on a thin link, long lists would hold up the open session
    const list = (filter?: Filter) => connection.call("session/list", { _meta: { bridge: { filter } } });
    const [recent, archived, { agents }] = await Promise.all([
      list(),
      list("archived"),
      connection.call("_bridge/status", {}),
      watching,
    ]);
    const older = recent.nextCursor ? (await list("attention")).sessions : [];
    const sessions = [...recent.sessions, ...archived.sessions, ...older].map(fromSession);
    const terminals = agents.filter(({ kind }) => kind === "terminal").map(fromTerminal);
    const open = await this.#fetchOpen(sessions);
    this.#apply([], [...sessions, ...open, ...terminals, ...(this.#changedDuringFetch ?? [])]);
    this.#changedDuringFetch = undefined;
    this.loaded.value = true;
    this.#save();
    this.#cache.keepSessions((id) => this.#byId.peek().has(id));
  }
}
