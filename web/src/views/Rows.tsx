// The rows of a transcript.
import {
  ArrowRightLeft,
  Brain,
  Check,
  ChevronRight,
  Circle,
  CircleCheck,
  CircleDot,
  CircleStop,
  Clock,
  FileText,
  Globe,
  Info,
  LoaderCircle,
  type LucideIcon,
  Pencil,
  Search,
  SquareTerminal,
  Trash2,
  Wrench,
  X,
} from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ContentBlock, PlanEntry } from "../net/api.gen.ts";
import { additionsOf } from "../net/protocol.ts";
import type { Chat } from "../state/chat.ts";
import { compact, count, plain, pretty } from "../text/format.ts";
import type { Entry } from "../timeline/entry.ts";
import type { Item, Tool } from "../timeline/items.ts";
import { Code } from "./Code.tsx";
import { Attachment, DiffView, PlainText } from "./Content.tsx";
import { CopyButton } from "./controls.tsx";
import { DenialNote } from "./Denial.tsx";
import { FormAnswers, FormStatus, formIcons, formTitle } from "./FormRow.tsx";
import { Markdown } from "./Markdown.tsx";
import { SettingsMark } from "./Options.tsx";
import { ChangedFiles, ForkMark, RevisitButton, RewindMark } from "./TurnRows.tsx";
import { Who } from "./Who.tsx";

/** A transcript gives a glance at a change; the inspector has the rest. */
const GLANCE = { lines: 12, parts: 4, chars: 200 };

const toolIcons = new Map<string | undefined, LucideIcon>([
  ["read", FileText],
  ["edit", Pencil],
  ["delete", Trash2],
  ["move", ArrowRightLeft],
  ["search", Search],
  ["execute", SquareTerminal],
  ["think", Brain],
  ["fetch", Globe],
]);

export function ToolStatus({
  chat,
  tool: { call, approval, denial, stopped },
  background,
}: {
  chat: Chat;
  tool: Tool;
  background: boolean;
}): VNode {
  const open = approval?.state === "open" || call.status === "in_progress";
  if (open && !chat.live.value)
    return (
      <span class="status">
        <Circle />
        {approval?.state === "open" ? "Was waiting" : "Was running"}
      </span>
    );
  if (approval?.state === "open")
    return (
      <span class="status waiting">
        <CircleDot />
        {approval.form && approval.form.kind !== "plan" ? "Needs an answer" : "Needs approval"}
      </span>
    );
  if (approval?.form) return <FormStatus approval={approval} />;
  if (approval?.choice?.kind.startsWith("reject"))
    return (
      <span class="status failed">
        <X />
        Rejected
      </span>
    );
  if (denial)
    return (
      <span class="status waiting">
        <X />
        Refused
      </span>
    );
  if (stopped)
    return (
      <span class="status">
        <CircleStop />
        Stopped
      </span>
    );
  if (background)
    return (
      <span class="status">
        <Clock />
        In the background
      </span>
    );
  switch (call.status) {
    case "completed":
      return (
        <span class="status done">
          <Check />
          <span>Completed</span>
        </span>
      );
    case "failed":
      return (
        <span class="status failed">
          <X />
          Failed
        </span>
      );
    case "in_progress":
      return (
        <span class="status">
          <LoaderCircle class="spin" />
          Running
        </span>
      );
    default:
      return (
        <span class="status">
          <Circle />
          Pending
        </span>
      );
  }
}

interface RowProps {
  chat: Chat;
  item: Item;
  cwd: string;
  selected: boolean;
  /** Whether it is a call that goes on between turns. */
  background: boolean;
  /** Whether a search led here. */
  found: boolean;
  takenBack: boolean;
  onInspect(seq: number): void;
}

function ToolRow({
  chat,
  tool,
  cwd,
  selected,
  background,
  onInspect,
}: Omit<RowProps, "item" | "found" | "takenBack"> & { tool: Tool }): VNode {
  const { kind, title, name, content = [] } = tool.call;
  const form = tool.approval?.form;
  const Icon = form ? formIcons[form.kind] : (toolIcons.get(kind) ?? Wrench);
  const seen = content.filter((part) => part.type === "diff" || part.content?.type === "image");
  return (
    <>
      <button
        type="button"
        class={tool.parent ? "tool-call nested" : "tool-call"}
        aria-expanded={selected}
        onClick={() => onInspect(tool.first)}
      >
        <Icon />
        <span class={kind === "execute" ? "title mono" : "title"}>
          {(formTitle(form) ?? title ?? name ?? "Tool call").slice(0, GLANCE.chars)}
        </span>
        <ToolStatus chat={chat} tool={tool} background={background} />
      </button>
      {form && tool.approval?.state !== "open" && <FormAnswers form={form} call={tool.call} />}
      <Who did="Answered by" device={tool.approval?.by} />
      {tool.denial && <DenialNote chat={chat} denial={tool.denial} cwd={cwd} />}
      {tool.approval?.state !== "open" &&
        !tool.denial &&
        seen
          .slice(0, GLANCE.parts)
          .map((part, index) =>
            part.type === "diff" ? (
              <DiffView key={index} diff={part} cwd={cwd} lines={GLANCE.lines} />
            ) : (
              part.content && <Attachment key={index} block={part.content} />
            ),
          )}
    </>
  );
}

/** Renders its content only while open. */
function Disclosure({
  summary,
  open = false,
  children,
}: {
  summary: ComponentChildren;
  open?: boolean;
  children(): ComponentChildren;
}): VNode {
  const [chosen, choose] = useState<boolean | undefined>(undefined);
  return (
    <details open={chosen ?? open} onToggle={(event) => choose(event.currentTarget.open)}>
      <summary>
        <ChevronRight class="chevron" />
        {summary}
      </summary>
      {(chosen ?? open) && children()}
    </details>
  );
}

