import type { Connection } from "../net/connection.ts";
import type { RosterItem } from "./roster.ts";

type Labelled = Pick<RosterItem, "kind" | "id" | "title" | "tags">;

/**
 * Saves only what a person changed since they were `shown` the labels, so that
 * what another device has changed since, which is in `current`, stays.
 */
export async function saveLabels(
  connection: Connection,
  shown: Labelled,
  current: Labelled,
  typed: Pick<Labelled, "title" | "tags">,
): Promise<void> {
  const added = typed.tags.filter((tag) => !shown.tags.includes(tag));
  const removed = shown.tags.filter((tag) => !typed.tags.includes(tag));
  const merged = new Set([...current.tags.filter((tag) => !removed.includes(tag)), ...added]);
  const tags = added.length + removed.length > 0 ? [...merged] : undefined;
  const title = typed.title === shown.title ? undefined : typed.title;
  if (!tags && title === undefined) return;
  if (shown.kind === "terminal") {
    await connection.callUntilAnswered("_bridge/terminal/tag", { terminalId: shown.id, name: title, tags });
  } else {
    await connection.callUntilAnswered("_bridge/session/label", { sessionId: shown.id, title, tags });
  }
}
