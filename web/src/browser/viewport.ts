import { type ReadonlySignal, signal } from "@preact/signals";

function media(query: string): ReadonlySignal<boolean> {
  const list = matchMedia(query);
  const matches = signal(list.matches);
  list.addEventListener("change", () => {
    matches.value = list.matches;
  });
  return matches;
}

export const roomForSidebar = media("(min-width: 800px)");
export const roomForInspector = media("(min-width: 1180px)");
export const touch = media("(pointer: coarse)");

/** Keeps the app above the keyboard in Safari, which covers the page instead of resizing it. */
export function fitAboveKeyboard(): void {
  const viewport = window.visualViewport;
  viewport?.addEventListener("resize", () => {
    if (viewport.scale !== 1) return;
    document.documentElement.style.setProperty("--height", `${viewport.height}px`);
    scrollTo(0, 0);
  });
}
