// The changed files of one scope, each of which opens into its diff.

import { Check, ChevronRight } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ChangedFile, GitStatusParams, GitStatusResult } from "../../net/api.gen.ts";
import { grouped } from "../../text/format.ts";
import { Counts } from "../Content.tsx";
import { useLimit } from "../controls.tsx";
import { FileName } from "../FileName.tsx";
import { FileDiff } from "./FileDiff.tsx";
import { useNotes } from "./useNotes.ts";
import "../../styles/changes.css";

/** How many are laid out at first. */
const STEP_FILES = 100;

const groups: Record<string, (file: ChangedFile) => boolean> = {
  Conflicts: ({ status }) => status === "conflicted",
  Staged: ({ staged }) => staged,
  "Not staged": ({ status, staged }) => !staged && status !== "conflicted",
};

const omissions = {
  binary: "Binary",
  large: "Large",
  deferred: "",
  repository: "Repository",
  unreadable: "Unreadable",
};

/** What a tick is kept under. */
export const viewedKey = ({ path, version }: ChangedFile): string => `${version} ${path}`;

export function FileLabel({ file }: { file: ChangedFile }): VNode {
  return (
    <>
      <FileName {...file} />
      {file.omitted ? <small>{omissions[file.omitted]}</small> : <Counts {...file} />}
    </>
  );
}

interface Shared {
  source: GitStatusParams;
  /** The path of a file to open and scroll to. */
  target?: string;
  /** The buttons under an open file. */
  actions?(file: ChangedFile): ComponentChildren;
}

interface RowProps extends Shared {
  file: ChangedFile;
  /** It was ticked off while it was open. */
  onRead(): void;
}

function FileRow({ file, source, target, actions, onRead }: RowProps): VNode {
  const notes = useNotes();
  const row = useRef<HTMLLIElement>(null);
  const [open, setOpen] = useState(false);
  const targeted = file.path === target;
  useLayoutEffect(() => {
    if (!targeted) return;
    setOpen(true);
    row.current?.scrollIntoView({ block: "start" });
  }, [targeted]);
  // Closing a file from its pinned heading would otherwise leave the reader far down the list.
  const close = () => {
    setOpen(false);
    if (open) requestAnimationFrame(() => row.current?.scrollIntoView({ block: "nearest" }));
  };
  const viewed = notes?.isViewed(viewedKey(file)) ?? false;
  const tick = () => {
    notes?.setViewed(viewedKey(file), !viewed);
    if (viewed || !open) return;
    close();
    onRead();
  };
  return (
    <li ref={row} class={viewed ? "viewed" : undefined}>
      <div class="file-heading">
        <button
          type="button"
          class="file"
          aria-expanded={open}
          title={file.path}
          onClick={open ? close : () => setOpen(true)}
        >
          <ChevronRight class="chevron" />
          <FileLabel file={file} />
        </button>
        {notes && (
          <label class="tick" title="Viewed">
            <input type="checkbox" aria-label={`Viewed ${file.path}`} checked={viewed} onChange={tick} />
            <Check />
          </label>
        )}
      </div>
      {open && <FileDiff source={source} file={file} />}
      {open && actions && <div class="file-actions">{actions(file)}</div>}
    </li>
  );
}

function Group({ title, files, target, ...shared }: Shared & { title?: string; files: ChangedFile[] }): VNode | null {
  const notes = useNotes();
  const targetAt = files.findIndex(({ path }) => path === target);
  const [limit, more] = useLimit(files.length, Math.max(STEP_FILES, targetAt + 1), "files");
  const [next, setNext] = useState<string | undefined>(undefined);
  useLayoutEffect(() => setNext(undefined), [target]);
  const openAfter = (index: number) =>
    setNext(files.slice(index + 1, limit).find((file) => !notes?.isViewed(viewedKey(file)))?.path ?? "");
  if (files.length === 0) return null;
  return (
    <section aria-label={title}>
      {title && (
        <h3>
          {title} · {grouped(files.length)}
        </h3>
      )}
      <ul>
        {files.slice(0, limit).map((file, index) => (
          <FileRow key={file.path} file={file} target={next ?? target} onRead={() => openAfter(index)} {...shared} />
        ))}
      </ul>
      {more}
    </section>
  );
}

/** The lines added and removed, unless some were not counted. */
export function Totals({ status: { files, more } }: { status: GitStatusResult }): VNode | null {
  if (more || files.some(({ omitted }) => omitted === "deferred")) return null;
  const total = (count: "added" | "removed") => files.reduce((sum, file) => sum + file[count], 0);
  return <Counts added={total("added")} removed={total("removed")} />;
}

export function FileList({ status: { files, more }, ...shared }: Shared & { status: GitStatusResult }): VNode {
  const sorted = files.toSorted((a, b) => (a.path < b.path ? -1 : 1)); // git lists untracked files last
  const titled = files.some(({ status, staged }) => staged || status === "conflicted");
  return (
    <>
      {more && (
        <p class="callout">
          These are the first {grouped(files.length)} changes. {grouped(more)} more are not listed.
        </p>
      )}
      {Object.entries(groups).map(([title, holds]) => (
        <Group key={title} title={titled ? title : undefined} files={sorted.filter(holds)} {...shared} />
      ))}
    </>
  );
}
