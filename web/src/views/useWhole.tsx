import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ToolCall } from "../net/api.gen.ts";
import { report } from "../state/toast.ts";

interface Abridgement {
  /** Changes whenever another part of the call is cut. Empty if none is. */
  key: string;
  action: string;
  fetch(): Promise<Partial<ToolCall>>;
}

/** Returns a call with as much of it as was fetched, and while some is missing, a note with a button for the rest. */
export function useWhole(call: ToolCall, { key, action, fetch }: Abridgement): [ToolCall, VNode | null] {
  const [whole, setWhole] = useState<{ key: string; fields?: Partial<ToolCall> } | undefined>(undefined);
  const asked = whole?.key === key ? whole : undefined;
  const load = async () => {
    setWhole({ key });
    try {
      setWhole({ key, fields: await fetch() });
    } catch (error) {
      setWhole(undefined);
      report(error);
    }
  };
  const note = (
    <p class="callout">
      This is shortened.
      <button type="button" class="button" disabled={Boolean(asked)} onClick={load}>
        {action}
      </button>
    </p>
  );
  return [{ ...call, ...asked?.fields }, key && !asked?.fields ? note : null];
}
