// The sessions and terminals, kept current.
import { computed, signal } from "@preact/signals";
import { call, on, whenOnline } from "../net/connection.ts";
import type { Listed, Pane } from "../net/protocol.ts";
import { reportUnlessOffline } from "./toast.ts";

export interface Place {
  kind: "session" | "terminal";
  id: string;
  title: string;
  cwd: string;
  agent?: string;
  state: string;
  tags: string[];
  at: number;
  resumeCommand?: string;
}

export const UNTITLED = "New session";

const known = signal<ReadonlyMap<string, Place>>(new Map());
/** What changed while the lists were being fetched, and is no older than they are. */
let early: Place[] | undefined;

export const listed = signal(false);

/** The most recently active first. */
export const places = computed(() => [...known.value.values()].sort((a, b) => b.at - a.at));

export const place = (id: string): Place | undefined => known.value.get(id);
export const isWaiting = ({ state }: Place): boolean => state.startsWith("awaiting_");

function ofSession({ sessionId, title, cwd, updatedAt, _meta }: Listed): Place {
  const { state, mode, tags = [], resumeCommand } = _meta.bridge;
  return {
    kind: "session",
    id: sessionId,
    title: title || UNTITLED,
    cwd,
    agent: mode,
    state,
    tags,
    at: Date.parse(updatedAt),
    resumeCommand,
  };
}

function ofTerminal({ pane_id, title, cwd, agent_type, state, tags, since }: Pane): Place {
  return {
    kind: "terminal",
    id: pane_id,
    title,
    cwd,
    agent: agent_type ?? undefined,
    state,
    tags: tags ?? [],
    at: since,
  };
}

function apply(base: Iterable<[string, Place]>, changes: Place[]): void {
  const next = new Map(base);
  for (const change of changes) {
    if (change.state === "deleted" || change.state === "gone") next.delete(change.id);
    else next.set(change.id, change);
  }
  known.value = next;
}

function change(changed: Place): void {
  early?.push(changed);
  apply(known.peek(), [changed]);
}

async function fetchAll(): Promise<void> {
  early = [];
  await Promise.all([call("_bridge/session/watch"), call("_bridge/status/watch")]);
  const [{ sessions }, { agents }] = await Promise.all([
    call<{ sessions: Listed[] }>("session/list"),
    call<{ agents: Pane[] }>("_bridge/status"),
  ]);
  apply(
    [],
    [...sessions.map(ofSession), ...agents.filter(({ kind }) => kind === "terminal").map(ofTerminal), ...early],
  );
  early = undefined;
  listed.value = true;
}

export function watchRoster(): void {
  on("_bridge/session/changed", (session) => change(ofSession(session)));
  on("_bridge/status/changed", (pane) => {
    if (pane.kind === "terminal") change(ofTerminal(pane));
  });
  whenOnline(() => fetchAll().catch(reportUnlessOffline));
}
