// The way into the usage sheet, which the first load leaves out.
import { Gauge } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { IconButton } from "./controls.tsx";
import { useLazy } from "./useLazy.ts";

function LazySheet({ onClose }: { onClose(): void }): VNode | null {
  const module = useLazy(() => import("./Usage.tsx"));
  return module ? <module.UsageSheet onClose={onClose} /> : null;
}

export function UsageButton(): VNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <IconButton icon={Gauge} label="Usage" onClick={() => setOpen(true)} />
      {open && <LazySheet onClose={() => setOpen(false)} />}
    </>
  );
}
