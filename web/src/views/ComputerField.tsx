import type { VNode } from "preact";
import { useId } from "preact/hooks";
import type { Computer } from "../state/computer.ts";
import { computers } from "../state/computers.ts";
import { redirect, route } from "../state/route.ts";
import { ComputerStatus } from "./ComputerStatus.tsx";
import { useComputer } from "./useComputer.ts";

interface Props {
  among?: Computer[];
  /** By default the route moves there. */
  onChoose?(computer: Computer): void;
}

function moveRoute({ id }: Computer): void {
  redirect({ ...route.value, computer: id });
}

/** Moves the view to another computer, if there are several. */
export function ComputerField({ among = computers.all.value, onChoose = moveRoute }: Props): VNode | null {
  const chosen = useComputer();
  const group = useId();
  if (!computers.several) return null;
  return (
    <fieldset class="field">
      <legend>Computer</legend>
      <div class="cards computer-cards">
        {among.map((computer) => (
          <label key={computer.id} class="card">
            <input type="radio" name={group} checked={computer === chosen} onChange={() => onChoose(computer)} />
            <span>
              <b class="title">{computer.profile.name.value}</b>
              <ComputerStatus computer={computer} />
            </span>
          </label>
        ))}
      </div>
    </fieldset>
  );
}
