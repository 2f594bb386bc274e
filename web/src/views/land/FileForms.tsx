// The steps that take all uncommitted files, or some: commit and discard.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { pathsOf } from "../../review/steps.ts";
import { count, grouped } from "../../text/format.ts";
import { useLimit } from "../controls.tsx";
import { FileLabel } from "../review/FileList.tsx";
import { useCall } from "../useCall.ts";
import { type FormProps, StepForm, TextField } from "./fields.tsx";

/** How many are laid out at first. */
const STEP_FILES = 100;

interface Choice {
  field: VNode;
  paths: string[];
  /** Nothing was left out. */
  all: boolean;
}

/** Lets a person choose among the uncommitted files, which start all chosen or all not. */
function useChoice({ sessionId, round }: FormProps, initially: boolean): Choice {
  const { result, error } = useCall("_bridge/git/status", { sessionId }, 0, round);
  const [{ usual, exceptions }, choose] = useState({ usual: initially, exceptions: new Set<string>() });
  const changes = result?.files ?? [];
  const files = [...new Map(changes.map((file) => [file.path, file])).values()]; // staged and not, a path is one choice
  const [limit, more] = useLimit(files.length, STEP_FILES, "files");
  const isChosen = ({ path }: { path: string }) => usual !== exceptions.has(path);
  const chosen = files.filter(isChosen);
  const all = chosen.length === files.length;
  const toggle = (path: string) => {
    const next = new Set(exceptions);
    if (!next.delete(path)) next.add(path);
    choose({ usual, exceptions: next });
  };
  const field = result ? (
    <fieldset class="file-choice" aria-label="Files">
      <p>
        {grouped(chosen.length)} of {count(files.length, "file")}
        <button type="button" onClick={() => choose({ usual: !all, exceptions: new Set() })}>
          {all ? "Select none" : "Select all"}
        </button>
      </p>
      {files.slice(0, limit).map((file) => (
        <label key={file.path} class="file">
          <input type="checkbox" checked={isChosen(file)} onChange={() => toggle(file.path)} />
          <FileLabel file={file} />
        </label>
      ))}
      {more}
      {result.more && <p>{grouped(result.more)} more are not listed. Only a commit of all files takes them.</p>}
    </fieldset>
  ) : (
    <p class={error ? "error" : "aside"}>{error ?? "Loading…"}</p>
  );
  return { field, all, paths: pathsOf(changes.filter(isChosen)) };
}

export function CommitForm(props: FormProps): VNode {
  const { landing, notes, onDone } = props;
  const { field, paths, all } = useChoice(props, true);
  const message = notes.commitMessage.value;
  const commit = async () => {
    const done = await landing.take("commit", { message, paths: all ? undefined : paths });
    if (done) notes.writeCommitMessage("");
    return done;
  };
  const ready = paths.length > 0 && message.trim() !== "";
  return (
    <StepForm landing={landing} action="Commit" ready={ready} onSubmit={commit} onDone={onDone}>
      <TextField
        label="Commit message"
        hint="What changed, and why"
        value={message}
        onChange={(text) => notes.writeCommitMessage(text)}
      />
      {field}
    </StepForm>
  );
}

export function DiscardForm(props: FormProps): VNode {
  const { landing, onDone } = props;
  const { field, paths } = useChoice(props, false);
  const discard = () => landing.take("discard", { paths });
  return (
    <StepForm
      landing={landing}
      action="Discard"
      destructive
      ready={paths.length > 0}
      onSubmit={discard}
      onDone={onDone}
    >
      <p class="aside">These files go back to the last commit, and new ones are deleted. You can undo this.</p>
      {field}
    </StepForm>
  );
}
