// What a transcript shows about whole turns: their changed files, rewinds and forks.
import { signal } from "@preact/signals";
import { ChevronRight, GitFork, RotateCcw, Users } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Changes, ContentBlock, Fork, Rewind } from "../net/api.gen.ts";
import type { Chat } from "../state/chat.ts";
import { turnRoute } from "../state/panel.ts";
import { href } from "../state/route.ts";
import { count, grouped } from "../text/format.ts";
import { Counts } from "./Content.tsx";
import { IconButton } from "./controls.tsx";
import { FileName } from "./FileName.tsx";
import { useComputer } from "./useComputer.ts";
import { useLazy } from "./useLazy.ts";

/** A turn to rewind or fork, or a rewind to undo. */
export type Target = { turnId: string; prompt: ContentBlock[] } | { rewind: Rewind };

const revisited = signal<Target | undefined>(undefined);

function revisit(target?: Target): void {
  revisited.value = target;
}

function LazySheet({ chat, target }: { chat: Chat; target: Target }): VNode | undefined {
  const { RevisitSheet } = useLazy(() => import("./revisit/RevisitSheet.tsx")) ?? {};
  return RevisitSheet && <RevisitSheet chat={chat} target={target} onClose={() => revisit()} />;
}

/** The sheet that the buttons of these rows open. */
export function Revisit({ chat }: { chat: Chat }): VNode | undefined {
  useEffect(() => () => revisit(), [chat]);
  return revisited.value && <LazySheet chat={chat} target={revisited.value} />;
}

export function RevisitButton({ turnId, prompt }: { turnId: string; prompt: ContentBlock[] }): VNode {
  return <IconButton icon={RotateCcw} label="Rewind or fork from here" onClick={() => revisit({ turnId, prompt })} />;
}

function SessionLink({ id, otherwise }: { id: string; otherwise: string }): VNode {
  const session = useComputer().roster.get(id);
  return session ? <a href={href({ session: id })}>{session.title}</a> : <span>{otherwise}</span>;
}

/** A transcript gives a glance at a turn's files; the review has the rest. */
const GLANCE_FILES = 5;

interface ChangedFilesProps {
  sessionId: string;
  changes: Changes;
  rewindable: boolean;
}

export function ChangedFiles({ sessionId, changes, rewindable }: ChangedFilesProps): VNode {
  const { turnId, files, more = 0, sharedWith = [] } = changes;
  const total = files.length + more;
  const whole = href(turnRoute(sessionId, turnId));
  return (
    <div class="turn-files">
      <div class="turn-files-head">
        <a href={whole}>
          <b>{count(total, "file")} changed</b>
          <Counts {...changes} />
          <span class="go-on">
            Review
            <ChevronRight />
          </span>
        </a>
        {rewindable && <RevisitButton turnId={turnId} prompt={[]} />}
      </div>
      <ul>
        {files.slice(0, GLANCE_FILES).map((file) => (
          <li key={file.path}>
            <a href={href(turnRoute(sessionId, turnId, file.path))}>
              <FileName {...file} />
              <Counts {...file} />
            </a>
          </li>
        ))}
        {total > GLANCE_FILES && (
          <li>
            <a class="rest" href={whole}>
              and {grouped(total - GLANCE_FILES)} more
            </a>
          </li>
        )}
      </ul>
      {sharedWith.length > 0 && (
        <p class="shared">
          <Users />
          <span>
            Some of these may be the work of{" "}
            {sharedWith.map((other, index) => (
              <span key={other.sessionId}>
                {index > 0 && ", "}
                <SessionLink id={other.sessionId} otherwise={other.title || "another session"} />
              </span>
            ))}
            , which ran in this folder too.
          </span>
        </p>
      )}
    </div>
  );
}

export function RewindMark({ rewind, inForce }: { rewind: Rewind; inForce: boolean }): VNode {
  return (
    <p class="turn-mark">
      <RotateCcw />
      {rewind.undoes ? "Rewind undone" : "Rewound"}
      {inForce && (
        <button type="button" onClick={() => revisit({ rewind })}>
          Undo
        </button>
      )}
    </p>
  );
}

export function ForkMark({ fork }: { fork: Fork }): VNode {
  return (
    <p class="turn-mark">
      <GitFork />
      <span class="title">
        Forked from <SessionLink id={fork.sessionId} otherwise="another session" />
      </span>
    </p>
  );
}
