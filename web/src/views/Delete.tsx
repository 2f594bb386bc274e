import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { RequestError } from "../net/peer.ts";
import type { Computer } from "../state/computer.ts";
import { forget } from "../state/forget.ts";
import { redirect, routeAt } from "../state/route.ts";
import { report } from "../state/toast.ts";
import { count } from "../text/format.ts";
import { Sheet } from "./controls.tsx";
import type { Subject } from "./Details.tsx";
import { Switch } from "./Switch.tsx";

/** What is asked for: to delete or archive a session, or to remove only its worktree. */
export type Removal = "delete" | "archive" | "worktree";

async function remove({ address, connection, store }: Computer, { kind, id }: Subject): Promise<void> {
  await (kind === "session"
    ? connection.callUntilAnswered("session/delete", { sessionId: id })
    : connection.callSoon("_bridge/terminal/close", { terminalId: id }));
  forget(store, id);
  if (routeAt(address)[kind] === id) redirect({});
}

const list = (parts: string[]): string => new Intl.ListFormat("en").format(parts);

function whatDeleteDoes(title: string, keptBy: string[]): string {
  if (keptBy.length === 0) return `“${title}” and its history will be gone for good.`;
  const keep = keptBy.length === 1 ? "keeps its own copy" : "keep their own copies";
  return `“${title}” and its history will be deleted from Bridge. ${list(keptBy)} ${keep} of the conversation on the computer.`;
}

/** The question, what happens, and the button that does it. */
function wording({ kind, title, keptBy = [], worktree }: Subject, removal: Removal): [string, string, string] {
  if (kind === "terminal")
    return ["Close this terminal?", "Whatever runs in it will be ended, and its screen deleted.", "End it"];
  if (removal === "archive")
    return ["Archive this session?", `“${title}” will leave the list. You can bring it back from Archived.`, "Archive"];
  if (removal === "worktree") {
    const outcome = `Its files and the branch ${worktree?.branch} will be deleted. The session stays, but takes no more prompts.`;
    return ["Remove this worktree?", outcome, "Remove"];
  }
  return [
    "Delete this session?",
    whatDeleteDoes(title, keptBy),
    keptBy.length > 0 ? "Delete from Bridge" : "Delete for good",
  ];
}

/** What a refusal to remove a worktree says would be lost. */
function unmergedWork(error: unknown): string | undefined {
  const unmerged = error instanceof RequestError ? error.details.unmerged : undefined;
  if (!unmerged) return;
  const { files, commits } = unmerged;
  const parts = [files && count(files, "uncommitted file"), commits && count(commits, "unmerged commit")];
  return list(parts.filter((part) => part !== 0)) || "work that is not merged";
}

interface Props {
  computer: Computer;
  subject: Subject;
  removal: Removal;
  onBack(): void;
  onClose(): void;
}

/** Asks before a session, its worktree or a terminal goes, and again before unmerged work does. */
export function Delete({ computer, subject, removal, onBack, onClose }: Props): VNode {
  const worktree = subject.worktree?.removed ? undefined : subject.worktree;
  const worktreeOnly = removal === "worktree";
  const archiving = removal === "archive";
  const sharers = computer.roster.all.value
    .filter((other) => worktree && other.id !== subject.id && other.worktree?.root === worktree.root)
    .map(({ title }) => `“${title}”`);
  const [withWorktree, setWithWorktree] = useState(worktreeOnly || (!archiving && sharers.length === 0));
  const [unmerged, setUnmerged] = useState<string | undefined>(undefined);
  const [busy, setBusy] = useState(false);
  const [question, outcome, action] = wording(subject, removal);
  const force = withWorktree && unmerged !== undefined;

  const confirm = async () => {
    setBusy(true);
    try {
      if (worktree && withWorktree)
        await computer.connection.callSoon("_bridge/worktree/remove", { sessionId: subject.id, force });
      if (archiving) await computer.roster.setArchived(subject.id, true);
      else if (!worktreeOnly) await remove(computer, subject);
      onClose();
    } catch (error) {
      const work = unmergedWork(error);
      if (work) setUnmerged(work);
      else report(error);
      setBusy(false);
    }
  };
  return (
    <Sheet title={question} onClose={onClose}>
      <div class="panel-body">
        <p>{outcome}</p>
        {worktree && !worktreeOnly && (
          <Switch label="Remove its worktree too" checked={withWorktree} onChange={setWithWorktree}>
            {withWorktree
              ? `Its files and the branch ${worktree.branch} will be deleted${archiving ? ", and the session will take no more prompts" : ""}.`
              : `It stays in ${worktree.root}.`}
          </Switch>
        )}
        {sharers.length > 0 && (
          <p class={withWorktree ? "callout" : "aside"}>
            The worktree is shared with {list(sharers)}
            {withWorktree && ", which will take no more prompts"}.
          </p>
        )}
        {force && (
          <p class="callout" role="alert">
            Nothing was deleted: the worktree has {unmerged}, which would be lost.
          </p>
        )}
        <div class="buttons">
          <button type="button" class="button" onClick={onBack}>
            Keep it
          </button>
          <button
            type="button"
            class={archiving && !withWorktree ? "button primary" : "button destructive"}
            disabled={busy}
            // The second half of a double click must not give up work unseen.
            onClick={(event) => event.detail < 2 && confirm()}
          >
            {force ? `${archiving ? "Archive and lose" : "Delete with"} that work` : action}
          </button>
        </div>
      </div>
    </Sheet>
  );
}
