import { type Signal, signal } from "@preact/signals";
import { storage } from "../browser/storage.ts";
import type { Block } from "../net/protocol.ts";
import { report } from "./toast.ts";

/** What is being written in a session. Text and images are stored apart, so that a key press writes little. */
export class Draft {
  readonly text: Signal<string>;
  readonly images: Signal<Block[]>;
  readonly #id: string;

  constructor(sessionId: string) {
    this.#id = sessionId;
    this.text = signal(storage.get<string>(`draft:${sessionId}`) ?? "");
    this.images = signal(storage.get<Block[]>(`images:${sessionId}`) ?? []);
  }

  get blocks(): Block[] {
    const text = this.text.value.trim();
    return [...(text ? [{ type: "text", text }] : []), ...this.images.value];
  }

  write(text: string): void {
    this.text.value = text;
    this.#keep("draft", text);
  }

  attach(images: Block[]): void {
    this.images.value = images;
    this.#keep("images", images);
  }

  clear(): void {
    this.write("");
    this.attach([]);
  }

  /** Takes back a prompt that was not sent, keeping what has been written since. */
  restore(prompt: Block[]): void {
    this.write([...prompt.map(({ text }) => text), this.text.value].filter(Boolean).join("\n\n"));
    this.attach([...prompt.filter(({ type }) => type === "image"), ...this.images.value]);
  }

  #keep(part: string, value: string | Block[]): void {
    const key = `${part}:${this.#id}`;
    if (value.length === 0) storage.remove(key);
    else if (!storage.set(key, value)) report("The browser has no room for this draft, so a reload would lose it.");
  }
}
