// Agents that were given one task, side by side.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { compared } from "../../state/comparison.ts";
import { computers } from "../../state/computers.ts";
import type { RosterItem } from "../../state/roster.ts";
import { href, redirect, unlessLeft } from "../../state/route.ts";
import { report } from "../../state/toast.ts";
import { count } from "../../text/format.ts";
import { projectName } from "../../text/place.ts";
import { Sheet } from "../controls.tsx";
import { Header } from "../Header.tsx";
import { useComputer } from "../useComputer.ts";
import { useSetup } from "../useSetup.ts";
import { keepOne } from "./actions.ts";
import { Candidate } from "./Candidate.tsx";
import { NewComparison } from "./NewComparison.tsx";
import "../../styles/compare.css";

interface KeepProps {
  tag: string;
  kept: RosterItem;
  nameOf(session: RosterItem): string;
  onClose(): void;
}

function Keep({ tag, kept, nameOf, onClose }: KeepProps): VNode {
  const computer = useComputer();
  const others = compared(computer.roster, tag).filter(({ id }) => id !== kept.id);
  const [dropped] = useState(() => new Intl.ListFormat("en").format(others.map(nameOf)));
  const [busy, setBusy] = useState(false);
  const confirm = () => {
    const open = unlessLeft(redirect);
    setBusy(true);
    keepOne(computer, tag, kept, others)
      .then(() => open({ computer: computer.id, session: kept.id }), report)
      .finally(() => setBusy(false));
  };
  const question = `Keep the work of ${nameOf(kept)}?`;
  return (
    <Sheet title={question} onClose={onClose}>
      <div class="panel-body">
        {dropped && <p>The work of {dropped} will be deleted for good: session, worktree and branch.</p>}
        <p class="aside">Nothing is merged yet. You go on in the session that you keep.</p>
        <div class="buttons">
          <button type="button" class="button" onClick={onClose}>
            Cancel
          </button>
          <button type="button" class="button destructive" disabled={busy} onClick={confirm}>
            Keep it, drop the rest
          </button>
        </div>
      </div>
    </Sheet>
  );
}

/** Without a tag, it starts a comparison. */
export function Compare({ tag }: { tag: string }): VNode {
  const computer = useComputer();
  const { roster } = computer;
  const { start, error } = useSetup();
  const [kept, setKept] = useState<RosterItem | undefined>(undefined);
  if (!tag) {
    return (
      <main>
        <Header title="Compare agents" />
        <div class="page">
          {start ? <NewComparison {...start} /> : <p class="hint">{error ?? "Looking for agents…"}</p>}
        </div>
      </main>
    );
  }
  const sessions = compared(roster, tag);
  const [first] = sessions;
  const nameOf = ({ agentName = "" }: RosterItem) => agentName;
  return (
    <main>
      <Header
        title={first?.title ?? "Comparison"}
        detail={
          first &&
          [computers.label(computer), projectName(first), count(sessions.length, "agent")].filter(Boolean).join(" · ")
        }
      />
      <div class="candidates">
        {sessions.map((session) => (
          <Candidate key={session.id} session={session} name={nameOf(session)} onKeep={() => setKept(session)} />
        ))}
      </div>
      {!first && !kept && roster.loaded.value && (
        <div class="blank">
          <h2>This comparison is over.</h2>
          <a class="button" href={href({ compare: "" })}>
            Start a new one
          </a>
        </div>
      )}
      {kept && <Keep tag={tag} kept={kept} nameOf={nameOf} onClose={() => setKept(undefined)} />}
    </main>
  );
}
