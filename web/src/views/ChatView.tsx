import { Ellipsis, ListTree } from "lucide-preact";
import type { VNode } from "preact";
import { useCallback, useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { Chat } from "../state/chat.ts";
import { closePanel, openPanel } from "../state/panel.ts";
import { UNTITLED } from "../state/roster.ts";
import { SCREEN } from "../timeline/window.ts";
import { Approvals } from "./Approvals.tsx";
import { ArchivedNote } from "./Archived.tsx";
import { Composer } from "./Composer.tsx";
import { IconButton } from "./controls.tsx";
import { editing } from "./Details.tsx";
import { WithDirectory } from "./FileLink.tsx";
import { Gone } from "./Gone.tsx";
import { Header } from "./Header.tsx";
import { Inspector } from "./Inspector.tsx";
import { Background, LimitOffer, OldSettings } from "./Ongoing.tsx";
import { ContextUse } from "./Options.tsx";
import { Panel, PanelButton } from "./Panel.tsx";
import { CompareNote, Place } from "./Place.tsx";
import { Queue } from "./Queue.tsx";
import { PlanView } from "./Rows.tsx";
import { Transcript } from "./Transcript.tsx";
import { Revisit } from "./TurnRows.tsx";
import { useComputer } from "./useComputer.ts";

export function ChatView({ id }: { id: string }): VNode {
  const computer = useComputer();
  const chat = useMemo(() => new Chat(computer, id), [computer, id]);
  const [raw, setRaw] = useState(false);
  const [inspected, setInspected] = useState<number | undefined>(undefined); // a tool call's seq
  const inspect = useCallback((seq: number | undefined) => {
    closePanel();
    setInspected(seq);
  }, []);
  const panel = openPanel.value;
  useLayoutEffect(() => panel && setInspected(undefined), [panel]);
  useLayoutEffect(() => chat.open(SCREEN), [chat]);
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (event.key !== "." || !(event.metaKey || event.ctrlKey)) return;
      event.preventDefault();
      chat.cancel();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [chat]);

  const { cwd, tags = [], usage, turn, plan, resumeCommand, keptBy } = chat.state.value;
  const listed = computer.roster.get(id);
  const worktree = listed?.worktree ?? chat.state.value.worktree; // the list follows a renamed branch
  const title = chat.state.value.title ?? listed?.title ?? UNTITLED;
  const [wasListed, setWasListed] = useState(false);
  useEffect(() => setWasListed((was) => was || Boolean(listed)), [listed]);
  const failure = wasListed && !listed ? "This session was deleted." : chat.failure.value;
  const toggleRaw = () => {
    chat.log.raw = !raw;
    chat.log.receive([]); // rows are counted differently now
    setRaw(!raw);
  };

  if (failure) {
    return (
      <main>
        <Header title="Session" />
        <Gone reason={failure} />
      </main>
    );
  }
  return (
    <>
      <main>
        <Header
          title={title}
          detail={
            <>
              <Place cwd={cwd} worktree={worktree} tags={tags} />
              {usage && <ContextUse usage={usage} />}
            </>
          }
        >
          <PanelButton />
          <IconButton icon={ListTree} label="Raw timeline" pressed={raw} onClick={toggleRaw} />
          <IconButton
            icon={Ellipsis}
            label="Session details"
            onClick={() => {
              editing.value = {
                computer,
                subject: { kind: "session", id, title, cwd, tags, resumeCommand, keptBy, worktree },
              };
            }}
          />
        </Header>
        <CompareNote tags={tags} />
        <ArchivedNote id={id} />
        <WithDirectory sessionId={id} cwd={cwd}>
          <Transcript chat={chat} raw={raw} inspected={inspected} onInspect={inspect} />
        </WithDirectory>
        <div class="dock">
          {turn && plan.some(({ status }) => status !== "completed") && <PlanView entries={plan} open={false} />}
          <Background chat={chat} />
          <Approvals chat={chat} />
          <OldSettings chat={chat} />
          <LimitOffer chat={chat} />
          <Queue chat={chat} />
          <Composer chat={chat} />
        </div>
      </main>
      <Revisit chat={chat} />
      <Panel id={id} chat={chat} />
      {inspected !== undefined && (
        <Inspector key={inspected} chat={chat} seq={inspected} onInspect={inspect} onClose={() => inspect(undefined)} />
      )}
    </>
  );
}
