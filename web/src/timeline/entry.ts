import type { Chunk, LogEntry, Update } from "../net/api.gen.ts";

/** An update, and the stretch of the log that it covers. */
export interface Entry {
  first: number;
  last: number;
  at: number;
  update: Update;
}

export function entryOf({ update, _meta: { bridge } }: LogEntry): Entry {
  return { first: bridge.firstSeq ?? bridge.seq, last: bridge.seq, at: bridge.at, update };
}

export type ChunkUpdate = Extract<Update, Chunk>;

export function isChunk(update: Update): update is ChunkUpdate {
  return ["user_message_chunk", "agent_message_chunk", "agent_thought_chunk"].includes(update.sessionUpdate);
}

/** The text of a chunk, or undefined for any other update. */
export function textOf(update: Update): string | undefined {
  return isChunk(update) && update.content.type === "text" ? (update.content.text ?? "") : undefined;
}

/** The ids of the references to pictures in a message or a tool call's output. */
export function picturesIn({ update }: Entry): string[] {
  const isCall = update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update";
  const blocks = isChunk(update) ? [update.content] : isCall ? update.content?.map(({ content }) => content) : [];
  return blocks?.flatMap((block) => (block?.type === "image" && block._meta?.bridge.reference?.id) || []) ?? [];
}

/** Joined entries stay small enough for a window to drop a long message in parts. */
const MAX_JOINED = 4_000;

/** Returns one entry in place of two, if they are neighbouring text of one message. */
export function join(a: Entry, b: Entry): Entry | undefined {
  if (!isChunk(a.update) || !isChunk(b.update)) return;
  if (a.update.sessionUpdate !== b.update.sessionUpdate || a.update.messageId !== b.update.messageId) return;
  const [head, tail] = [textOf(a.update), textOf(b.update)];
  if (head === undefined || tail === undefined || head.length + tail.length > MAX_JOINED) return;
  return { ...a, last: b.last, update: { ...a.update, content: { type: "text", text: head + tail } } };
}

/** The entries after the last break in their order. */
export function lastRun(entries: Entry[]): Entry[] {
  return entries.slice(entries.findLastIndex(({ first }, index) => first - 1 !== entries[index - 1]?.last));
}

/** Reports whether `stored`, the one update that the log has at `entry.last`, is the one that ended the entry. */
export function endsWith(entry: Entry, stored: Entry | undefined): boolean {
  if (stored?.last !== entry.last) return false;
  if (entry.first === entry.last) return stored.at === entry.at;
  // Merged text has only the time of its start.
  return isChunk(entry.update) && isChunk(stored.update) && stored.update.messageId === entry.update.messageId;
}
