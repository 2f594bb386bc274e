// What is searched for. It outlives the sidebar, which a narrow screen closes to show a hit.
import { signal } from "@preact/signals";
import { arrival, keepQuery } from "../browser/history.ts";
import { roomForSidebar } from "../browser/viewport.ts";
import type { Hit } from "../net/api.gen.ts";
import { drawer } from "./route.ts";

export const query = signal("");

/** The hit that was opened last. The address has only its place, so its words stay out of the browser's history. */
export const openedHit = signal<Hit | undefined>(undefined);

/** Call it before following a hit's link: Back then returns to the results. */
export function openHit(hit: Hit): void {
  keepQuery(query.value, !roomForSidebar.value);
  openedHit.value = hit;
}

/** Once the field is emptied, Back no longer brings the search up here. */
export function setQuery(typed: string): void {
  query.value = typed;
  if (!typed) keepQuery("", true);
}

arrival.subscribe((entry) => {
  if (!entry.query) return;
  query.value = entry.query;
  drawer.value = entry.layers > 0 && !roomForSidebar.value;
});
