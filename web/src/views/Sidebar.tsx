import { Import, Monitor, Search, SquarePen } from "lucide-preact";
import type { VNode } from "preact";
import { computers } from "../state/computers.ts";
import { refreshThreads } from "../state/import.ts";
import { href, route } from "../state/route.ts";
import { query, setQuery } from "../state/search.ts";
import { OverallStatus, Troubled } from "./ComputerStatus.tsx";
import { InviteButton } from "./InviteButton.tsx";
import { NotificationsButton } from "./Notifications.tsx";
import { RosterList } from "./RosterList.tsx";
import { SearchResults } from "./SearchResults.tsx";
import { UsageButton } from "./UsageButton.tsx";
import { useComputer } from "./useComputer.ts";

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
  const open = useComputer();
  const { computer: _, ...view } = route.value;
  // Something new starts on the open computer, unless that is away and another is not.
  const usable = computers.paired.value.filter(({ connection }) => !connection.outOfReach.value);
  const { id: computer } = usable.includes(open) ? open : (usable[0] ?? open);
  return (
    <nav class="sidebar" aria-label="Sessions and terminals" onKeyDown={onArrow}>
      <div class="brand">
        <img src="icon.svg" alt="" />
        Bridge
        <a class="icon-button" href={href({ computer: "", computers: "" })} aria-label="Computers" title="Computers">
          <Monitor />
        </a>
      </div>
      <a class="new" href={href({ computer })} aria-current={Object.keys(view).length ? undefined : "page"}>
        <SquarePen />
        New session
      </a>
      <a
        class="new"
        href={href({ computer, import: "" })}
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
      <div class="places">
        <Troubled />
        {query.value.trim() ? <SearchResults query={query.value} /> : <RosterList />}
      </div>
      <div class="sidebar-foot">
        <OverallStatus />
        <InviteButton />
        <UsageButton />
        <NotificationsButton />
      </div>
    </nav>
  );
}
