import { call, on } from "../net/connection.ts";
import { Disconnected } from "../net/peer.ts";
import type { Imported } from "../net/protocol.ts";
import { explain } from "./toast.ts";

export type Outcome = Pick<Imported, "sessionId" | "skipped" | "error">;

/** Imports one thread, and reports the share of it that has been read. A failure is in the outcome. */
export async function importThread(threadId: string, onProgress: (share: number) => void): Promise<Outcome> {
  const stop = on("_bridge/import/progress", (progress) => {
    if (progress.threadId === threadId) onProgress(progress.read / progress.total);
  });
  try {
    const { threads } = await call<{ threads: [Imported] }>("_bridge/import/run", { threadIds: [threadId] });
    return threads[0];
  } catch (error) {
    const lost = "The connection was lost. Import it again, and Bridge goes on from where it stopped.";
    return { skipped: 0, error: error instanceof Disconnected ? lost : explain(error) };
  } finally {
    stop();
  }
}
