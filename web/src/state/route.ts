import { computed, signal } from "@preact/signals";
import { fragment, push, replace } from "../browser/history.ts";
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

function parse(text: string): Route {
  const { computer, ...rest }: Route = Object.fromEntries(new URLSearchParams(text));
  // A link from another computer's page names this one too.
  return computer && computer !== shortAddress(HOME) ? { computer, ...rest } : rest;
}

export const route = computed(() => parse(fragment.value));

/** The id of the computer that the route is about. */
export const openComputer = computed(() => route.value.computer ?? "");

/** The route if it is about the computer at this address, and otherwise an empty one. */
export function routeAt(address: URL): Route {
  return openComputer.value === computerId(address) ? route.value : {};
}

/** Whether the sidebar is out, on a screen too narrow to keep it so. */
export const drawer = signal(false);

/** Stays on the open computer unless `to` names one, as it must in the sidebar, and after waiting for an answer. */
export function href({ computer = openComputer.value, ...to }: Route): string {
  return `#${new URLSearchParams(computer ? { computer, ...to } : to)}`;
}

/** Whether `to` is a panel beside the session or terminal that is open. */
function staysInView(to: Route): boolean {
  const { session, terminal } = route.peek();
  return (to.changes ?? to.files) !== undefined && to.session === session && to.terminal === terminal;
}

/** Also closes the drawer and any sheet. */
export function go(to: Route): void {
  push(href(to).slice(1), staysInView(to));
}

/** Like go, but leaves no way back. */
export function redirect(to: Route): void {
  replace(href(to).slice(1), staysInView(to));
}

/** The address of the view that is open, without its panel or a place in it. */
function openView(): string {
  const { seq, changes, turn, path, files, line, ...view } = route.peek();
  return href(view);
}

/** For a move that must wait for an answer. It returns `move`, made to do nothing once the person has left this view. */
export function unlessLeft(move: (to: Route) => void): (to: Route) => void {
  const from = openView();
  return (to) => {
    if (openView() === from) move(to);
  };
}

// Left to the browser, a link in a sheet would leave the sheet's entry in the history.
addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest<HTMLAnchorElement>('a[href^="#"]');
  if (!link || event.defaultPrevented || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go({ computer: "", ...parse(link.hash.slice(1)) });
});

/** The id of the session or terminal that a person can see here now, if it is on the computer at this address. */
export function visiblePane(address: URL): string | undefined {
  const { session, terminal, pair } = routeAt(address);
  return document.hidden || pair !== undefined ? undefined : (session ?? terminal);
}
