import { afterPaint } from "../browser/events.ts";
import { findMatch, mark, scrollTo } from "../browser/match.ts";
import type { Hit } from "../net/api.gen.ts";

/** How often more is unfolded or fetched. Each step is larger than the last, so this reaches all that is searched. */
const MAX_STEPS = 30;

interface Where {
  /** Selects what holds the match. Its nodes are replaced as code is highlighted and earlier pages arrive. */
  selector: string;
  /** Fetches more of a message that goes on beyond what is loaded. Resolves to whether there was any. */
  loadMore(): Promise<boolean>;
  onScroll(): void;
  signal: AbortSignal;
}

const rendered = () => new Promise<void>((resolve) => afterPaint(resolve));

/** Unfolds whatever hides a hit's match, scrolls to it, and keeps it marked until the signal aborts. */
export async function showMatch(hit: Hit, { selector, loadMore, onScroll, signal }: Where): Promise<void> {
  const find = () => {
    const within = document.querySelector(selector);
    return within ? findMatch(within, hit) : undefined;
  };
  let range: Range | undefined;
  for (let step = 0; step < MAX_STEPS && !range; step++) {
    await rendered();
    if (signal.aborted) return;
    range = find();
    const within = document.querySelector(selector);
    if (range || !within) continue;
    const folded = within.querySelectorAll<HTMLElement>(".more");
    for (const button of folded) button.click();
    if (folded.length === 0 && !(await loadMore())) return;
  }
  if (!range) return;
  mark(range);
  scrollTo(range);
  onScroll();

  const observer = new MutationObserver(() => {
    if (!range?.collapsed) return; // which it is once its nodes have gone
    range = find();
    mark(range);
  });
  observer.observe(document.body, { subtree: true, childList: true, characterData: true });
  signal.addEventListener("abort", () => {
    observer.disconnect();
    mark();
  });
}
