import { signal } from "@preact/signals";
import type { Store } from "../browser/storage.ts";
import type { ContentBlock } from "../net/api.gen.ts";
import { plain } from "../text/format.ts";
import { mentions } from "../text/paths.ts";
import { report } from "./toast.ts";

/** What is being written in a session. Text and attachments are stored apart, so that a key press writes little. */
export class Draft {
  readonly text = signal("");
  readonly attachments = signal<ContentBlock[]>([]);
  /** Links to the files that were chosen after an `@`. One is sent if the text still names it. */
  #links: ContentBlock[] = [];
  readonly #store: Store;
  readonly #id: string;
  /** Each part as this draft last read or wrote it. */
  readonly #stored = new Map<string, unknown>();

  constructor(store: Store, sessionId: string) {
    this.#store = store;
    this.#id = sessionId;
    this.read();
  }

  /** Takes what is stored. */
  read(): void {
    this.text.value = this.#load<string>("draft") ?? "";
    this.attachments.value = this.#load<ContentBlock[]>("images") ?? [];
    this.#links = this.#load<ContentBlock[]>("links") ?? [];
  }

  get blocks(): ContentBlock[] {
    const text = this.text.value.trim();
    const links = this.#links.filter(({ name = "" }) => mentions(text, name));
    return [...(text ? [{ type: "text", text }] : []), ...links, ...this.attachments.value];
  }

  /** Reports whether it holds this prompt and nothing else. */
  isOnly(prompt: ContentBlock[]): boolean {
    return plain(this.blocks) === plain(prompt);
  }

  write(text: string): void {
    this.text.value = text;
    this.#save("draft", text);
  }

  attach(blocks: ContentBlock[]): void {
    this.attachments.value = blocks;
    this.#save("images", blocks);
  }

  link(added: ContentBlock[]): void {
    this.#links = [...this.#links.filter(({ uri }) => !added.some((link) => link.uri === uri)), ...added];
    this.#save("links", this.#links);
  }

  clear(): void {
    this.#links = [];
    this.link([]);
    this.write("");
    this.attach([]);
  }

  /** Takes back a prompt, keeping what has been written since. */
  restore(prompt: ContentBlock[]): void {
    this.write([...prompt.map(({ text }) => text), this.text.value].filter(Boolean).join("\n\n"));
    this.attach([...prompt.filter(({ type }) => type === "image" || type === "resource"), ...this.attachments.value]);
    this.link(prompt.filter(({ type }) => type === "resource_link"));
  }

  /** A tab keeps its own draft. One that has none starts from the latest of any tab. */
  #load<T>(part: string): T | undefined {
    const key = `${part}:${this.#id}`;
    const value = this.#store.tab.get<T>(key) ?? this.#store.get<T>(key);
    this.#stored.set(part, value);
    return value;
  }

  #save(part: string, value: string | ContentBlock[]): void {
    const key = `${part}:${this.#id}`;
    const { tab } = this.#store;
    if (value.length === 0 || !tab.set(key, value)) tab.remove(key);
    if (value.length > 0) {
      if (!this.#store.set(key, value)) report("The browser has no room for this draft, so a reload would lose it.");
    } else if (JSON.stringify(this.#store.get(key)) === JSON.stringify(this.#stored.get(part))) {
      this.#store.remove(key); // or it is another tab's by now
    }
    this.#stored.set(part, value);
  }
}

/** The drafts that were opened, for as long as anything holds them. */
const opened = new Map<string, WeakRef<Draft>>();

/** A session's draft, for its composer. It is the one that late answers from an earlier visit write to. */
export function openDraft(store: Store, sessionId: string): Draft {
  const key = store.prefix + sessionId;
  const held = opened.get(key)?.deref();
  held?.read();
  const draft = held ?? new Draft(store, sessionId);
  opened.set(key, new WeakRef(draft));
  return draft;
}

const NEXT_SESSION = "next";

/** Keeps a prompt whose session is gone, until `passToSession`. */
export function keepForNextSession(store: Store, prompt: ContentBlock[]): void {
  new Draft(store, NEXT_SESSION).restore(prompt);
}

export function passToSession(store: Store, sessionId: string): void {
  const kept = new Draft(store, NEXT_SESSION);
  new Draft(store, sessionId).restore(kept.blocks);
  kept.clear();
}
