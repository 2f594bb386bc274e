// The files of a session's or terminal's directory: a folder, a search, or one file.

import { ChevronRight, File, FileX, Folder, Link2, Search } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { FileEntry } from "../../net/api.gen.ts";
import { fileSize } from "../../review/format.ts";
import { withPanel } from "../../state/panel.ts";
import { href } from "../../state/route.ts";
import { grouped, splitPath } from "../../text/format.ts";
import { CopyButton, useLimit } from "../controls.tsx";
import { Nothing } from "../review/Nothing.tsx";
import { useCall } from "../useCall.ts";
import { type DirRef, FileView, rangeAround } from "./FileView.tsx";
import "../../styles/files.css";

/** How many entries are laid out at first, and how many a search finds. */
const STEP = { entries: 200, found: 50 };
/** The pause in typing after which a search starts. */
const SEARCH_MS = 120;

const linkTo = (path: string) => href(withPanel({ files: path }));

function Entry({ entry, withFolder }: { entry: FileEntry; withFolder?: boolean }): VNode {
  const { path, name, kind, size = 0, link } = entry;
  const fileIcon = link ? Link2 : File;
  const Icon = kind === "directory" ? Folder : fileIcon;
  const detail = link ? `→ ${link}` : withFolder && splitPath(path)[0];
  const label = (
    <>
      <Icon class={kind === "directory" ? kind : undefined} />
      <span class="path">
        <bdi>{name}</bdi> {detail && <small>{detail}</small>}
      </span>
    </>
  );
  if (kind === "other") {
    return (
      <span class="file">
        {label} <small>Cannot be opened</small>
      </span>
    );
  }
  return (
    <a class="file" href={linkTo(path)} title={path}>
      {label}
      {kind === "directory" ? <ChevronRight class="chevron" /> : size > 0 && <small>{fileSize(size)}</small>}
    </a>
  );
}

function Entries({ entries, withFolder }: { entries: FileEntry[]; withFolder?: boolean }): VNode {
  const [limit, more] = useLimit(entries.length, STEP.entries, "entries");
  return (
    <>
      <ul>
        {entries.slice(0, limit).map((entry) => (
          <li key={entry.path}>
            <Entry entry={entry} withFolder={withFolder} />
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

function Found({ dir, query }: { dir: DirRef; query: string }): VNode {
  const { result, error } = useCall("_bridge/files/find", { ...dir, query, limit: STEP.found }, SEARCH_MS);
  if (!result) return <Nothing text={error ?? "Searching…"} />;
  return (
    <>
      <Entries entries={result.entries} withFolder />
      {result.entries.length === 0 && (
        <Nothing icon={Search} text="No file matches. Files that git ignores are left out." />
      )}
      {result.more && <p class="hint">{grouped(result.more)} more match. Type more of the path.</p>}
      {result.partial && <p class="hint">There are too many files to search them all.</p>}
    </>
  );
}

function Listing({ dir, path, round }: { dir: DirRef; path: string; round: number }): VNode {
  const { result, error } = useCall("_bridge/files/list", { ...dir, path }, 0, round);
  if (!result) return <Nothing icon={error ? FileX : undefined} text={error ?? "Loading…"} />;
  return (
    <>
      <Entries entries={result.entries} />
      {result.entries.length === 0 && <Nothing icon={Folder} text="This folder is empty" />}
      {result.more && <p class="hint">{grouped(result.more)} more are not listed. Search finds them.</p>}
    </>
  );
}

function Crumbs({ root, path }: { root: string; path: string }): VNode {
  const whole = /^["/]/.test(path); // quoted, or outside the directory
  const parts = whole ? [path] : path.split("/").filter(Boolean);
  return (
    <div class="file-path">
      <ol aria-label="Path">
        {[root, ...parts].map((name, depth) => (
          <li key={depth}>
            {depth === parts.length ? <b>{name}</b> : <a href={linkTo(parts.slice(0, depth).join("/"))}>{name}</a>}
          </li>
        ))}
      </ol>
      {path && <CopyButton label="Copy path" text={path} />}
    </div>
  );
}

interface Props {
  dir: DirRef;
  /** The directory's own name. */
  root: string;
  path: string;
  line?: number;
  /** What is shown is read again when this changes. */
  round: number;
}

/** It needs a new key for each path. */
export function Files({ dir, root, path, line, round }: Props): VNode {
  const [query, setQuery] = useState("");
  const { result, error } = useCall(
    "_bridge/files/read",
    { ...dir, path: path || ".", ...rangeAround(line) },
    0,
    round,
  );
  const isFolder = result?.kind === "directory";
  const own = result?.path ?? path;
  return (
    <>
      <Crumbs root={root} path={own === "." ? "" : own} />
      <div class="changes files">
        {!result && <Nothing icon={error ? FileX : undefined} text={error ?? "Loading…"} />}
        {isFolder && (
          <label class="file-search">
            <Search />
            <input
              type="search"
              aria-label="Find a file"
              placeholder="Find a file"
              autocapitalize="none"
              autocorrect="off"
              value={query}
              onInput={(event) => setQuery(event.currentTarget.value)}
            />
          </label>
        )}
        {isFolder &&
          (query.trim() ? <Found dir={dir} query={query.trim()} /> : <Listing dir={dir} path={path} round={round} />)}
        {result && !isFolder && <FileView key={result.text} dir={dir} first={result} target={line} />}
      </div>
    </>
  );
}
