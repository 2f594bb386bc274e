// What a person notes during a review. It is kept in the browser until it is sent.
import { type Signal, signal } from "@preact/signals";
import { type Stop, whenStored } from "../browser/events.ts";
import type { Store } from "../browser/storage.ts";
import { report } from "../state/toast.ts";

/** A line of a file, as it was when the comment was begun. */
export interface Anchor {
  path: string;
  /** For a removed line, its number before the change. */
  line: number;
  removed: boolean;
  code: string;
}

export interface Comment extends Anchor {
  text: string;
}

/** Older ticks are forgotten, so that they do not fill the browser's storage. */
const MAX_VIEWED = 2_000;
/** Enough of a line for the agent to find it. */
const QUOTE_CHARS = 200;

export const anchorKey = ({ path, line, removed, code }: Anchor): string => JSON.stringify([path, line, removed, code]);

export const quote = (code: string): string => code.slice(0, QUOTE_CHARS);

/** The comments, the ticks and the unfinished commit message of one session or terminal. */
export class Notes {
  readonly comments: Signal<Comment[]> = signal([]);
  /** The `anchorKey` of the comment that is being written. Each key press is saved. */
  readonly editing = signal<string | undefined>(undefined);
  readonly commitMessage = signal("");
  readonly #viewed: Signal<ReadonlySet<string>> = signal(new Set<string>());
  readonly #store: Store;
  readonly #id: string;

  constructor(store: Store, id: string) {
    this.#store = store;
    this.#id = id;
    this.#read();
  }

  /** Follows what other tabs note, which would otherwise be overwritten. */
  watch(): Stop {
    return whenStored(() => this.#read());
  }

  /** The comments that say something, in reading order. */
  get written(): Comment[] {
    return this.comments.value
      .filter(({ text }) => text.trim())
      .sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
  }

  /** Opens the comment on a line, which is new unless it has one. */
  edit(anchor: Anchor): void {
    const key = anchorKey(anchor);
    const kept = this.written;
    this.#setComments(kept.some((other) => anchorKey(other) === key) ? kept : [...kept, { ...anchor, text: "" }]);
    this.editing.value = key;
  }

  write(anchor: Anchor, text: string): void {
    const key = anchorKey(anchor);
    this.#setComments(this.comments.value.map((other) => (anchorKey(other) === key ? { ...other, text } : other)));
  }

  finishEditing(): void {
    this.#setComments(this.written);
    this.editing.value = undefined;
  }

  remove(anchor: Anchor): void {
    this.#setComments(this.comments.value.filter((other) => anchorKey(other) !== anchorKey(anchor)));
  }

  clearComments(): void {
    this.#setComments([]);
  }

  /** `version` names a file's change, so a tick expires when the file changes again. */
  isViewed(version: string): boolean {
    return this.#viewed.value.has(version);
  }

  setViewed(version: string, viewed: boolean): void {
    const others = [...this.#viewed.value].filter((other) => other !== version);
    const versions = viewed ? [...others, version].slice(-MAX_VIEWED) : others;
    this.#viewed.value = new Set(versions);
    this.#save("viewed", versions);
  }

  writeCommitMessage(text: string): void {
    this.commitMessage.value = text;
    this.#save("commit", text);
  }

  clear(): void {
    this.writeCommitMessage("");
    this.clearComments();
    this.#viewed.value = new Set();
    this.#save("viewed", []);
  }

  #read(): void {
    this.commitMessage.value = this.#store.get<string>(`commit:${this.#id}`) ?? "";
    this.comments.value = this.#store.get<Comment[]>(`comments:${this.#id}`) ?? [];
    this.#viewed.value = new Set(this.#store.get<string[]>(`viewed:${this.#id}`));
  }

  #setComments(comments: Comment[]): void {
    this.comments.value = comments;
    this.#save("comments", this.written);
  }

  #save(part: string, value: string | unknown[]): void {
    const key = `${part}:${this.#id}`;
    if (value.length === 0) this.#store.remove(key);
    else if (!this.#store.set(key, value))
      report("The browser has no room for this review, so a reload would lose it.");
  }
}
