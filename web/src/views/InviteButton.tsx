// The way into the sheet with a pairing code, which the first load leaves out.
import { Smartphone } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { IconButton } from "./controls.tsx";
import { useLazy } from "./useLazy.ts";

function LazySheet({ onClose }: { onClose(): void }): VNode | null {
  const module = useLazy(() => import("./Invite.tsx"));
  return module ? <module.InviteSheet onClose={onClose} /> : null;
}

export function InviteButton(): VNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <IconButton icon={Smartphone} label="Pair an app or a device" onClick={() => setOpen(true)} />
      {open && <LazySheet onClose={() => setOpen(false)} />}
    </>
  );
}
