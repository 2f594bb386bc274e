// The panel beside a session or a terminal: its changes, its files, and the steps that land its work.
import { ChevronLeft, RefreshCw, X } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { GitScope } from "../../net/api.gen.ts";
import { Notes } from "../../review/notes.ts";
import type { StepName } from "../../review/steps.ts";
import type { Chat } from "../../state/chat.ts";
import { closePanel, openPanel, type PanelRoute, withPanel } from "../../state/panel.ts";
import { redirect, route } from "../../state/route.ts";
import { baseName } from "../../text/format.ts";
import { IconButton, PanelHeader, SidePanel } from "../controls.tsx";
import { Files } from "../files/Files.tsx";
import { MergeForm, PullRequestForm } from "../land/BranchForms.tsx";
import { CommitForm, DiscardForm } from "../land/FileForms.tsx";
import { Outcome } from "../land/Outcome.tsx";
import { StepBar, StepList } from "../land/Steps.tsx";
import { useComputer } from "../useComputer.ts";
import { useLayer } from "../useLayer.ts";
import { Changes, Scopes } from "./Changes.tsx";
import { CommentBar, CommentList } from "./Comments.tsx";
import { NotesContext } from "./useNotes.ts";
import { lastTurnOf, useChangesRoute, useLanding, useRound } from "./useReview.ts";
import "../../styles/review.css";

/** What can be shown over the changes or the files, by its title. */
const pages = {
  comments: "Comments",
  steps: "Git",
  commit: "Commit",
  discard: "Discard",
  merge: "Merge",
  pullRequest: "Pull request",
};

type Page = keyof typeof pages;

const forms = { commit: CommitForm, discard: DiscardForm, merge: MergeForm, pullRequest: PullRequestForm };

/** `changes` is where that tab leads back to. */
function Tabs({ changes = { changes: "" } }: { changes?: PanelRoute }): VNode {
  const tab = (name: "changes" | "files", label: string, to: PanelRoute) => (
    <button type="button" role="tab" aria-selected={openPanel.value === name} onClick={() => redirect(withPanel(to))}>
      {label}
    </button>
  );
  return (
    <div class="panel-tabs" role="tablist">
      {tab("changes", "Changes", changes)}
      {tab("files", "Files", { files: "" })}
    </div>
  );
}

/** `chat` is absent for a terminal, which has no turns, no agent to tell and no steps. */
export function ReviewPanel({ id, chat }: { id: string; chat?: Chat }): VNode {
  const { connection, store, roster } = useComputer();
  const notes = useMemo(() => new Notes(store, id), [store, id]);
  useEffect(() => notes.watch(), [notes]);
  const [round, refresh] = useRound(id);
  const [readRound, setReadRound] = useState(-1);
  const { landing, git, described } = useLanding(chat, round, refresh);
  const [page, setPage] = useState<Page | undefined>(undefined);
  const { files, line } = route.value;
  const changesRoute = useChangesRoute();
  const { changes, turn, path } = changesRoute ?? {};
  useEffect(() => setPage(undefined), [route.value]);

  const dir = chat ? { sessionId: id } : { terminalId: id };
  const usual = git?.base ? "branch" : "uncommitted";
  const scope: GitScope = changes === "turn" || changes === "branch" || changes === "uncommitted" ? changes : usual;
  const source = { ...dir, scope, turnId: scope === "turn" ? turn : undefined };
  const busy = Boolean(landing?.busy.value);

  const show = (next?: Page) => {
    notes.finishEditing();
    setPage(next);
  };
  useLayer(show, page !== undefined);
  const send = (text: string) => {
    chat?.send([{ type: "text", text }]);
    closePanel();
  };
  const choose = (step: StepName) => {
    landing?.dismiss();
    if (step === "update") void landing?.take("update", { fetch: !git?.behind });
    else if (step === "push") void landing?.take("push", { target: "branch" });
    else if (step === "pushBase") void landing?.take("push", { target: "base" });
    else return show(step);
    show();
  };
  const Form = page && page !== "comments" && page !== "steps" ? forms[page] : undefined;

  // An older Bridge ignores the scope, and so would show other changes than those asked for.
  if (connection.features.methods?.includes("_bridge/git/diffs") === false) {
    return (
      <SidePanel label="Changes" onClose={closePanel}>
        <PanelHeader title="Changes" onClose={closePanel} />
        <p class="hint">Changes and files need a newer Bridge on this computer.</p>
      </SidePanel>
    );
  }
  return (
    <SidePanel label={files === undefined ? "Changes" : "Files"} onClose={closePanel}>
      <NotesContext.Provider value={notes}>
        <div class="panel-header review-header">
          {page && <IconButton icon={ChevronLeft} label="Back" onClick={() => show()} />}
          {page ? <h2>{pages[page]}</h2> : <Tabs changes={changesRoute} />}
          {!page && (
            <span class={files === undefined && readRound !== round ? "refreshing" : undefined}>
              <IconButton icon={RefreshCw} label="Refresh" onClick={refresh} />
            </span>
          )}
          <IconButton icon={X} label="Close" onClick={closePanel} />
        </div>
        <div class="review-pages">
          {/* A page stays laid out under another, to keep its place. */}
          {changesRoute && (changes || described) && (
            <div class="review-page" inert={Boolean(page) || files !== undefined}>
              <div class="changes" key={`${scope} ${turn}`}>
                <Scopes scope={scope} turn={turn} lastTurn={chat && lastTurnOf(chat)} />
                <Changes
                  source={source}
                  target={path}
                  landing={landing}
                  round={round}
                  onRead={() => setReadRound(round)}
                />
              </div>
            </div>
          )}
          {files !== undefined && (
            <div class="review-page" inert={Boolean(page)}>
              <Files
                key={`${files}:${line}`}
                dir={dir}
                root={baseName(chat?.state.value.cwd || (roster.get(id)?.cwd ?? ""))}
                path={files}
                line={Number.parseInt(line ?? "", 10) || undefined}
                round={round}
              />
            </div>
          )}
          {page && (
            <div class="review-page">
              {page === "comments" && <CommentList notes={notes} />}
              {page === "steps" && git && <StepList git={git} busy={busy} onChoose={choose} />}
              {Form && git && landing && (
                <Form sessionId={id} git={git} landing={landing} notes={notes} round={round} onDone={() => show()} />
              )}
            </div>
          )}
        </div>
        <div class="review-footer">
          {landing && files === undefined && <Outcome landing={landing} onSend={send} />}
          {(!page || page === "comments") && (
            <CommentBar notes={notes} onList={() => show("comments")} onSend={chat && send} />
          )}
          {git && !page && files === undefined && (
            <StepBar
              git={git}
              busy={busy}
              quiet={notes.written.length > 0}
              onChoose={choose}
              onList={() => show("steps")}
            />
          )}
        </div>
      </NotesContext.Provider>
    </SidePanel>
  );
}
