import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { SetupResult } from "../../net/api.gen.ts";
import { Draft } from "../../state/draft.ts";
import { redirect, unlessLeft } from "../../state/route.ts";
import type { Choice } from "../../state/start.ts";
import { report } from "../../state/toast.ts";
import { Sentence } from "../controls.tsx";
import { AgentCards, BaseField, FolderField, useBases } from "../StartFields.tsx";
import { useComputer } from "../useComputer.ts";
import { startComparison } from "./actions.ts";

/** More would not fit side by side. */
const AGENTS = { least: 2, most: 3 };

export function NewComparison({ setup, suggested }: { setup: SetupResult; suggested: Choice }): VNode {
  const computer = useComputer();
  const [cwd, setCwd] = useState(suggested.cwd);
  const [modes, setModes] = useState([suggested.mode]);
  const draft = useMemo(() => new Draft(computer.store, "comparison"), [computer]);
  const bases = useBases(cwd);
  const [busy, setBusy] = useState(false);
  const task = draft.text.value.trim();
  const enough = modes.length >= AGENTS.least;

  const start = async () => {
    const open = unlessLeft(redirect);
    setBusy(true);
    try {
      const tag = await startComparison(computer, { cwd, base: bases.base, modes, task });
      draft.clear();
      open({ computer: computer.id, compare: tag });
    } catch (error) {
      report(error);
      setBusy(false);
    }
  };
  const toggle = (mode: string) =>
    setModes(modes.includes(mode) ? modes.filter((other) => other !== mode) : [...modes, mode]);
  return (
    <div class="setup">
      <h2>One task, two or three agents</h2>
      <label class="field">
        Task
        <textarea
          rows={3}
          placeholder="Each agent gets this, in a worktree of its own"
          value={draft.text.value}
          onInput={(event) => draft.write(event.currentTarget.value)}
        />
      </label>
      <FolderField cwd={cwd} workspaces={setup.workspaces} onPick={setCwd} />
      {bases.unavailable ? (
        <p class="callout">
          <Sentence text={bases.unavailable} />
        </p>
      ) : (
        <BaseField bases={bases} />
      )}
      <AgentCards setup={setup} chosen={modes} most={AGENTS.most} onToggle={toggle} />
      <div class="buttons">
        <button
          type="button"
          class="button primary"
          disabled={busy || !task || !enough || Boolean(bases.unavailable)}
          onClick={start}
        >
          {enough ? `Start ${modes.length} agents` : "Choose two or three agents"}
        </button>
      </div>
    </div>
  );
}
