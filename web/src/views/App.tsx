import type { VNode } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { roomForSidebar } from "../browser/viewport.ts";
import type { Computer } from "../state/computer.ts";
import { computers } from "../state/computers.ts";
import { drawer, openComputer, route } from "../state/route.ts";
import { explain } from "../state/toast.ts";
import { ChatView } from "./ChatView.tsx";
import { Modal, Toast } from "./controls.tsx";
import { Details, editing } from "./Details.tsx";
import { Header } from "./Header.tsx";
import { Import } from "./Import.tsx";
import { NewSession } from "./NewSession.tsx";
import { choosingNotifications, Notifications } from "./Notifications.tsx";
import { Pairing } from "./Pairing.tsx";
import { Sidebar } from "./Sidebar.tsx";
import { TerminalView } from "./TerminalView.tsx";
import { ComputerContext } from "./useComputer.ts";
import { useLazy } from "./useLazy.ts";

function onKey(event: KeyboardEvent): void {
  // In a terminal, Ctrl-K belongs to the program.
  if (event.key !== "k" || !(event.metaKey || event.ctrlKey) || event.defaultPrevented) return;
  event.preventDefault();
  drawer.value = !roomForSidebar.value;
  requestAnimationFrame(() => document.getElementById("search")?.focus());
}

function LazyCompare({ tag }: { tag: string }): VNode {
  const { Compare } = useLazy(() => import("./compare/Compare.tsx")) ?? {};
  return Compare ? <Compare key={tag} tag={tag} /> : <main />;
}

function LazyComputers({ computer }: { computer?: Computer }): VNode {
  const views = useLazy(() => import("./computers/Computers.tsx"));
  if (!views) return <main />;
  return route.value.computers === undefined ? <views.Unpaired computer={computer} /> : <views.Computers />;
}

interface MainProps {
  /** Absent if the route names one that was never paired. */
  computer?: Computer;
  session?: string;
  terminal?: string;
}

/** A view that fails leaves the sidebar working. */
function Main({ computer, session, terminal }: MainProps): VNode {
  const [error] = useErrorBoundary();
  if (error) {
    return (
      <main>
        <Header title="Error" />
        <div class="blank">
          <h2>This could not be shown.</h2>
          <p>{explain(error)}</p>
        </div>
      </main>
    );
  }
  if (route.value.computers !== undefined || !computer?.connection.credentials.token.value)
    return <LazyComputers computer={computer} />;
  if (session) return <ChatView id={session} />;
  if (terminal) return <TerminalView id={terminal} />;
  if (route.value.compare !== undefined) return <LazyCompare tag={route.value.compare} />;
  return route.value.import === undefined ? <NewSession /> : <Import />;
}

export function App(): VNode {
  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  const { home, several } = computers;
  const computer = computers.get(openComputer.value);
  const { session, terminal, pair } = route.value;
  // A link pairs only with the computer that served the page, whichever it names.
  if (pair !== undefined || !(several || home.connection.credentials.token.value)) {
    return (
      <ComputerContext.Provider value={home}>
        <Pairing />
        <Toast />
      </ComputerContext.Provider>
    );
  }
  return (
    <ComputerContext.Provider value={computer ?? home}>
      {roomForSidebar.value ? (
        <Sidebar />
      ) : (
        drawer.value && (
          <Modal
            label="Sessions"
            look="drawer"
            onClose={() => {
              drawer.value = false;
            }}
          >
            <Sidebar />
          </Modal>
        )
      )}
      <Main
        key={`${openComputer.value} ${session ?? terminal ?? route.value.import ?? "new"}`}
        computer={computer}
        session={session}
        terminal={terminal}
      />
      {editing.value && computers.paired.value.includes(editing.value.computer) && (
        <ComputerContext.Provider value={editing.value.computer}>
          <Details {...editing.value} />
        </ComputerContext.Provider>
      )}
      {choosingNotifications.value && <Notifications />}
      <Toast />
    </ComputerContext.Provider>
  );
}
