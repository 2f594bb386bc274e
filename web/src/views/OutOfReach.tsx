import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { computers } from "../state/computers.ts";
import { ComputerContext } from "./useComputer.ts";

/** Says so while the computer that a view is about is out of reach. */
export function OutOfReach(): VNode | null {
  const computer = useContext(ComputerContext);
  if (!computer?.connection.outOfReach.value || !computer.connection.credentials.token.value) return null;
  return (
    <p class="offline" role="alert">
      {computers.nameOf(computer)} is out of reach. Reconnecting…
      <button type="button" onClick={() => computer.connection.checkNow()}>
        Try now
      </button>
    </p>
  );
}
