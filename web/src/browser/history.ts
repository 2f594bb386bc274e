// The browser's history. Beside an entry for each address, it has one for each layer: a sheet, a drawer, or
// whatever else lies over a view and is not in the address. So Back closes the top layer, and a layer that
// closes in any other way takes its entry with it.
import { signal } from "@preact/signals";
import type { Stop } from "./events.ts";

/** The state of an entry. */
interface Entry {
  /** How many layers were open. */
  layers: number;
  /** How many addresses lie between it and the view's own, such as those of a panel and of each file in it. */
  steps: number;
  /** The search whose results were followed from here. */
  query?: string;
}

/** A change that must first go back some entries. */
interface Change {
  distance(from: Entry): number;
  apply(at: Entry): void;
}

/** Browsers keep 50 entries, and say nothing when asked to go back further. */
const MAX_STEPS = 30;

const entry = (): Entry => ({ layers: 0, steps: 0, ...history.state });

/** The URL's fragment, without its "#". The address bar can be a moment behind. */
export const fragment = signal(location.hash.slice(1));

/** The entry that a reload, Back or Forward led to last, unless that only closed a layer. */
export const arrival = signal(entry());

/** What closes each layer, from the lowest. */
const layers: { close(): void }[] = [];
const changes: Change[] = [];
/** Whether a step back that was asked for here has yet to arrive. */
let goingBack = false;

function goBack(distance: number): void {
  goingBack = true;
  history.go(-distance);
}

function applyChanges(): void {
  while (!goingBack && changes[0]) {
    const distance = changes[0].distance(entry());
    if (distance > 0) goBack(distance);
    else changes.shift()?.apply(entry());
  }
}

/** Gives each layer an entry, and leaves those that have no layer. It waits for the render that is due. */
function matchLayers(): void {
  queueMicrotask(() => {
    if (goingBack) return;
    const { layers: entered, steps } = entry();
    if (entered > layers.length) goBack(1);
    for (let n = entered + 1; n <= layers.length; n++) history.pushState({ layers: n, steps } satisfies Entry, "");
  });
}

function change(next: Change): void {
  changes.push(next);
  applyChanges();
  matchLayers();
}

function closeLayers(keep: number): void {
  for (const layer of layers.slice(keep).reverse()) layer.close();
}

/** Has Back call `close`, until the returned function is called. */
export function addLayer(close: () => void): Stop {
  const layer = { close };
  layers.push(layer);
  matchLayers();
  return () => {
    layers.splice(layers.indexOf(layer), 1);
    matchLayers();
  };
}

/** Closes all layers, and goes to an address. A `step` stays within the view. */
export function push(to: string, step: boolean): void {
  const moves = to !== fragment.peek();
  closeLayers(0);
  fragment.value = to;
  change({
    // The lowest layer's entry is written over, which takes no wait.
    distance: ({ layers, query }) => (query ? 0 : layers - 1),
    apply({ layers, steps, query }) {
      if (!moves && !(layers && query)) return;
      const full = step && steps === MAX_STEPS;
      const next: Entry = { layers: 0, steps: step ? Math.min(steps + 1, MAX_STEPS) : 0 };
      history[(layers ? !query : full) ? "replaceState" : "pushState"](next, "", `#${to}`);
    },
  });
}

/** Changes the address under the layers. Unless it is a `step`, the steps that led here are dropped too. */
export function replace(to: string, step: boolean): void {
  fragment.value = to;
  change({
    distance: ({ layers, steps }) => layers + (step ? 0 : steps),
    apply: (at) => history.replaceState(at, "", `#${to}`),
  });
}

/** Keeps a search for Back to return to, or with "" forgets it. If it is `inLayer`, that layer's entry stays too. */
export function keepQuery(query: string, inLayer: boolean): void {
  change({
    distance: ({ layers }) => (inLayer ? 0 : layers),
    apply: (at) => history.replaceState({ ...at, query } satisfies Entry, ""),
  });
}

function onPopState(): void {
  const asked = goingBack && history.state !== null; // an address that was typed has no state yet
  const at = entry();
  const to = location.hash.slice(1);
  const moved = to !== fragment.peek();
  goingBack = false;
  if (!asked) {
    changes.length = 0;
    history.replaceState(at, "");
    const closing = !moved && at.layers < layers.length;
    closeLayers(moved ? 0 : at.layers);
    if (!closing) arrival.value = at;
  }
  // The entry of a layer that has closed is only passed through.
  if (changes.length === 0 && (at.layers === 0 || at.query)) fragment.value = to;
  applyChanges();
  matchLayers();
}

history.replaceState(entry(), "");
addEventListener("popstate", onPopState);
matchLayers(); // a reload has closed them
