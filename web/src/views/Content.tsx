// What messages and tool calls hold, other than Markdown.
import { Paperclip } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { imageSource, isRemotePicture } from "../browser/images.ts";
import { download } from "../browser/transfer.ts";
import type { ContentBlock, Reference, ToolContent } from "../net/api.gen.ts";
import { fileSize } from "../review/format.ts";
import { report } from "../state/toast.ts";
import { diffLines, type Line } from "../text/diff.ts";
import { nameOf, plain, relative } from "../text/format.ts";
import { useLimit } from "./controls.tsx";
import { Link } from "./Markdown.tsx";
import { Picture, RemotePicture } from "./Picture.tsx";
import { useTransfer } from "./useAttachment.ts";

/** A few screens of a pasted log. */
const STEP_CHARS = 10_000;

export function PlainText({ text }: { text: string }): VNode {
  const [limit, more] = useLimit(text.length, STEP_CHARS, "characters");
  return (
    <div class="plain">
      {text.slice(0, limit)}
      {more}
    </div>
  );
}

/** A file that is fetched when it is pressed. Pressing it again stops that. */
function RemoteFile({ reference, name }: { reference: Reference; name: string }): VNode {
  const { percent, error, start, stop } = useTransfer(reference, "", (whole) => download(name, [whole]));
  useEffect(() => (error ? report(error) : undefined), [error]);
  const fetching = percent !== undefined;
  return (
    <button type="button" class="attachment" title={fetching ? "Stop" : "Download"} onClick={fetching ? stop : start}>
      <Paperclip />
      {name}
      <small aria-hidden="true">{fetching ? `${percent}%` : fileSize(reference.size)}</small>
    </button>
  );
}

/** A block that is not text. */
export function Attachment({ block }: { block: ContentBlock }): VNode {
  const source = useMemo(() => imageSource(block), [block]);
  if (source) return <Picture source={source} alt="Attachment" />;
  const reference = block._meta?.bridge.reference;
  if (reference && isRemotePicture(block)) {
    return <RemotePicture key={reference.id} reference={reference} type={block.mimeType ?? ""} alt="Attachment" />;
  }
  if (reference) return <RemoteFile key={reference.id} reference={reference} name={nameOf(block)} />;
  const blob = block.resource?.blob;
  if (blob !== undefined) {
    const save = () => download(nameOf(block), [Uint8Array.from(atob(blob), (char) => char.charCodeAt(0))]);
    return (
      <button type="button" class="attachment" title="Download" onClick={save}>
        <Paperclip />
        {nameOf(block)}
      </button>
    );
  }
  const uri = block.uri ?? block.resource?.uri ?? "";
  return (
    <div class="attachment">
      <Paperclip />
      <Link to={uri}>{block.name ?? (uri || plain([block]))}</Link>
    </div>
  );
}

export function Counts({ added, removed }: { added: number; removed: number }): VNode | null {
  if (!added && !removed) return null;
  return (
    <span class="counts">
      <ins>+{added}</ins> <del>−{removed}</del>
    </span>
  );
}

/** The body of a `.code.diff`. `step` is how many lines are shown at first. */
function DiffLines({ lines, step }: { lines: Line[]; step: number }): VNode {
  const [limit, more] = useLimit(lines.length, step, "lines");
  return (
    <>
      <pre>
        {lines.slice(0, limit).map(({ kind, text }, index) => (
          <div key={index} class={kind}>
            <PlainText text={text} />
          </div>
        ))}
      </pre>
      {more}
    </>
  );
}

/** `lines` is how many are shown at first. */
export function DiffView({ diff, cwd, lines: step }: { diff: ToolContent; cwd: string; lines: number }): VNode {
  const { path = "", oldText, newText } = diff;
  const lines = useMemo(() => diffLines(oldText ?? "", newText ?? ""), [oldText, newText]);
  const count = (kind: string) => lines.filter((line) => line.kind === kind).length;
  return (
    <div class="code diff">
      <div class="code-header">
        <span title={path}>{relative(path, cwd)}</span>
        <Counts added={count("added")} removed={count("removed")} />
      </div>
      <DiffLines lines={lines} step={step} />
    </div>
  );
}
