import { type ComponentChildren, Fragment, type VNode } from "preact";
import { useState } from "preact/hooks";
import { computers } from "../state/computers.ts";
import { ComputerField } from "./ComputerField.tsx";
import { Sheet } from "./controls.tsx";
import { ComputerContext, useComputer } from "./useComputer.ts";

interface Props {
  title: string;
  onClose(): void;
  children: ComponentChildren;
}

/** A sheet about the open computer, or another that is chosen in it. The view behind it stays where it is. */
export function AnyComputerSheet({ title, onClose, children }: Props): VNode {
  const [chosen, choose] = useState(useComputer());
  const paired = computers.paired.value;
  const computer = paired.includes(chosen) ? chosen : (paired[0] ?? chosen);
  return (
    <ComputerContext.Provider value={computer}>
      <Sheet title={title} onClose={onClose}>
        <ComputerField among={paired} onChoose={choose} />
        <Fragment key={computer.id}>{children}</Fragment>
      </Sheet>
    </ComputerContext.Provider>
  );
}
