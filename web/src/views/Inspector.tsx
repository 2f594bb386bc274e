import { ShieldAlert } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { roomForInspector } from "../browser/viewport.ts";
import type { ToolContent } from "../net/api.gen.ts";
import type { Chat } from "../state/chat.ts";
import { count, pretty, withoutColours } from "../text/format.ts";
import { inBackground } from "../timeline/calls.ts";
import { holds, stepsOf, type Tool } from "../timeline/items.ts";
import { Code } from "./Code.tsx";
import { Attachment, DiffView } from "./Content.tsx";
import { CopyButton, PanelHeader, SidePanel, useLimit } from "./controls.tsx";
import { ToolStatus } from "./Rows.tsx";
import { useLayer } from "./useLayer.ts";
import { useWhole } from "./useWhole.tsx";
import { describeDevice } from "./Who.tsx";

/** How much of a call's output is laid out at first. */
const STEP = { lines: 200, parts: 20 };

function Output({ part, cwd }: { part: ToolContent; cwd: string }): VNode | null {
  if (part.type === "diff") return <DiffView diff={part} cwd={cwd} lines={STEP.lines} />;
  if (part.type !== "content" || !part.content) return null;
  const text = part.content.text ?? part.content.resource?.text;
  return text === undefined ? <Attachment block={part.content} /> : <Code label="Output" text={withoutColours(text)} />;
}

interface CallProps {
  chat: Chat;
  tool: Tool;
  onInspect(seq: number): void;
}

function Steps({ chat, tool, onInspect }: CallProps): VNode | null {
  const steps = stepsOf(tool, chat.log.view.value.items);
  if (steps.length === 0) return null;
  return (
    <section aria-label="Steps">
      <h4>{count(steps.length, "step")}</h4>
      {steps.map((step) => (
        <button type="button" key={step.first} class="tool-call" onClick={() => onInspect(step.first)}>
          <span class={step.call.kind === "execute" ? "title mono" : "title"}>{step.call.title}</span>
          <ToolStatus chat={chat} tool={step} background={false} />
        </button>
      ))}
    </section>
  );
}

/** As a sheet, the inspector covers the request, so it says that there is one. */
function Waiting({ chat, onClose }: { chat: Chat; onClose(): void }): VNode | null {
  if (roomForInspector.value || chat.approvals.shown.value.length === 0) return null;
  return (
    <div class="waiting-bar">
      <ShieldAlert />
      <b role="alert">The agent is waiting for you</b>
      <button type="button" class="button primary" onClick={onClose}>
        Show the request
      </button>
    </div>
  );
}

function Details({ chat, tool, onInspect }: CallProps): VNode {
  const [call, shortened] = useWhole(tool.call, {
    key: Object.values(tool.cut).join(),
    action: "Load the full output",
    fetch: () => chat.fetchCutFields(tool),
  });
  const { cwd, openCalls } = chat.state.value;
  const [limit, more] = useLimit(call.content?.length ?? 0, STEP.parts, "parts");
  return (
    <div class="panel-body">
      <h3>{call.title}</h3>
      <dl>
        <dt>Name</dt>
        <dd class="mono">{call.name ?? call.kind ?? "other"}</dd>
        <dt>ID</dt>
        <dd class="mono">
          <span class="title">{call.toolCallId}</span>
          <CopyButton label="Copy ID" text={call.toolCallId} />
        </dd>
        <dt>Status</dt>
        <dd>
          <ToolStatus chat={chat} tool={tool} background={inBackground(openCalls, call.toolCallId)} />
        </dd>
        {tool.approval && (
          <>
            <dt>Approval</dt>
            <dd>
              {tool.approval.choice?.name ?? tool.approval.state}
              {tool.approval.by && `, by ${describeDevice(tool.approval.by)}`}
            </dd>
          </>
        )}
      </dl>
      <Steps chat={chat} tool={tool} onInspect={onInspect} />
      {shortened}
      {call.locations && <Code label="Files" text={call.locations.map(({ path }) => path).join("\n")} />}
      {call.rawInput !== undefined && <Code label="Arguments" language="json" text={pretty(call.rawInput)} />}
      {call.content?.slice(0, limit).map((part, index) => (
        <Output key={index} part={part} cwd={cwd} />
      ))}
      {more}
      {call.rawOutput !== undefined && <Code label="Result" language="json" text={pretty(call.rawOutput)} />}
    </div>
  );
}

/** Shows the tool call that the update `seq` belongs to. */
export function Inspector({
  chat,
  seq,
  onInspect,
  onClose,
}: Omit<CallProps, "tool"> & { seq: number; onClose(): void }): VNode | null {
  const [kept] = useState<{ tool?: Tool }>({}); // for when the window slides past it
  const item = chat.log.view.value.items.find((candidate) => holds(candidate, seq));
  if (item?.kind === "tool") kept.tool = item;
  useLayer(onClose, kept.tool !== undefined);
  if (!kept.tool) return null;
  return (
    <SidePanel label="Inspector" onClose={onClose}>
      <PanelHeader title="Tool call" onClose={onClose} />
      <Waiting chat={chat} onClose={onClose} />
      <Details chat={chat} tool={kept.tool} onInspect={onInspect} />
    </SidePanel>
  );
}
