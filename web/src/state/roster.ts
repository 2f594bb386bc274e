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
}

export const UNTITLED = "New session";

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

/** One computer's sessions and terminals. */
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
  /** What changed while the lists were being fetched, and is no older than they are. */
  #changedDuringFetch: RosterItem[] | undefined;

  constructor(connection: Connection) {
    this.#connection = connection;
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
    return stopAll(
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
    await Promise.all([connection.call("_bridge/session/watch", {}), connection.call("_bridge/status/watch", {})]);
    const list = (filter?: Filter) => connection.call("session/list", { _meta: { bridge: { filter } } });
    const [recent, archived, { agents }] = await Promise.all([
      list(),
      list("archived"),
      connection.call("_bridge/status", {}),
    ]);
    const older = recent.nextCursor ? (await list("attention")).sessions : [];
    const sessions = [...recent.sessions, ...archived.sessions, ...older].map(fromSession);
    const terminals = agents.filter(({ kind }) => kind === "terminal").map(fromTerminal);
    const open = await this.#fetchOpen(sessions);
    this.#apply([], [...sessions, ...open, ...terminals, ...(this.#changedDuringFetch ?? [])]);
    this.#changedDuringFetch = undefined;
    this.loaded.value = true;
  }
}
