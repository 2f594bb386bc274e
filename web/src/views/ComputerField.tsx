import type { VNode } from "preact";
import { computers } from "../state/computers.ts";
import { redirect, route } from "../state/route.ts";
import { ComputerStatus } from "./ComputerStatus.tsx";
import { useComputer } from "./useComputer.ts";

/** Moves the view to another computer, if there are several. */
export function ComputerField(): VNode | null {
  const chosen = useComputer();
  if (!computers.several) return null;
  return (
    <fieldset class="field">
      <legend>Computer</legend>
      <div class="cards computer-cards">
        {computers.all.value.map((computer) => (
          <label key={computer.id} class="card">
            <input
              type="radio"
              name="computer"
              checked={computer === chosen}
              onChange={() => redirect({ ...route.value, computer: computer.id })}
            />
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