export function Blocks({
  blocks,
  as: Text,
}: {
  blocks: ContentBlock[];
  as: (props: { text: string }) => VNode;
}): VNode {
  return (
    <>
      {blocks.map((block, index) =>
        block.type === "text" ? <Text key={index} text={block.text ?? ""} /> : <Attachment key={index} block={block} />,
      )}
    </>
  );
}

const stepIcons: Record<string, LucideIcon> = { pending: Circle, in_progress: CircleDot, completed: CircleCheck };

export function PlanView({ entries, open }: { entries: PlanEntry[]; open: boolean }): VNode {
  const done = entries.filter(({ status }) => status === "completed").length;
  const current = entries.find(({ status }) => status === "in_progress");
  const summary = (
    <>
      <b>Plan</b>
      <span class="title">
        {done} of {entries.length} done{current && !open && ` · ${current.content}`}
      </span>
    </>
  );
  return (
    <div class="plan-card">
      <Disclosure summary={summary} open={open}>
        {() => (
          <ol>
            {entries.map(({ content, status }, index) => {
              const Icon = stepIcons[status] ?? Circle;
              return (
                <li key={index} class={status}>
                  <Icon role="img" aria-label={status.replace("_", " ")} />
                  {content}
                </li>
              );
            })}
          </ol>
        )}
      </Disclosure>
    </div>
  );
}

/** Offers to put a message that had no effect back in the composer. */
function UseAgain({ chat, prompt, why }: { chat: Chat; prompt: ContentBlock[]; why: string }): VNode {
  const restore = () => {
    if (!plain(chat.draft.blocks).includes(plain(prompt))) chat.draft.restore(prompt);
  };
  return (
    <p class="use-again">
      {why}{" "}
      <button type="button" onClick={restore}>
        Use again
      </button>
    </p>
  );
}

function body({ item, found, takenBack, ...props }: RowProps): VNode {
  switch (item.kind) {
    case "user":
      return (
        <>
          {takenBack && <span class="tag">Taken back</span>}
          <div class="bubble">
            <Blocks blocks={item.blocks} as={PlainText} />
            {item.turnId && !takenBack && <RevisitButton turnId={item.turnId} prompt={item.blocks} />}
          </div>
          <Who did="Sent by" device={item.by} />
          {item.cutShort && <UseAgain chat={props.chat} prompt={item.blocks} why="The agent may not have read this." />}
        </>
      );
    case "skipped":
      return (
        <>
          <div class="bubble">
            <Blocks blocks={item.prompt} as={PlainText} />
          </div>
          <UseAgain chat={props.chat} prompt={item.prompt} why="Not sent." />
          <Who did="Dropped by" device={item.by} />
        </>
      );
    case "agent":
      return (
        <>
          <Blocks blocks={item.blocks} as={Markdown} />
          <div class="row-actions">
            <CopyButton label="Copy message" text={plain(item.blocks)} />
          </div>
        </>
      );
    case "thought":
      return (
        <Disclosure summary="Thinking" open={found}>
          {() => <Blocks blocks={item.blocks} as={Markdown} />}
        </Disclosure>
      );
    case "notice":
      return (
        <>
          <Info />
          <Blocks blocks={item.blocks} as={Markdown} />
          <Who did="By" device={item.by} />
        </>
      );
    case "plan":
      return <PlanView entries={item.entries} open />;
    case "tool":
      return <ToolRow tool={item} {...props} />;
    case "changed":
      return (
        <ChangedFiles sessionId={props.chat.id} changes={item.changes} rewindable={item.unprompted && !takenBack} />
      );
    case "settings":
      return (
        <>
          <SettingsMark changes={item.changes} />
          <Who did="Set by" device={item.by} />
        </>
      );
    case "cancel":
      return <Who did="Background work stopped by" device={item.by} />;
    case "rewound":
      return <RewindMark rewind={item.rewind} inForce={!takenBack} />;
    case "forked":
      return <ForkMark fork={item.fork} />;
  }
}

export function Row(props: RowProps): VNode {
  const { chat, item, cwd, selected, background, found, takenBack, onInspect } = props;
  return useMemo(
    () => <div class={`row ${item.kind}${found ? " found" : ""}${takenBack ? " taken-back" : ""}`}>{body(props)}</div>,
    [chat, item, cwd, selected, background, found, takenBack, onInspect],
  );
}

function summarize({ update }: Entry): string {
  if ("currentModeId" in update) return update.currentModeId;
  if ("toolCallId" in update) return update.title ?? update.status ?? "";
  if ("messageId" in update) return plain([update.content]);
  if (update.sessionUpdate === "plan") return count(update.entries.length, "step");
  if (update.sessionUpdate === "usage_update") return `${compact(update.used)} of ${compact(update.size)} tokens`;
  const turn = additionsOf(update).turn;
  return turn ? `turn ${turn.state}` : ("title" in update && update.title) || "";
}

export function RawRow({ entry }: { entry: Entry }): VNode {
  return useMemo(() => {
    const summary = (
      <>
        <span class="seq">{entry.first === entry.last ? entry.last : `${entry.first}–${entry.last}`}</span>
        <b>{entry.update.sessionUpdate}</b>
        <span class="title">{summarize(entry).slice(0, GLANCE.chars)}</span>
      </>
    );
    return (
      <div class="row raw">
        <Disclosure summary={summary}>
          {() => (
            <Code
              label={`Update of ${new Date(entry.at).toLocaleString()}`}
              language="json"
              text={pretty(entry.update)}
            />
          )}
        </Disclosure>
      </div>
    );
  }, [entry]);
}
