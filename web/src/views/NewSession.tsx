import { ChevronRight, Columns2, SquareTerminal } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { SetupResult, WorktreeOptions } from "../net/api.gen.ts";
import type { Computer } from "../state/computer.ts";
import { computers } from "../state/computers.ts";
import { passToSession } from "../state/draft.ts";
import { go, href, unlessLeft } from "../state/route.ts";
import { type Choice, createSession, usableModes } from "../state/start.ts";
import { explain, report } from "../state/toast.ts";
import { ComputerField } from "./ComputerField.tsx";
import { Sentence } from "./controls.tsx";
import { Header } from "./Header.tsx";
import { AgentCards, BaseField, FolderField, useBases } from "./StartFields.tsx";
import { Switch } from "./Switch.tsx";
import { useComputer } from "./useComputer.ts";
import { useSetup } from "./useSetup.ts";

async function startSession(
  { id, connection, store }: Computer,
  choice: Choice,
  worktree?: WorktreeOptions,
): Promise<void> {
  const open = unlessLeft(go);
  const session = await createSession(connection, choice.cwd, worktree);
  await connection.callUntilAnswered("session/set_mode", { sessionId: session, modeId: choice.mode });
  store.set("choice", choice);
  passToSession(store, session);
  open({ computer: id, session });
}

async function startTerminal(computer: Computer, { cwd }: Choice): Promise<void> {
  const open = unlessLeft(go);
  const { createTerminal } = await import("../terminal/create.ts");
  open({ computer: computer.id, terminal: await createTerminal(computer, cwd) });
}

function Form({ setup, suggested }: { setup: SetupResult; suggested: Choice }): VNode {
  const computer = useComputer();
  const [choice, setChoice] = useState(suggested);
  const bases = useBases(choice.cwd);
  const [branch, setBranch] = useState("");
  const worktree = choice.isolated && !bases.unavailable ? { base: bases.base, branch: branch.trim() } : undefined;
  const [busy, setBusy] = useState(false);
  const start = (work: Promise<void>) => {
    setBusy(true);
    work.catch(report).finally(() => setBusy(false));
  };
  const missing = setup.agents.filter(({ available }) => !available);
  return (
    <>
      <FolderField cwd={choice.cwd} workspaces={setup.workspaces} onPick={(cwd) => setChoice({ ...choice, cwd })} />
      <div class="worktree-choice">
        <Switch
          label="New worktree"
          checked={worktree !== undefined}
          disabled={Boolean(bases.unavailable)}
          onChange={(isolated) => setChoice({ ...choice, isolated })}
        >
          {bases.unavailable ? (
            <Sentence text={bases.unavailable} />
          ) : (
            "Its own branch and files, apart from your checkout."
          )}
        </Switch>
        {worktree && (
          <div class="pair">
            <BaseField bases={bases} />
            <label class="field">
              Branch
              <input
                placeholder="Named after the task"
                autocapitalize="none"
                spellcheck={false}
                value={branch}
                onInput={(event) => setBranch(event.currentTarget.value)}
              />
            </label>
          </div>
        )}
      </div>
      <AgentCards setup={setup} chosen={[choice.mode]} onToggle={(mode) => setChoice({ ...choice, mode })} />
      {usableModes(setup).length > 1 && (
        <a class="text-link" href={href({ compare: "" })} onClick={() => computer.store.set("choice", choice)}>
          <Columns2 />
          Compare agents on one task
        </a>
      )}
      {missing.length > 0 && (
        <div class="field">
          Not set up
          <ul class="missing" aria-label="Not set up">
            {missing.map(({ name, detail }) => (
              <li key={name}>
                <details>
                  <summary>
                    <b>{name}</b>
                    How to get it
                    <ChevronRight class="chevron" />
                  </summary>
                  <Sentence text={explain(detail)} />
                </details>
              </li>
            ))}
          </ul>
        </div>
      )}
      <div class="buttons">
        <button type="button" class="button" disabled={busy} onClick={() => start(startTerminal(computer, choice))}>
          <SquareTerminal />
          Open a terminal
        </button>
        <button
          type="button"
          class="button primary"
          disabled={busy}
          onClick={() => start(startSession(computer, choice, worktree))}
        >
          {busy && worktree ? "Making the worktree…" : "Start session"}
        </button>
      </div>
    </>
  );
}

export function NewSession(): VNode {
  const { start, error } = useSetup();
  const { outOfReach } = useComputer().connection;
  const waiting = computers.several && outOfReach.value ? "Waiting for this computer…" : "Looking for agents…";
  const hint = <p class="hint">{error ?? waiting}</p>;
  return (
    <main>
      <Header title="New session" />
      <div class="page">
        {start || computers.several ? (
          <div class={computers.several ? "setup steady" : "setup"}>
            <h2>Start something new</h2>
            <ComputerField />
            {start ? <Form {...start} /> : hint}
          </div>
        ) : (
          hint
        )}
      </div>
    </main>
  );
}
