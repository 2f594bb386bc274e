import { CheckCheck, ChevronRight, Columns2, Ellipsis, SquareTerminal, Trash2 } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Attention } from "../net/api.gen.ts";
import { attentionOf, isNews } from "../state/attention.ts";
import { comparisons } from "../state/comparison.ts";
import { computers, type Listed } from "../state/computers.ts";
import { Draft } from "../state/draft.ts";
import { closeTerminal } from "../state/forget.ts";
import { href, routeAt } from "../state/route.ts";
import { markSeen } from "../state/seen.ts";
import { report } from "../state/toast.ts";
import { period } from "../text/format.ts";
import { IconButton, useLimit } from "./controls.tsx";
import { editing } from "./Details.tsx";
import { Name } from "./Name.tsx";
import { Place } from "./Place.tsx";
import { State } from "./State.tsx";
import { TerminalQuestion } from "./TerminalQuestion.tsx";
import { ComputerContext } from "./useComputer.ts";

/** A few screens of sessions. */
const STEP_ROWS = 50;
/** Enough of one kind to leave the next kind in reach. */
const GROUP_ROWS = 10;
/** Every `bridge run` leaves one, and they must not push the sessions away. */
const EXITED_ROWS = 3;

/** The groups at the top, the most urgent first. */
const headings: [Attention, string][] = [
  ["waiting", "Waiting for you"],
  ["failed", "Failed"],
  ["finished", "Finished"],
  ["working", "Working"],
];

function RosterRow({ item }: { item: Listed }): VNode {
  const { computer, kind, id, title, question } = item;
  return (
    <li class={isNews(attentionOf(item)) ? "place news" : "place"}>
      <a
        href={href({ computer: computer.id, [kind]: id })}
        aria-current={routeAt(computer.address)[kind] === id ? "page" : undefined}
      >
        {kind === "terminal" ? (
          <span class="name">
            <SquareTerminal />
            <Name name={title} />
          </span>
        ) : (
          <span class="title">{title}</span>
        )}
        <span class="about">
          <State item={item} />
          <Place {...item} />
        </span>
      </a>
      <IconButton
        icon={Ellipsis}
        label={`Details of ${title}`}
        onClick={() => {
          editing.value = { computer, subject: item };
        }}
      />
      {question && <TerminalQuestion key={question.questionId} terminalId={id} question={question} />}
    </li>
  );
}

function Comparisons(): VNode | null {
  const all = computers.paired.value.flatMap((computer) =>
    [...comparisons(computer.roster)].map(([tag, sessions]) => ({ computer, tag, sessions })),
  );
  if (all.length === 0) return null;
  return (
    <div>
      <h2>Comparisons</h2>
      <ul aria-label="Comparisons">
        {all.map(({ computer, tag, sessions }) => (
          <li key={`${computer.id} ${tag}`} class="place">
            <a
              href={href({ computer: computer.id, compare: tag })}
              aria-current={routeAt(computer.address).compare === tag ? "page" : undefined}
            >
              <span class="title">
                <Columns2 />
                {sessions[0]?.title}
              </span>
              <span class="about">
                <span class="title">
                  {[computers.label(computer), ...sessions.map(({ agentName }) => agentName)]
                    .filter(Boolean)
                    .join(" · ")}
                </span>
              </span>
            </a>
          </li>
        ))}
      </ul>
    </div>
  );
}

function Rows({ label, items, step }: { label: string; items: Listed[]; step: number }): VNode {
  const [limit, more] = useLimit(items.length, step, items[0]?.kind === "terminal" ? "terminals" : "sessions");
  return (
    <>
      <ul aria-label={label}>
        {items.slice(0, limit).map((item) => (
          <ComputerContext.Provider key={`${item.computer.id} ${item.id}`} value={item.computer}>
            <RosterRow item={item} />
          </ComputerContext.Provider>
        ))}
      </ul>
      {more}
    </>
  );
}

interface GroupProps {
  heading: string;
  items: Listed[];
  step?: number;
  /** An action on the whole group. */
  children?: ComponentChildren;
}

function Group({ heading, items, step = Infinity, children }: GroupProps): VNode | null {
  if (items.length === 0) return null;
  return (
    <div class="place-group">
      <h2>{heading}</h2>
      {children}
      <Rows label={heading} items={items} step={step} />
    </div>
  );
}

function Terminals({ items }: { items: Listed[] }): VNode {
  const exited = items.filter(({ state }) => state === "exited");
  const dismiss = ({ computer, id }: Listed) => closeTerminal(computer, id);
  return (
    <>
      <Group heading="Terminals" items={items.filter((item) => !exited.includes(item))} />
      <Group heading="Exited terminals" items={exited} step={EXITED_ROWS}>
        {exited.length > 1 && (
          <IconButton
            icon={Trash2}
            label="Dismiss all exited terminals"
            onClick={() => Promise.all(exited.map(dismiss)).catch(report)}
          />
        )}
      </Group>
    </>
  );
}

function ByDay({ sessions }: { sessions: Listed[] }): VNode {
  const [limit, more] = useLimit(sessions.length, STEP_ROWS, "sessions");
  const shown = sessions.slice(0, limit);
  return (
    <>
      {[...new Set(shown.map(({ at }) => period(at)))].map((day) => (
        <Group key={day} heading={day} items={shown.filter(({ at }) => period(at) === day)} />
      ))}
      {more}
    </>
  );
}

function ArchivedGroup(): VNode | null {
  const archived = computers.listed.value.filter((item) => item.archived);
  const [open, setOpen] = useState(false);
  if (archived.length === 0) return null;
  return (
    <div class="archived">
      <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
        Archived
        <ChevronRight />
      </button>
      {open && <Rows label="Archived" items={archived} step={STEP_ROWS} />}
    </div>
  );
}

function isWorthARow({ computer: { address, store }, id, archived, unused }: Listed): boolean {
  return !archived && (!unused || routeAt(address).session === id || new Draft(store, id).blocks.length > 0);
}

function markAllSeen(sessions: Listed[]): void {
  for (const session of sessions) markSeen(session.computer.connection, [session]);
}

/** The sessions and terminals of all computers, by what they need of a person. */
export function RosterList(): VNode {
  const items = computers.listed.value.filter(isWorthARow);
  const loaded = computers.paired.value.some(({ roster }) => roster.loaded.value);
  const needing = (attention: Attention) => items.filter((item) => attentionOf(item) === attention);
  const quiet = needing("quiet");
  return (
    <>
      {headings.map(([attention, heading]) => {
        const members = needing(attention);
        return (
          <Group
            key={heading}
            heading={heading}
            items={members}
            step={attention === "waiting" ? undefined : GROUP_ROWS}
          >
            {isNews(attention) && members.length > 1 && (
              <IconButton
                icon={CheckCheck}
                label={`Mark all ${attention} as seen`}
                onClick={() => markAllSeen(members)}
              />
            )}
          </Group>
        );
      })}
      <Comparisons />
      <Terminals items={quiet.filter(({ kind }) => kind === "terminal")} />
      <ByDay sessions={quiet.filter(({ kind }) => kind === "session")} />
      {loaded && items.length === 0 && <p class="hint">Your sessions will be listed here.</p>}
      <ArchivedGroup />
    </>
  );
}
