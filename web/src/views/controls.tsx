// The small parts that several views share.

import { Check, Copy, type LucideIcon, X } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { copy } from "../browser/transfer.ts";
import { roomForInspector } from "../browser/viewport.ts";
import { report, toast } from "../state/toast.ts";
import { grouped } from "../text/format.ts";
import { OutOfReach } from "./OutOfReach.tsx";
import { useLayer } from "./useLayer.ts";

interface IconButtonProps {
  icon: LucideIcon;
  label: string;
  onClick(): void;
  pressed?: boolean;
  /** It ignores presses, but keeps the focus. */
  paused?: boolean;
}

export function IconButton({ icon: Icon, label, onClick, pressed, paused }: IconButtonProps): VNode {
  return (
    <button
      type="button"
      class="icon-button"
      aria-label={label}
      title={label}
      aria-pressed={pressed}
      aria-disabled={paused}
      onClick={paused ? undefined : onClick}
    >
      <Icon />
    </button>
  );
}

/** Long enough to be noticed. */
const COPIED_MS = 1_500;

export function CopyButton({ label, text }: { label: string; text: string }): VNode {
  const [copied, setCopied] = useState(false);
  const confirm = () => {
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  };
  return (
    <IconButton
      icon={copied ? Check : Copy}
      label={copied ? "Copied" : label}
      onClick={() => copy(text).then(confirm, report)}
    />
  );
}

interface ModalProps {
  label: string;
  look: "sheet" | "drawer" | "viewer";
  onClose(): void;
  children: ComponentChildren;
}

function Dialog({ label, look, onClose, children }: ModalProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.focus(); // not its first field, which would raise a phone's keyboard
    return () => element?.close();
  }, []);
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: Escape closes a dialog
    <dialog
      ref={dialog}
      class={look}
      aria-label={label}
      tabIndex={-1}
      onCancel={onClose}
      onClick={(event) => event.target === dialog.current && onClose()}
    >
      <div class="dialog-body">
        {look === "sheet" && <OutOfReach />}
        {children}
      </div>
      <Toast />
    </dialog>
  );
}

/** A dialog that is open for as long as it is rendered. Back closes it. */
export function Modal(props: ModalProps): VNode {
  useLayer(props.onClose);
  return <Dialog {...props} />;
}

type SidePanelProps = Omit<ModalProps, "look">;

function Aside({ label, onClose, children }: SidePanelProps): VNode {
  useLayoutEffect(() => {
    const onKey = ({ key, defaultPrevented }: KeyboardEvent) => {
      if (key === "Escape" && !defaultPrevented && !document.querySelector("dialog:modal")) onClose();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [onClose]);
  return (
    <aside class="inspector" aria-label={label}>
      {children}
    </aside>
  );
}

/**
 * A panel beside the transcript, or a sheet where there is no room for one.
 * For Back to close it, it must be in the address, or its owner must call `useLayer`.
 */
export function SidePanel(props: SidePanelProps): VNode {
  return roomForInspector.value ? <Aside {...props} /> : <Dialog look="sheet" {...props} />;
}

interface PanelHeaderProps {
  title: string;
  onClose(): void;
}

export function PanelHeader({ title, onClose }: PanelHeaderProps): VNode {
  return (
    <div class="panel-header">
      <h2>{title}</h2>
      <IconButton icon={X} label="Close" onClick={onClose} />
    </div>
  );
}

interface SheetProps extends PanelHeaderProps {
  /** Its accessible name, by default the title. */
  label?: string;
  children: ComponentChildren;
}

export function Sheet({ title, label = title, onClose, children }: SheetProps): VNode {
  return (
    <Modal label={label} look="sheet" onClose={onClose}>
      <PanelHeader title={title} onClose={onClose} />
      {children}
    </Modal>
  );
}

/** A message of Bridge's, which puts commands in backticks. */
export function Sentence({ text }: { text: string }): VNode {
  return (
    <span class="sentence">
      {text.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
    </span>
  );
}

export function ErrorMessage({ text }: { text?: string }): VNode | null {
  if (!text) return null;
  return (
    <p class="error" role="alert">
      <Sentence text={text} />
    </p>
  );
}

export function Toast(): VNode | null {
  if (!toast.value) return null;
  return (
    <div class="toast" role="alert">
      <Sentence text={toast.value} />
      <IconButton
        icon={X}
        label="Dismiss"
        onClick={() => {
          toast.value = "";
        }}
      />
    </div>
  );
}

/** Shows `step` of `total` at first, and a button for more, so that nothing huge is laid out unasked. */
export function useLimit(total: number, step: number, unit: string): [number, VNode | null] {
  const [limit, setLimit] = useState(step);
  const more = (
    <button type="button" class="more" onClick={() => setLimit(limit + Math.max(step, Math.min(limit, step * 8)))}>
      Show more · {grouped(total - limit)} {unit} left
    </button>
  );
  return [limit, total > limit ? more : null];
}
