import { signal } from "@preact/signals";
import { Archive, ArchiveRestore, Download, GitFork, Trash2 } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Computer } from "../state/computer.ts";
import { exportSession } from "../state/export.ts";
import { saveLabels } from "../state/labels.ts";
import type { RosterItem } from "../state/roster.ts";
import { report } from "../state/toast.ts";
import { Sheet } from "./controls.tsx";
import { Delete, type Removal } from "./Delete.tsx";
import { Resume } from "./Resume.tsx";
import { useLazy } from "./useLazy.ts";

export type Subject = Pick<
  RosterItem,
  "kind" | "id" | "title" | "cwd" | "tags" | "resumeCommand" | "keptBy" | "worktree" | "archived"
>;

interface Props {
  computer: Computer;
  subject: Subject;
}

/** The session or terminal whose details are open. */
export const editing = signal<Props | undefined>(undefined);

function close(): void {
  editing.value = undefined;
}

function LazyFork({ subject }: { subject: Subject }): VNode | undefined {
  const { ForkSheet } = useLazy(() => import("./revisit/Fork.tsx")) ?? {};
  return ForkSheet && <ForkSheet source={subject} onClose={close} />;
}

export function Details({ computer, subject }: Props): VNode {
  const { connection, roster } = computer;
  const [title, setTitle] = useState(subject.title);
  const [tags, setTags] = useState(subject.tags.join(", "));
  const [step, setStep] = useState<Removal | "fork" | undefined>(undefined);
  const isSession = subject.kind === "session";
  const current = roster.get(subject.id) ?? subject; // the list follows changes, but lacks the oldest sessions
  const { resumeCommand, worktree, archived } = current;
  const save = (event: Event) => {
    event.preventDefault();
    const list = tags.split(",").map((tag) => tag.trim().replace(/^#/, ""));
    saveLabels(connection, subject, current, { title: title.trim(), tags: list.filter(Boolean) }).then(close, report);
  };
  const toggleArchived = () => {
    if (!archived && worktree && !worktree.removed) setStep("archive");
    else roster.setArchived(subject.id, !archived).then(close, report);
  };
  if (step === "fork") return <LazyFork subject={current} />;
  if (step)
    return (
      <Delete computer={computer} subject={current} removal={step} onBack={() => setStep(undefined)} onClose={close} />
    );
  return (
    <Sheet label="Details" title={isSession ? "Session" : "Terminal"} onClose={close}>
      <form class="panel-body" onSubmit={save}>
        <label class="field">
          {isSession ? "Title" : "Name"}
          <input
            required={isSession}
            placeholder={isSession ? undefined : "After what runs in it"}
            value={title}
            onInput={(event) => setTitle(event.currentTarget.value)}
          />
        </label>
        <label class="field">
          Tags
          <input
            placeholder="Separated by commas"
            autocapitalize="none"
            value={tags}
            onInput={(event) => setTags(event.currentTarget.value)}
          />
        </label>
        {isSession && (
          <div class="buttons start">
            <button type="button" class="button" onClick={toggleArchived}>
              {archived ? <ArchiveRestore /> : <Archive />}
              {archived ? "Bring back" : "Archive"}
            </button>
            <button type="button" class="button" onClick={() => setStep("fork")}>
              <GitFork />
              Fork…
            </button>
          </div>
        )}
        <div class="field">
          Folder<span class="mono">{current.cwd}</span>
        </div>
        {worktree && (
          <div class="field">
            Worktree
            <div class="with-action">
              <span>
                <span class="mono">{worktree.branch}</span> from <span class="mono">{worktree.base}</span>
                {worktree.removed && " (removed)"}
              </span>
              {!worktree.removed && (
                <button type="button" class="button" onClick={() => setStep("worktree")}>
                  Remove…
                </button>
              )}
            </div>
          </div>
        )}
        {resumeCommand && <Resume connection={connection} sessionId={subject.id} command={resumeCommand} />}
        {isSession && (
          <div class="field">
            Export
            <div class="buttons start">
              {(["md", "json"] as const).map((format) => (
                <button
                  type="button"
                  key={format}
                  class="button"
                  onClick={() => exportSession(connection, subject.id, subject.title, format).catch(report)}
                >
                  <Download />
                  {format === "md" ? "Markdown" : "JSON"}
                </button>
              ))}
            </div>
          </div>
        )}
        <div class="buttons apart">
          <button type="button" class="button danger" onClick={() => setStep("delete")}>
            <Trash2 />
            {isSession ? "Delete" : "Close terminal"}
          </button>
          <button type="submit" class="button primary">
            Save
          </button>
        </div>
      </form>
    </Sheet>
  );
}
