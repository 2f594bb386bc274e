import { Import, Search, SquarePen } from "lucide-preact";
import type { VNode } from "preact";
import { refreshThreads } from "../state/import.ts";
import { href, route } from "../state/route.ts";
import { query, setQuery } from "../state/search.ts";
import { InviteButton } from "./InviteButton.tsx";
import { NotificationsButton } from "./Notifications.tsx";
import { RosterList } from "./RosterList.tsx";
import { SearchResults } from "./SearchResults.tsx";
import { UsageButton } from "./UsageButton.tsx";
import { useComputer } from "./useComputer.ts";

const statusWords = { connecting: "Connecting…", online: "Connected", reconnecting: "Reconnecting…" };

/** Up and Down move through the search field and the list under it. */
function onArrow(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const stops = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>("#search, .place a")];
  const at = stops.indexOf(event.target as HTMLElement);
  if (!step || at < 0) return;
  event.preventDefault();
  stops[at + step]?.focus();
}

export function Sidebar(): VNode {
  const { status } = useComputer().connection;
  return (
    <nav class="sidebar" aria-label="Sessions and terminals" onKeyDown={onArrow}>
      <div class="brand">
        <img src="icon.svg" alt="" />
        Bridge
      </div>
      <a class="new" href={href({})} aria-current={Object.keys(route.value).length ? undefined : "page"}>
        <SquarePen />
        New session
      </a>
      <a
        class="new"
        href={href({ import: "" })}
        aria-current={route.value.import === undefined ? undefined : "page"}
        onClick={refreshThreads}
      >
        <Import />
        Import a session
      </a>
      <label class="search">
        <Search />
        <input
          id="search"
          type="search"
          aria-label="Search"
          placeholder="Search"
          value={query.value}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
      </label>
      <div class="places">{query.value.trim() ? <SearchResults query={query.value} /> : <RosterList />}</div>
      <div class="sidebar-foot">
        <p class={`link ${status.value}`} role="status">
          <i class="dot" />
          {statusWords[status.value]}
        </p>
        <InviteButton />
        <UsageButton sessionId={route.value.session} />
        <NotificationsButton />
      </div>
    </nav>
  );
}
