import { Ellipsis, Monitor } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { shortAddress } from "../../net/address.ts";
import type { Computer } from "../../state/computer.ts";
import { computers } from "../../state/computers.ts";
import { href, route } from "../../state/route.ts";
import { count } from "../../text/format.ts";
import { ComputerField } from "../ComputerField.tsx";
import { ComputerStatus } from "../ComputerStatus.tsx";
import { IconButton } from "../controls.tsx";
import { Header } from "../Header.tsx";
import { ComputerContext } from "../useComputer.ts";
import { ComputerSheet } from "./ComputerSheet.tsx";
import { PairForm } from "./PairForm.tsx";

function Row({ computer, onEdit }: { computer: Computer; onEdit(): void }): VNode {
  const name = computer.profile.name.value;
  return (
    <li class="card">
      <Monitor />
      <span>
        <b class="title">{name}</b>
        <small class="title">{shortAddress(computer.address)}</small>
        <ComputerStatus computer={computer} />
      </span>
      {!computer.connection.credentials.token.value && (
        <a class="button" href={href({ computer: computer.id })}>
          Pair again
        </a>
      )}
      <IconButton icon={Ellipsis} label={`Details of ${name}`} onClick={onEdit} />
    </li>
  );
}

export function Computers(): VNode {
  const [edited, setEdited] = useState<Computer | undefined>(undefined);
  const all = computers.all.value;
  return (
    <main>
      <Header title="Computers" detail={count(all.length, "computer")} />
      <div class="page">
        <div class="setup computers">
          <ul aria-label="Computers">
            {all.map((computer) => (
              <Row key={computer.id} computer={computer} onEdit={() => setEdited(computer)} />
            ))}
          </ul>
          <h2>Pair another computer</h2>
          <PairForm />
        </div>
      </div>
      {edited && all.includes(edited) && (
        <ComputerContext.Provider value={edited}>
          <ComputerSheet computer={edited} onClose={() => setEdited(undefined)} />
        </ComputerContext.Provider>
      )}
    </main>
  );
}

/** Stands in for a view of a computer for which there is no token. Without `computer`, a link named one that was never paired. */
export function Unpaired({ computer }: { computer?: Computer }): VNode {
  const { session, terminal, compare } = route.value;
  return (
    <main>
      <Header title="Not paired" detail={computer?.profile.name.value ?? "Another computer"} />
      <div class="page">
        <div class="setup computers">
          {computer ? (
            <>
              <h2>This device has no access to “{computer.profile.name.value}”</h2>
              {!(session ?? terminal ?? compare) && <ComputerField />}
              <PairForm known={computer} />
            </>
          ) : (
            <>
              <h2>This link is for a computer that is not paired here</h2>
              <a class="button" href={href({ computer: "", computers: "" })}>
                Show the computers
              </a>
            </>
          )}
        </div>
      </div>
    </main>
  );
}
