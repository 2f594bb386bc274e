// What is kept of a session between visits.
import type { Entry } from "./entry.ts";
import type { SessionState } from "./state.ts";

/** Of JSON: many screens of text. */
const MAX_CHARS = 250_000;
/** About as many as a window holds. */
const MAX_ENTRIES = 400;

export interface SavedSession {
  /** When it was current. */
  at: number;
  /** The id by which the entries name this device. */
  deviceId?: string;
  /** An unbroken stretch that ends at the cursor. */
  entries: Entry[];
  state: SessionState;
}

/** Leaves out all that says what is going on, which will not be known later. */
function atRest(state: SessionState): SessionState {
  const options = state.options.map((option) => {
    const { _meta } = option;
    return _meta?.bridge?.inForce ? { ...option, _meta: { bridge: { ..._meta.bridge, inForce: undefined } } } : option;
  });
  return { ...state, options, turn: undefined, queue: [], openCalls: [], plan: [], limitStop: undefined };
}

/** Returns the state and as many of the last entries as fit, or nothing if none does. */
export function toSave(session: SavedSession): SavedSession | undefined {
  const state = atRest(session.state);
  const latest = session.entries.slice(-MAX_ENTRIES);
  let room = MAX_CHARS - JSON.stringify(state).length;
  const tooMany = latest.findLastIndex((entry) => {
    room -= JSON.stringify(entry).length;
    return room < 0;
  });
  const entries = latest.slice(tooMany + 1);
  return entries.length > 0 ? { ...session, state, entries } : undefined;
}
