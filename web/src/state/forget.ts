import type { Store } from "../browser/storage.ts";
import { Notes } from "../review/notes.ts";
import type { Computer } from "./computer.ts";
import { Draft } from "./draft.ts";

/** Clears what the browser keeps for a session or a terminal that is gone. */
export function forget(store: Store, id: string): void {
  new Draft(store, id).clear();
  new Notes(store, id).clear();
}

/** Ends a terminal, and clears what the browser keeps for it. */
export async function closeTerminal({ connection, store }: Computer, terminalId: string): Promise<void> {
  await connection.callSoon("_bridge/terminal/close", { terminalId });
  forget(store, terminalId);
}
