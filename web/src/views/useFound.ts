import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Chat } from "../state/chat.ts";
import { redirect, route } from "../state/route.ts";
import { openedHit } from "../state/search.ts";
import { report } from "../state/toast.ts";
import { holds } from "../timeline/items.ts";

interface View {
  scroller: RefObject<HTMLElement | null>;
  onScroll(): void;
  onInspect(seq: number): void;
}

/** Goes to the place in the log that the address names, and to the match if a search led there. Returns its seq. */
export function useFound(chat: Chat, { scroller, onScroll, onInspect }: View): number {
  const [found, setFound] = useState({ seq: 0 });
  const live = chat.live.value;
  const targetSeq = Number(route.value.seq);
  // A frame later, the redirect could close a panel that was opened meanwhile.
  useLayoutEffect(() => {
    if (!targetSeq || !live) return;
    redirect({ session: chat.id }); // so that the same hit can be chosen again
    chat.log.seek(targetSeq).then(() => setFound({ seq: targetSeq }), report);
  }, [chat, targetSeq, live]);

  useEffect(() => {
    const row = scroller.current?.querySelector(".found");
    if (!row) return;
    row.scrollIntoView({ block: row.clientHeight < innerHeight / 2 ? "center" : "start" });
    onScroll();
    const hit = openedHit.peek();
    if (hit?.sessionId !== chat.id || hit.seq !== found.seq) return;

    // A row shows only a call's title. Its arguments and output are in the inspector.
    const inspect = hit.kind === "tool" && !row.textContent?.includes(hit.match);
    if (inspect) onInspect(hit.seq);
    const loadMore = async () => {
      const { items, hasNewer } = chat.log.view.peek();
      const goesOn = !inspect && hasNewer && items.slice(-1).some((item) => holds(item, hit.seq));
      if (goesOn) await chat.log.newer();
      return goesOn;
    };
    const selector = inspect ? '[aria-label="Inspector"] .panel-body' : ".row.found";
    const stop = new AbortController();
    import("./showMatch.ts")
      .then(({ showMatch }) => showMatch(hit, { selector, loadMore, onScroll, signal: stop.signal }))
      .catch(report);
    return () => stop.abort();
  }, [found]);
  return found.seq;
}
