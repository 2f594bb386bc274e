import { Folder } from "lucide-preact";
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Hit } from "../net/api.gen.ts";
import type { Computer } from "../state/computer.ts";
import { computers } from "../state/computers.ts";
import { UNTITLED } from "../state/roster.ts";
import { href } from "../state/route.ts";
import { openHit } from "../state/search.ts";
import { useCall } from "./useCall.ts";
import { ComputerContext, useComputer } from "./useComputer.ts";

/** A pause in typing. */
const SEARCH_MS = 150;
/** How many hits are asked for: in all sessions, and in the one that is unfolded. */
const LIMIT = 100;
/** How many of a session's hits show at first, so that a screen has several sessions. */
const GLANCE = 2;

function Marked({ text, match }: { text: string; match: string }): VNode {
  const at = text.indexOf(match);
  if (at < 0) return <>{text}</>;
  return (
    <>
      {text.slice(0, at)}
      <mark>{match}</mark>
      {text.slice(at + match.length)}
    </>
  );
}

/** The first of a session's hits carries its title and its computer. */
function HitRows({ hits }: { hits: Hit[] }): VNode {
  const computer = useComputer();
  const label = computers.label(computer);
  return (
    <>
      {hits.map((hit, index) => {
        const { sessionId: session, seq, kind, title, snippet, match } = hit;
        return (
          <li key={index} class="place">
            <a
              href={href({ computer: computer.id, session, ...(seq > 0 && { seq: String(seq) }) })}
              onClick={() => openHit(hit)}
            >
              {index === 0 && (
                <span class="title">
                  <Marked text={title || UNTITLED} match={snippet === title ? match : "\n"} />
                </span>
              )}
              {index === 0 && label && <span class="about">{label}</span>}
              {(index > 0 || snippet !== title) && (
                <span class="snippet">
                  {kind === "folder" && <Folder />}
                  {hit.takenBack && <em>Taken back: </em>}
                  <Marked text={snippet} match={match} />
                </span>
              )}
            </a>
          </li>
        );
      })}
    </>
  );
}

function AllHits({ query, sessionId, known }: { query: string; sessionId: string; known: Hit[] }): VNode {
  const { result, error } = useCall("_bridge/search", { query, sessionId, limit: LIMIT });
  const hint = error ?? (result?.hits.at(-1)?.more && "These are the latest. Add a word to find others.");
  return (
    <>
      <HitRows hits={result?.hits ?? known} />
      {hint && <li class="hint">{hint}</li>}
    </>
  );
}

function SessionHits({ query, sessionId, hits }: { query: string; sessionId: string; hits: Hit[] }): VNode {
  const [unfolded, setUnfolded] = useState(false);
  return (
    <ul class="hits" aria-label={hits[0]?.title || UNTITLED}>
      {unfolded ? (
        <AllHits query={query} sessionId={sessionId} known={hits} />
      ) : (
        <HitRows hits={hits.slice(0, GLANCE)} />
      )}
      {!unfolded && (hits.length > GLANCE || hits.at(-1)?.more) && (
        <li>
          <button type="button" onClick={() => setUnfolded(true)}>
            More in this session
          </button>
        </li>
      )}
    </ul>
  );
}

/** One session's hits. */
interface Found {
  computer: Computer;
  sessionId: string;
  hits: Hit[];
}

function bySession(computer: Computer, hits: Hit[]): Found[] {
  const sessions = new Map<string, Hit[]>();
  for (const hit of hits) sessions.set(hit.sessionId, [...(sessions.get(hit.sessionId) ?? []), hit]);
  return [...sessions].map(([sessionId, hits]) => ({ computer, sessionId, hits }));
}

const latest = ({ hits }: Found): number => Math.max(...hits.map(({ at }) => at));

/** Searches one computer, at its own pace, and says why it adds nothing. */
function Search({ query, onFound }: { query: string; onFound(found?: Found[]): void }): VNode | null {
  const computer = useComputer();
  const { result, error } = useCall("_bridge/search", { query, limit: LIMIT }, SEARCH_MS);
  const { online } = computer.connection;
  useLayoutEffect(() => onFound(online && result ? bySession(computer, result.hits) : undefined), [online, result]);
  if (online && result) return null;
  const label = computers.label(computer);
  const hint = online ? (error ?? "Searching…") : "Search needs a connection.";
  return <p class="hint">{label ? `${label}: ${hint}` : hint}</p>;
}

export function SearchResults({ query }: { query: string }): VNode {
  const [answers, setAnswers] = useState(new Map<Computer, Found[] | undefined>());
  const paired = computers.paired.value;
  const lists = paired.map((computer) => answers.get(computer)).filter((list) => list !== undefined);
  const found = lists.flat();
  if (computers.several) found.sort((a, b) => latest(b) - latest(a));
  return (
    <>
      {found.length > 0 && (
        <ul aria-label="Search results">
          {found.map(({ computer, sessionId, hits }) => (
            <li key={`${computer.id} ${sessionId} ${query}`}>
              <ComputerContext.Provider value={computer}>
                <SessionHits query={query} sessionId={sessionId} hits={hits} />
              </ComputerContext.Provider>
            </li>
          ))}
          {lists.some(({ length }) => length === LIMIT) && (
            <li class="hint">These are the newest sessions. Add a word to find others.</li>
          )}
        </ul>
      )}
      {lists.length > 0 && found.length === 0 && <p class="hint">Nothing found.</p>}
      {paired.map((computer) => (
        <ComputerContext.Provider key={computer.id} value={computer}>
          <Search query={query} onFound={(list) => setAnswers((all) => new Map(all).set(computer, list))} />
        </ComputerContext.Provider>
      ))}
    </>
  );
}
