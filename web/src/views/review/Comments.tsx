import { ArrowUp, MessageSquareText, Trash2 } from "lucide-preact";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { describeAnchor, promptFor } from "../../review/comments.ts";
import { anchorKey, type Comment, type Notes } from "../../review/notes.ts";
import { count } from "../../text/format.ts";
import { CopyButton, IconButton } from "../controls.tsx";

interface CardProps {
  notes: Notes;
  comment: Comment;
}

function Editor({ notes, comment }: CardProps): VNode {
  const field = useRef<HTMLTextAreaElement>(null);
  const [before] = useState(comment.text);
  useLayoutEffect(() => field.current?.focus(), []);
  const cancel = () => {
    notes.write(comment, before);
    notes.finishEditing();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const done = event.key === "Escape" || (event.key === "Enter" && (event.metaKey || event.ctrlKey));
    if (!done) return;
    event.preventDefault(); // or Escape would close the panel too
    notes.finishEditing();
  };
  return (
    <div class="comment editing">
      <textarea
        ref={field}
        aria-label="Comment"
        placeholder="What should change here?"
        rows={2}
        value={comment.text}
        onInput={(event) => notes.write(comment, event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="buttons">
        <button type="button" class="button" onClick={cancel}>
          Cancel
        </button>
        <button
          type="button"
          class="button primary"
          disabled={!comment.text.trim()}
          onClick={() => notes.finishEditing()}
        >
          {before ? "Save" : "Add comment"}
        </button>
      </div>
    </div>
  );
}

export function CommentCard({ notes, comment }: CardProps): VNode {
  if (notes.editing.value === anchorKey(comment)) return <Editor notes={notes} comment={comment} />;
  return (
    <div class="comment">
      <button type="button" class="comment-text" title="Edit this comment" onClick={() => notes.edit(comment)}>
        {comment.text}
      </button>
      <IconButton icon={Trash2} label="Delete comment" onClick={() => notes.remove(comment)} />
    </div>
  );
}

/** Every comment that will be sent, including those whose lines have since gone. */
export function CommentList({ notes }: { notes: Notes }): VNode {
  const comments = notes.comments.value;
  return (
    <ul class="comment-list">
      {comments.map((comment) => (
        <li key={anchorKey(comment)}>
          <b>{describeAnchor(comment)}</b>
          <code class="title">{comment.code.trim()}</code>
          <CommentCard notes={notes} comment={comment} />
        </li>
      ))}
      {comments.length === 0 && <li class="hint">No comments. Choose a line's number to add one.</li>}
    </ul>
  );
}

interface BarProps {
  notes: Notes;
  onList(): void;
  /** Absent for a terminal, where the prompt is copied instead. */
  onSend?(prompt: string): void;
}

export function CommentBar({ notes, onList, onSend }: BarProps): VNode | null {
  const comments = notes.written;
  if (comments.length === 0) return null;
  const counted = count(comments.length, "comment");
  const send = () => {
    onSend?.(promptFor(comments));
    notes.clearComments();
  };
  return (
    <div class="comment-bar">
      <button type="button" class="comment-count" onClick={onList}>
        <MessageSquareText />
        {counted}
      </button>
      {onSend ? (
        <button type="button" class="button primary" aria-label={`Send ${counted}`} onClick={send}>
          <ArrowUp />
          Send
        </button>
      ) : (
        <CopyButton label="Copy comments" text={promptFor(comments)} />
      )}
    </div>
  );
}
