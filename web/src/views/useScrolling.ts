import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { reportUnlessOffline } from "../state/toast.ts";
import type { LogWindow, View } from "../timeline/window.ts";

/** Within this of the end, the reader is at the bottom. */
const BOTTOM_PX = 32;
/** With this much above the screen, the top row is out of sight. It may be only a part of a message or a call. */
const FILLED_PX = 100;
/** Within this of either edge, the next page is fetched, so that it is there in time. */
const AHEAD_PX = 800;

interface Scrolling {
  scroller: RefObject<HTMLElement | null>;
  /** Whether the reader has left the end of the log. */
  away: boolean;
  onScroll(): void;
}

/** Follows the stream while the reader is at the bottom, and otherwise keeps their place as the window slides. */
export function useScrolling(log: LogWindow, view: View, live: boolean): Scrolling {
  const scroller = useRef<HTMLElement>(null);
  const seen = useRef({ top: 0, view });
  const [away, setAway] = useState(false);
  const below = (box: HTMLElement) => box.scrollHeight - box.scrollTop - box.clientHeight;

  const trackScroll = (box: HTMLElement) => {
    if (below(box) > 1 && box.scrollTop < seen.current.top) log.following = false;
    else if (below(box) <= BOTTOM_PX && box.scrollTop > seen.current.top && !seen.current.view.hasNewer)
      log.following = true;
    seen.current.top = box.scrollTop;
  };

  const adjust = () => {
    const box = scroller.current;
    if (!box) return;
    const { hasOlder, hasNewer, startsMidMessage } = seen.current.view;
    if (below(box) <= 1 && !hasNewer) log.following = true;
    if (log.following) box.scrollTop = box.scrollHeight;
    seen.current.top = box.scrollTop;
    setAway(!log.following);
    if (box.scrollTop < FILLED_PX) log.showRestored(); // which renders before the next frame
    if (log.busy || !live) return;
    const unfinished = startsMidMessage ? (box.querySelector(".row")?.clientHeight ?? 0) : 0;
    if (hasOlder && box.scrollTop < unfinished + AHEAD_PX)
      log.older().then(() => latest.current(), reportUnlessOffline);
    else if (hasNewer && below(box) < AHEAD_PX) log.newer().then(() => latest.current(), reportUnlessOffline);
  };
  const latest = useRef(adjust);
  latest.current = adjust;

  // Measured while rendering, since by the time of an effect the rows have changed.
  const fresh = view !== seen.current.view;
  if (scroller.current && fresh) trackScroll(scroller.current);
  const distance = scroller.current && fresh && view.changedAbove ? below(scroller.current) : undefined;

  useLayoutEffect(() => {
    const box = scroller.current;
    if (box && distance !== undefined) box.scrollTop = box.scrollHeight - box.clientHeight - distance;
    seen.current.view = view;
    adjust();
  }, [view, live]);

  useLayoutEffect(() => {
    const box = scroller.current as HTMLElement;
    const observer = new ResizeObserver(() => latest.current());
    for (const element of [box, ...box.children]) observer.observe(element);
    // What the reader unfolds must open downwards, not be pushed up and out of sight.
    box.onclick = ({ target }) => {
      if ((target as Element).closest("details:not([open]) > summary, .more")) log.following = false;
    };
    return () => observer.disconnect();
  }, []);

  const onScroll = () => {
    if (scroller.current) trackScroll(scroller.current);
    adjust();
  };
  return { scroller, away, onScroll };
}
