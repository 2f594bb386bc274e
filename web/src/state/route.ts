import { computed, signal } from "@preact/signals";
import { computerId, HOME, shortAddress } from "../net/address.ts";
import type { PanelRoute } from "./panel.ts";

/**
 * The URL's fragment: `#session=ID`, with `&seq=N` for a place in it, `#terminal=ID`, `#import`, `#compare=TAG`,
 * `#computers` or `#pair=CODE`. The keys of a `PanelRoute` open a panel beside a session or a terminal.
 * `computer=ID` says where it all is. Without that, it is on the computer that served the page.
 */
export type Route = Partial<
  Record<"computer" | "session" | "seq" | "terminal" | "import" | "compare" | "computers" | "pair", string>
> &
  PanelRoute;

function read(): Route {
  const { computer, ...rest }: Route = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  // A link from another computer's page names this one too.
  return computer && computer !== shortAddress(HOME) ? { computer, ...rest } : rest;
}

export const route = signal(read());

/** The id of the computer that the route is about. */
export const openComputer = computed(() => route.value.computer ?? "");

/** The route if it is about the computer at this address, and otherwise an empty one. */
export function routeAt(address: URL): Route {
  return openComputer.value === computerId(address) ? route.value : {};
}

/** Whether the sidebar is out, on a screen too narrow to keep it so. */
export const drawer = signal(false);

addEventListener("hashchange", () => {
  route.value = read();
  drawer.value = false;
});

/** Stays on the open computer unless `to` names one, as it must in the sidebar, and after waiting for an answer. */
export function href({ computer = openComputer.value, ...to }: Route): string {
  return `#${new URLSearchParams(computer ? { computer, ...to } : to)}`;
}

export function go(to: Route): void {
  location.hash = href(to);
}

/** Like go, but leaves no way back. */
export function redirect(to: Route): void {
  history.replaceState(null, "", href(to));
  route.value = read();
}

/** The id of the session or terminal that a person can see here now, if it is on the computer at this address. */
export function visiblePane(address: URL): string | undefined {
  const { session, terminal, pair } = routeAt(address);
  return document.hidden || pair !== undefined ? undefined : (session ?? terminal);
}
