import { Menu } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { roomForSidebar } from "../browser/viewport.ts";
import { attentionOf, isNews, isWaiting } from "../state/attention.ts";
import { computers } from "../state/computers.ts";
import { drawer, routeAt } from "../state/route.ts";
import { upgraded } from "../state/upgrade.ts";
import { IconButton } from "./controls.tsx";
import { OutOfReach } from "./OutOfReach.tsx";
import { useComputer } from "./useComputer.ts";

interface Props {
  title: string;
  /** By default the computer, if there are several. */
  detail?: ComponentChildren;
  children?: ComponentChildren;
}

/** The top of each view. It also names the tab, and says when Bridge is out of reach. */
export function Header({ title, detail, children }: Props): VNode {
  const label = computers.label(useComputer());
  const items = computers.listed.value.filter(({ archived }) => !archived);
  const waiting = items.filter(isWaiting);
  const elsewhere = waiting.some(({ computer, kind, id }) => routeAt(computer.address)[kind] !== id);
  const news = items.some((item) => isNews(attentionOf(item)));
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
          {(detail ?? label) && <p>{detail ?? label}</p>}
        </div>
        {children}
      </header>
      <OutOfReach />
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
