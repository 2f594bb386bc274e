// Tells Bridge when a person has seen how a turn ended, so that no device marks it as news any more.
import { effect, signal } from "@preact/signals";
import { listen, type Stop, stopAll } from "../browser/events.ts";
import type { Connection } from "../net/connection.ts";
import { INPUT_EVENTS } from "./presence.ts";
import type { Roster, RosterItem } from "./roster.ts";
import { routeAt } from "./route.ts";
import { reportUnlessOffline } from "./toast.ts";

/** A page that nobody has touched for this long may be on a desk that the person has left. */
const AWAY_MS = 60_000;

const someoneIsHere = signal(false);

/** Whether a person is looking at the session, alone or in a comparison, on the computer at this address. */
export function isLookedAt({ id, tags }: RosterItem, address: URL): boolean {
  const { session, compare = "" } = routeAt(address);
  return (session === id || tags.includes(compare)) && someoneIsHere.value;
}

export function markSeen(connection: Connection, sessions: RosterItem[]): void {
  for (const { id } of sessions)
    connection.call("_bridge/session/label", { sessionId: id, seen: true }).catch(reportUnlessOffline);
}

function watchPerson(): Stop {
  let timer: number | undefined;
  const noteUse = () => {
    someoneIsHere.value = !document.hidden;
    clearTimeout(timer);
    timer = window.setTimeout(() => {
      someoneIsHere.value = false;
    }, AWAY_MS);
  };
  noteUse();
  return stopAll(
    () => clearTimeout(timer),
    listen(document, "visibilitychange", noteUse),
    ...[...INPUT_EVENTS, "hashchange"].map((type) => listen(window, type, noteUse, { capture: true, passive: true })),
  );
}

export function reportSeen(connection: Connection, roster: Roster): Stop {
  /** The roster replaces an item when it changes or is fetched again, so each is reported once. */
  const reported = new WeakSet<RosterItem>();
  const { address } = connection.credentials;
  return stopAll(
    watchPerson(),
    effect(() => {
      const { session, compare } = routeAt(address);
      if (!connection.online || !(session || compare)) return;
      const seen = roster.all.value.filter(
        (item) => item.unseen && !item.stale && isLookedAt(item, address) && !reported.has(item),
      );
      for (const item of seen) reported.add(item);
      markSeen(connection, seen);
    }),
  );
}
