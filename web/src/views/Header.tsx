import { Menu } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { roomForSidebar } from "../browser/viewport.ts";
import { status, wake } from "../net/connection.ts";
import { isWaiting, places } from "../state/roster.ts";
import { drawer } from "../state/route.ts";
import { IconButton } from "./controls.tsx";

interface Props {
  title: string;
  detail?: ComponentChildren;
  children?: ComponentChildren;
}

/** The top of each view. It also names the tab, and says when Bridge is out of reach. */
export function Header({ title, detail, children }: Props): VNode {
  const waiting = places.value.filter(isWaiting).length;
  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ""}${title} · Bridge`;
  }, [title, waiting]);
  return (
    <>
      <header class="header">
        {!roomForSidebar.value && (
          <span class={waiting ? "badged" : undefined}>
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
          <h1>{title}</h1>
          {detail && <p>{detail}</p>}
        </div>
        {children}
      </header>
      {status.value === "reconnecting" && (
        <p class="offline" role="alert">
          Bridge is out of reach. Reconnecting…
          <button type="button" onClick={wake}>
            Try now
          </button>
        </p>
      )}
    </>
  );
}
