import { CornerLeftUp, Folder, FolderRoot } from "lucide-preact";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { report } from "../state/toast.ts";
import { ErrorMessage, Sheet, useLimit } from "./controls.tsx";
import { useCall } from "./useCall.ts";
import { useComputer } from "./useComputer.ts";

/** A few screens of folders. */
const STEP_ROWS = 200;

interface Props {
  start: string;
  workspaces: string[];
  onPick(path: string): void;
  onClose(): void;
}

export function FolderPicker({ start, workspaces, onPick, onClose }: Props): VNode {
  const [path, setPath] = useState(start);
  const { result, error } = useCall("_bridge/directories", { path: path.trim() }, 80);
  const { connection } = useComputer();
  // The answer on show may be for what was typed a moment ago, and only the server knows where "~" is.
  const pick = () =>
    connection.callSoon("_bridge/directories", { path: path.trim() }).then((dir) => onPick(dir.path), report);
  const names = result?.directories ?? [];
  const [limit, more] = useLimit(names.length, STEP_ROWS, "folders");
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    // Of a long path, the end says where one is.
    if (field.current !== document.activeElement) field.current?.scrollTo(field.current.scrollWidth, 0);
  }, [path, result]);
  const row = (Icon: typeof Folder, name: string, to: string) => (
    <li key={to}>
      <button type="button" onClick={() => setPath(to)}>
        <Icon />
        <span class="title">{name}</span>
      </button>
    </li>
  );
  return (
    <Sheet title="Choose a folder" onClose={onClose}>
      <div class="panel-body">
        <label class="field">
          Path
          <input
            ref={field}
            class="mono"
            autocapitalize="none"
            value={path}
            onInput={(event) => setPath(event.currentTarget.value)}
          />
        </label>
        <ErrorMessage text={error} />
        <ul class="folders">
          {result?.parent
            ? row(CornerLeftUp, "Up one folder", result.parent)
            : workspaces.filter((root) => root !== result?.path).map((root) => row(FolderRoot, root, root))}
          {names.slice(0, limit).map((name) => row(Folder, name, `${result?.path.replace(/\/$/, "")}/${name}`))}
          {more && <li>{more}</li>}
        </ul>
        <div class="buttons">
          <button type="button" class="button primary" disabled={!result} onClick={pick}>
            Use this folder
          </button>
        </div>
      </div>
    </Sheet>
  );
}
