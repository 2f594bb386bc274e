import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { whenBack } from "../browser/events.ts";
import type { Thread } from "../net/api.gen.ts";
import { importThread, type Outcome, refreshThreads, threadsVersion } from "../state/import.ts";
import { go, href } from "../state/route.ts";
import { explain, report } from "../state/toast.ts";
import { age, baseName, count } from "../text/format.ts";
import { ComputerField } from "./ComputerField.tsx";
import { Sentence, useLimit } from "./controls.tsx";
import { Header } from "./Header.tsx";
import { useCall } from "./useCall.ts";
import { useComputer } from "./useComputer.ts";

/** A few screens of threads. */
const STEP_ROWS = 50;
/** A list that fits a phone's screen needs no filter. */
const FILTER_FROM = 8;

const words: Record<Thread["state"], { state: string; action: string }> = {
  new: { state: "New", action: "Import" },
  changed: { state: "Changed", action: "Update" },
  current: { state: "Up to date", action: "Open" },
  deleted: { state: "Deleted here", action: "Restore" },
};

/** The latest import: under way until it has an outcome. */
interface Attempt {
  threadId: string;
  share?: number;
  outcome?: Outcome;
}

const titleOf = ({ title }: Thread): string => title || "Untitled";
const hasNews = ({ state }: Thread): boolean => state === "new" || state === "changed";

function Summary({ thread, action }: { thread: Thread; action: string }): VNode {
  const { state, agent, cwd, updatedAt } = thread;
  return (
    <>
      <span class="summary">
        <b class="title">{titleOf(thread)}</b>
        <span class="about">
          <span class={hasNews(thread) ? "state fresh" : "state"}>{words[state].state}</span>
          <span class="title" title={cwd}>
            {agent} · {baseName(cwd)}
          </span>
          <time dateTime={updatedAt}> · {age(Date.parse(updatedAt))}</time>
        </span>
      </span>
      <span class="action">{action}</span>
    </>
  );
}

interface RowProps {
  thread: Thread;
  attempt?: Attempt;
  blocked: boolean;
  onImport(): void;
}

function Row({ thread, attempt, blocked, onImport }: RowProps): VNode {
  const { share, outcome } = attempt ?? {};
  const working = attempt !== undefined && !outcome;
  return (
    <li>
      {thread.state === "current" && !working ? (
        <a class="thread" href={href({ session: thread.sessionId })}>
          <Summary thread={thread} action={words.current.action} />
        </a>
      ) : (
        <button
          type="button"
          class="thread"
          aria-disabled={blocked}
          aria-busy={working}
          onClick={() => blocked || onImport()}
        >
          <Summary
            thread={thread}
            action={working ? `${Math.floor((share ?? 0) * 100)}%` : words[thread.state].action}
          />
        </button>
      )}
      {working && <progress aria-label="Importing" value={share ?? 0} />}
      {outcome?.error && thread.state !== "current" && (
        <p class="error" role="alert">
          <Sentence text={explain(outcome.error)} />
          {outcome.sessionId && <a href={href({ session: outcome.sessionId })}>Open what Bridge has of it</a>}
        </p>
      )}
    </li>
  );
}

function Threads({ threads }: { threads: Thread[] }): VNode {
  const { connection } = useComputer();
  const [attempt, setAttempt] = useState<Attempt | undefined>(undefined);
  const [filter, setFilter] = useState("");
  const unmounted = useRef(false);
  useEffect(
    () => () => {
      unmounted.current = true;
    },
    [],
  );
  const runImport = async (thread: Thread) => {
    const { threadId } = thread;
    setAttempt({ threadId });
    const outcome = await importThread(connection, threadId, (share) => setAttempt({ threadId, share }));
    setAttempt({ threadId, outcome });
    if (outcome.error) {
      if (unmounted.current) report(`“${titleOf(thread)}” was not imported. ${explain(outcome.error)}`);
      return;
    }
    if (!unmounted.current) go({ session: outcome.sessionId });
    if (outcome.skipped) {
      report(`Imported. Skipped ${count(outcome.skipped, "record")}: cut short, too long, or unknown to Bridge.`);
    }
  };
  const wanted = filter.toLowerCase().split(/\s+/);
  const matching = threads
    .filter(({ title, agent, cwd }) => {
      const text = `${title} ${agent} ${cwd}`.toLowerCase();
      return wanted.every((word) => text.includes(word));
    })
    .sort((a, b) => Number(hasNews(b)) - Number(hasNews(a))); // or Bridge's own sessions would bury them
  const [limit, more] = useLimit(matching.length, STEP_ROWS, "sessions");
  const blocked = !connection.online || (attempt !== undefined && !attempt.outcome);
  return (
    <>
      {(threads.length >= FILTER_FROM || filter) && (
        <div class="field">
          <input
            type="search"
            aria-label="Filter"
            placeholder="Filter by title, agent or folder"
            value={filter}
            onInput={(event) => setFilter(event.currentTarget.value)}
          />
        </div>
      )}
      <ul class="threads" aria-label="Sessions on this computer">
        {matching.slice(0, limit).map((thread) => (
          <Row
            key={thread.threadId}
            thread={thread}
            attempt={attempt?.threadId === thread.threadId ? attempt : undefined}
            blocked={blocked}
            onImport={() => runImport(thread)}
          />
        ))}
        {more && <li>{more}</li>}
        {matching.length === 0 && (
          <li class="hint">{filter ? "Nothing found." : "There are none in Bridge's workspaces yet."}</li>
        )}
      </ul>
    </>
  );
}

export function Import(): VNode {
  const { result, error } = useCall("_bridge/import/list", {}, 0, threadsVersion.value);
  useEffect(() => whenBack(refreshThreads), []); // perhaps from work at the desk
  return (
    <main>
      <Header title="Import a session" />
      <div class="page">
        <div class="setup import">
          <h2>Pick up where you left off</h2>
          <p>Sessions begun in Codex or Claude Code on the computer. The agent remembers all that was said.</p>
          <ComputerField />
          {result ? (
            <Threads threads={result.threads} />
          ) : (
            <p class={error ? "error" : "hint"} role="status">
              {error ?? "Looking for sessions…"}
            </p>
          )}
        </div>
      </div>
    </main>
  );
}
