import { Menu } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { roomForSidebar } from "../browser/viewport.ts";
import { attentionOf, isNews, isWaiting } from "../state/attention.ts";
import { drawer, route } from "../state/route.ts";
import { upgraded } from "../state/upgrade.ts";
import { IconButton } from "./controls.tsx";
import { useComputer } from "./useComputer.ts";

interface Props {
  title: string;
  detail?: ComponentChildren;
  children?: ComponentChildren;
}

/** The top of each view. It also names the tab, and says when Bridge is out of reach. */
export function Header({ title, detail, children }: Props): VNode {
  const { connection, roster } = useComputer();
  const waiting = roster.items.value.filter(isWaiting);
  const elsewhere = waiting.some(({ kind, id }) => route.value[kind] !== id);
  const news = roster.items.value.some((item) => isNews(attentionOf(item)));
  useEffect(() => {
    document.title = `${waiting.length ? `(${waiting.length}) ` : ""}${title} · Bridge`;
  }, [title, waiting.length]);
  return (
    <>
      <header class="header">
        {!roomForSidebar.value && (
          <span class={elsewhere ? "badged" : news ? "badged news" : undefined}>
            <IconButton
              icon={Menu}
              label="Sessions"
              onClick={() => {
                drawer.value = true;
              }}
            />
          </span>
        )}
        <div class="heading">
          <h1 class="title">{title}</h1>
          {detail && <p>{detail}</p>}
        </div>
        {children}
      </header>
      {connection.outOfReach.value && (
        <p class="offline" role="alert">
          Bridge is out of reach. Reconnecting…
          <button type="button" onClick={() => connection.checkNow()}>
            Try now
          </button>
        </p>
      )}
      {upgraded.value && (
        <p class="offline" role="status">
          This page has a new version.
          <button type="button" onClick={() => location.reload()}>
            Reload
          </button>
        </p>
      )}
    </>
  );
}
