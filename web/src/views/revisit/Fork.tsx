import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { newId } from "../../browser/id.ts";
import type { ContentBlock } from "../../net/api.gen.ts";
import { Draft } from "../../state/draft.ts";
import type { RosterItem } from "../../state/roster.ts";
import { go, unlessLeft } from "../../state/route.ts";
import { report } from "../../state/toast.ts";
import { Sentence, Sheet } from "../controls.tsx";
import { AgentCards, useBases } from "../StartFields.tsx";
import { Switch } from "../Switch.tsx";
import { useCall } from "../useCall.ts";
import { useComputer } from "../useComputer.ts";

interface Props {
  source: Pick<RosterItem, "id" | "cwd" | "worktree">;
  /** The first turn to leave out. Its prompt becomes the fork's draft. */
  before?: { turnId: string; prompt: ContentBlock[] };
  onClose(): void;
}

export function ForkForm({ source, before, onClose }: Props): VNode {
  const computer = useComputer();
  const { connection, roster, store } = computer;
  const { result: setup, error } = useCall("_bridge/setup", {});
  const bases = useBases(source.cwd);
  const unavailable = source.worktree ? undefined : bases.unavailable;
  const [mode, setMode] = useState(roster.get(source.id)?.agent);
  const [wantsWorktree, setWantsWorktree] = useState(true);
  const [busy, setBusy] = useState(false);
  const isolated = wantsWorktree && !unavailable;

  const fork = async () => {
    const open = unlessLeft(go);
    const { sessionId = "" } = await connection.callUntilAnswered("session/fork", {
      sessionId: source.id,
      cwd: "",
      mcpServers: [],
      _meta: { bridge: { creationId: newId(), turnId: before?.turnId, mode, worktree: isolated ? {} : undefined } },
    });
    new Draft(store, sessionId).restore(before?.prompt ?? []);
    open({ computer: computer.id, session: sessionId });
  };
  const confirm = () => {
    setBusy(true);
    fork()
      .then(onClose, report)
      .finally(() => setBusy(false));
  };
  const files = isolated
    ? `Its own branch, with the files as they ${before ? "were then" : "are now"}.`
    : "Both sessions will work on the same files, as they are now.";
  return (
    <>
      <p>
        A new session that knows {before ? "what came before this turn" : "this conversation"}. This one stays as it is.
      </p>
      <Switch label="New worktree" checked={isolated} disabled={Boolean(unavailable)} onChange={setWantsWorktree}>
        <Sentence text={unavailable ?? files} />
      </Switch>
      {setup ? (
        <AgentCards setup={setup} chosen={mode ? [mode] : []} onToggle={setMode} />
      ) : (
        <p class="hint">{error ?? "Looking for agents…"}</p>
      )}
      <div class="buttons">
        <button type="button" class="button" onClick={onClose}>
          Cancel
        </button>
        <button type="button" class="button primary" disabled={busy} onClick={confirm}>
          Fork
        </button>
      </div>
    </>
  );
}

/** Forks a whole session. */
export function ForkSheet(props: Omit<Props, "before">): VNode {
  return (
    <Sheet title="Fork this session" onClose={props.onClose}>
      <div class="panel-body revisit">
        <ForkForm {...props} />
      </div>
    </Sheet>
  );
}
