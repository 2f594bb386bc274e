import { Ellipsis } from "lucide-preact";
import type { VNode } from "preact";
import { computers } from "../state/computers.ts";
import { baseName } from "../text/format.ts";
import { IconButton } from "./controls.tsx";
import { editing } from "./Details.tsx";
import { Gone } from "./Gone.tsx";
import { Header } from "./Header.tsx";
import { Panel, PanelButton } from "./Panel.tsx";
import { State } from "./State.tsx";
import { useComputer } from "./useComputer.ts";
import { useLazy } from "./useLazy.ts";

function LazyConsole({ id }: { id: string }): VNode | null {
  const { Console } = useLazy(() => import("./terminal/Console.tsx")) ?? {};
  return Console ? <Console id={id} /> : null;
}

export function TerminalView({ id }: { id: string }): VNode {
  const computer = useComputer();
  const terminal = computer.roster.get(id);
  if (!terminal) {
    return (
      <main>
        <Header title="Terminal" />
        {computer.roster.loaded.value && <Gone reason="This terminal is closed." />}
      </main>
    );
  }
  return (
    <>
      <main>
        <Header
          title={terminal.title}
          detail={
            <>
              <State item={terminal} />
              <span class="title">
                {[computers.label(computer), baseName(terminal.cwd), terminal.agent].filter(Boolean).join(" · ")}
              </span>
            </>
          }
        >
          <PanelButton />
          <IconButton
            icon={Ellipsis}
            label="Terminal details"
            onClick={() => {
              editing.value = { computer, subject: terminal };
            }}
          />
        </Header>
        <LazyConsole id={id} />
      </main>
      <Panel id={id} />
    </>
  );
}
