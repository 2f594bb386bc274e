// Shows what a rewind or its undo would change, and then does it.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { KeptFile, RewindPreview } from "../../net/api.gen.ts";
import type { Connection } from "../../net/connection.ts";
import type { Chat } from "../../state/chat.ts";
import { explain, report } from "../../state/toast.ts";
import { count, grouped } from "../../text/format.ts";
import { Counts } from "../Content.tsx";
import { Sentence, useLimit } from "../controls.tsx";
import { FileName } from "../FileName.tsx";
import { Switch } from "../Switch.tsx";
import type { Target } from "../TurnRows.tsx";
import { useCall } from "../useCall.ts";
import { useComputer } from "../useComputer.ts";

/** About a screen. */
const STEP_FILES = 20;

async function goBack(
  connection: Connection,
  { id: sessionId, draft, log }: Chat,
  target: Target,
  keepFiles: boolean,
): Promise<void> {
  if ("turnId" in target) {
    const { prompt = [] } = await connection.callSoon("_bridge/session/rewind", {
      sessionId,
      turnId: target.turnId,
      keepFiles,
    });
    draft.restore(prompt);
  } else {
    const { id: rewindId, prompt = [] } = target.rewind;
    await connection.callSoon("_bridge/session/rewind_undo", { sessionId, rewindId, keepFiles });
    if (draft.isOnly(prompt)) draft.clear(); // it is in the conversation again
  }
  log.seek().catch(report);
}

function Files({ preview: { files, more = 0 } }: { preview: RewindPreview }): VNode {
  const [limit, showMore] = useLimit(files.length, STEP_FILES, "files");
  const edited = files.filter((file) => file.edited).length;
  if (files.length === 0) return <p class="aside">No file will change.</p>;
  return (
    <>
      {edited > 0 && (
        <p class="callout">
          This also takes back edits to {count(edited, "file")} that were made outside this session's turns, such as
          yours.
        </p>
      )}
      <div class="turn-files">
        <div class="turn-files-head">
          <h3>{count(files.length + more, "file")} will change</h3>
        </div>
        <ul aria-label="Files that will change">
          {files.slice(0, limit).map((file) => (
            <li key={file.path}>
              <div>
                <FileName {...file} />
                {file.edited && <span class="tag held">Your edit</span>}
                <Counts {...file} />
              </div>
            </li>
          ))}
        </ul>
        {showMore ?? (more > 0 && <p class="hint">and {grouped(more)} more</p>)}
      </div>
    </>
  );
}

function KeptFiles({ files }: { files: KeptFile[] }): VNode {
  const [limit, showMore] = useLimit(files.length, STEP_FILES, "files");
  return (
    <div class="turn-files">
      <div class="turn-files-head">
        <h3>{count(files.length, "file")} cannot go back</h3>
      </div>
      <ul aria-label="Files that cannot go back">
        {files.slice(0, limit).map(({ path, reason }) => (
          <li key={path}>
            <div>
              <bdi class="title" title={path}>
                {path}
              </bdi>
              <small>{reason}</small>
            </div>
          </li>
        ))}
      </ul>
      {showMore}
    </div>
  );
}

function outcome(target: Target, { turns, filesUnavailable }: RewindPreview): string {
  const forgotten = count(turns.length, "turn");
  if ("turnId" in target) {
    const returned = target.prompt.length > 0 ? ", and the prompt returns to the message field" : "";
    return `The agent forgets ${forgotten}${returned}. You can undo this.`;
  }
  const since = turns.length > 0 ? ` The agent forgets the ${forgotten} since.` : "";
  const what = filesUnavailable ? "returns to how it was" : "and the files return to how they were";
  return `The conversation ${what} just before it.${since}`;
}

interface Props {
  chat: Chat;
  target: Target;
  onClose(): void;
}

function Preview({ chat, target, onClose }: Props): VNode {
  const { connection } = useComputer();
  const isUndo = "rewind" in target;
  const subject = isUndo ? { rewindId: target.rewind.id } : { turnId: target.turnId };
  const { result, error } = useCall("_bridge/session/rewind_preview", { sessionId: chat.id, ...subject });
  const [wantsFiles, setWantsFiles] = useState(true);
  const [busy, setBusy] = useState(false);

  if (!result) {
    return (
      <p class={error ? "error" : "hint"} role="status">
        <Sentence text={error ?? "Looking at what would change…"} />
      </p>
    );
  }
  const { filesUnavailable } = result;
  const withFiles = wantsFiles && !filesUnavailable;
  const confirm = () => {
    setBusy(true);
    goBack(connection, chat, target, !withFiles)
      .then(onClose, report)
      .finally(() => setBusy(false));
  };
  return (
    <>
      <p>{outcome(target, result)}</p>
      {filesUnavailable && (
        <p class="callout">
          <Sentence text={`The files stay as they are. ${explain(filesUnavailable)}`} />
        </p>
      )}
      {!isUndo && !filesUnavailable && result.files.length > 0 && (
        <Switch label="Put the files back" checked={withFiles} onChange={setWantsFiles}>
          {withFiles ? "Files that git ignores are left alone." : "Only the conversation goes back."}
        </Switch>
      )}
      {withFiles && <Files preview={result} />}
      {withFiles && result.commits !== undefined && (
        <p class="aside">
          The branch keeps the {count(result.commits, "commit")} made since then, so the restored files will show as
          uncommitted changes.
        </p>
      )}
      {withFiles && result.kept && <KeptFiles files={result.kept} />}
      <div class="buttons">
        <button type="button" class="button" onClick={onClose}>
          Cancel
        </button>
        <button type="button" class="button primary" disabled={busy} onClick={confirm}>
          {isUndo ? "Undo" : "Rewind"}
        </button>
      </div>
    </>
  );
}

/** A turn changes what a rewind would do, so the preview is made anew after each. */
export function RewindForm(props: Props): VNode {
  const { chat } = props;
  if (!chat.state.value.turn) return <Preview {...props} />;
  return (
    <>
      <p class="callout">A turn is running. Stop it, or wait until it ends.</p>
      <div class="buttons">
        <button type="button" class="button" onClick={() => chat.cancel()}>
          Stop the turn
        </button>
      </div>
    </>
  );
}
