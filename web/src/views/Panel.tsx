// The way into the changes and the files, which are left out of the first load.
import { FileDiff } from "lucide-preact";
import type { VNode } from "preact";
import type { Chat } from "../state/chat.ts";
import { closePanel, openPanel, withPanel } from "../state/panel.ts";
import { go } from "../state/route.ts";
import { IconButton } from "./controls.tsx";
import { useLazy } from "./useLazy.ts";

export function PanelButton(): VNode {
  const open = openPanel.value !== undefined;
  const toggle = () => (open ? closePanel() : go(withPanel({ changes: "" })));
  return <IconButton icon={FileDiff} label="Changes" pressed={open} onClick={toggle} />;
}

interface Props {
  /** A session's, which comes with its `chat`, or a terminal's. */
  id: string;
  chat?: Chat;
}

function OpenPanel(props: Props): VNode | null {
  const view = useLazy(() => import("./review/ReviewPanel.tsx"));
  return view ? <view.ReviewPanel {...props} /> : null;
}

export function Panel(props: Props): VNode | null {
  return openPanel.value ? <OpenPanel {...props} /> : null;
}
