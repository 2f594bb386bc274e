import { signal } from "@preact/signals";
import { afterPaint } from "../browser/events.ts";
import type { ToolCall } from "../net/api.gen.ts";
import { type Entry, isChunk, join, textOf } from "./entry.ts";
import { type Item, ItemBuilder } from "./items.ts";

/** How many stored updates are fetched at a time: a few screens. */
export const PAGE = 200;
/** How many updates fill a screen, unless they are single words. */
export const SCREEN = 40;
/** How many restored updates are rendered at a time until the screen is full: about ten rows. */
const RESTORE_STEP = 16;
/** Past `max` rows the window drops its far end, down to `kept`. This bounds the DOM. */
const ROWS = { max: 600, kept: 450 };
/** About how much text costs as much to lay out as a row. */
const ROW_CHARS = 400;
/** What an update that adds no row counts for, so that memory is bounded too. */
const UNSEEN_ROWS = 0.1;

/** About how much JSON a page of earlier updates should be: a third of a second of a thin link, once compressed. */
const PAGE_CHARS = 50_000;

/** How many updates to fetch before these. Where they are large a page is short, and where they are single words it is long. */
function sizeOfPageBefore(entries: Entry[]): number {
  const sample = entries.slice(0, SCREEN);
  const updates = sum(sample.map(({ first, last }) => last - first + 1));
  const fitting = Math.floor((PAGE_CHARS * updates) / JSON.stringify(sample).length);
  return Math.min(Math.max(fitting, SCREEN), 2 * PAGE);
}

/** About how many rows each entry adds to the view. */
function estimateRows(entries: Entry[], raw: boolean): number[] {
  let message: string | undefined;
  return entries.map(({ update }) => {
    if (raw || update.sessionUpdate === "tool_call") return 1;
    if (!isChunk(update)) return UNSEEN_ROWS;
    const start = update.messageId === message ? UNSEEN_ROWS : 1;
    message = update.messageId;
    // One huge chunk must not push out everything around it.
    return start + Math.min((textOf(update)?.length ?? ROW_CHARS) / ROW_CHARS, ROWS.kept / 3);
  });
}

const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);

/** Returns up to `limit` stored updates before `beforeSeq`. It may leave out the oldest, but not all. */
export type History = (beforeSeq: number, limit: number) => Promise<Entry[]>;

export interface View {
  entries: Entry[];
  items: Item[];
  hasOlder: boolean;
  hasNewer: boolean;
  /** Whether the first row may be the tail of a message, whose Markdown needs its start, and there is room for that. */
  startsMidMessage: boolean;
  /** Whether the change was at the top, so that the reader's distance from the bottom must be kept. */
  changedAbove: boolean;
}

/** An unbroken stretch of a session's log, of bounded size, which slides as the reader scrolls. */
export class LogWindow {
  readonly view = signal<View>({
    entries: [],
    items: [],
    hasOlder: false,
    hasNewer: false,
    startsMidMessage: false,
    changedAbove: false,
  });
  /** The last entry that was received, in the window or not. */
  newest: Entry | undefined;
  /** Whether the reader is at the end of the log. */
  following = true;
  /** Whether each entry is a row. */
  raw = false;

  readonly #history: History;
  #entries: Entry[] = [];
  /** What was restored from before the window, and is not shown yet. */
  #restored: Entry[] = [];
  #builder = new ItemBuilder();
  #open: ToolCall[] = [];
  /** What has come live since the fetch in progress began. */
  #receivedDuringFetch: Entry[] = [];
  #moves: Promise<void> = Promise.resolve();
  #moving = 0;

  constructor(history: History) {
    this.#history = history;
  }

  get head(): number {
    return this.newest?.last ?? 0;
  }

  get busy(): boolean {
    return this.#moving > 0;
  }

  get #first(): number {
    return this.#entries[0]?.first ?? this.head + 1;
  }

  get #last(): number {
    return this.#entries.at(-1)?.last ?? this.head;
  }

  /** Takes entries from the socket. A reader who has scrolled away is never moved by them. */
  receive(entries: Entry[]): void {
    for (const entry of entries) {
      if (entry.last <= this.head) continue;
      if (entry.first === this.#last + 1) this.#push(entry);
      else if (this.following) this.#replace([entry]);
      if (this.busy) this.#receivedDuringFetch.push(entry);
      this.newest = entry;
    }
    this.#trim(this.following ? "top" : "bottom");
    this.#publish();
  }

  /** Fills an empty window. All but its end waits until that is painted, or the view asks for more. */
  restore(entries: Entry[]): void {
    this.#restored = entries.slice(0, -RESTORE_STEP);
    this.receive(entries.slice(-RESTORE_STEP));
    afterPaint(() => this.showRestored(entries.length));
  }

  /** Adds more of what was restored at the top, unless the window has moved away from it. */
  showRestored(count = RESTORE_STEP): void {
    const earlier = this.#restored.splice(-count);
    if (earlier.at(-1)?.last !== this.#first - 1) return;
    this.#replace([...earlier, ...this.#entries]);
    this.#publish(true);
  }

  /** Names the calls that are open, since their first updates may lie before the window. */
  setOpenCalls(open: ToolCall[]): void {
    this.#open = open;
    this.#replace(this.#entries);
    this.#publish();
  }

  clear(): void {
    this.newest = undefined;
    this.#restored = [];
    this.following = true;
    this.#replace([]);
    this.#publish();
  }

  older(): Promise<void> {
    return this.#move(async () => {
      const first = this.#first;
      const page = await this.#history(first, sizeOfPageBefore(this.#entries));
      if (first !== this.#first) return;
      this.#replace([...page, ...this.#entries]);
      await this.#publish(true);
      if (!this.following && this.#trim("bottom")) this.#publish();
    });
  }

  newer(): Promise<void> {
    return this.#move(async () => {
      const last = this.#last;
      this.#extend(await this.#range(last + 1, Math.min(last + PAGE, this.head)));
      await this.#publish();
      if (this.#trim("top")) this.#publish(true);
    });
  }

  /** Moves the window so that it holds `seq`, by default the latest. */
  seek(seq?: number): Promise<void> {
    return this.#move(async () => {
      const wanted = Math.min(seq ?? this.head, this.head);
      if (wanted < this.#first || wanted > this.#last) {
        const to = Math.min(wanted + PAGE / 2, this.head);
        this.#replace(await this.#range(Math.max(1, to - PAGE + 1), to));
        this.#extend([]);
      }
      this.following = seq === undefined;
      await this.#publish();
    });
  }

  /** Runs one move at a time. */
  #move(move: () => Promise<void>): Promise<void> {
    this.#moving++;
    const done = this.#moves.then(move).finally(() => {
      this.#moving--;
      this.#receivedDuringFetch = [];
    });
    this.#moves = done.catch(() => {}); // the caller has the error
    return done;
  }

  async #range(from: number, to: number): Promise<Entry[]> {
    const entries: Entry[] = [];
    for (let before = to + 1; before > from; before = entries[0]?.first ?? from) {
      const page = await this.#history(before, before - from);
      if (page.length === 0) break;
      entries.unshift(...page);
    }
    return entries;
  }

  /** Adds a page, and then what came live during its fetch, as far as they leave no gap. */
  #extend(page: Entry[]): void {
    for (const entry of [...page, ...this.#receivedDuringFetch]) if (entry.first === this.#last + 1) this.#push(entry);
  }

  #push(entry: Entry): void {
    const before = this.#entries.at(-1);
    const joined = before && join(before, entry);
    if (joined) this.#entries.pop();
    this.#entries.push(joined ?? entry);
    this.#builder.add(entry);
  }

  #replace(entries: Entry[]): void {
    this.#entries = entries;
    this.#builder = new ItemBuilder(entries, this.#open);
  }

  #trim(end: "top" | "bottom"): boolean {
    const weights = estimateRows(this.#entries, this.raw);
    let rows = sum(weights);
    if (rows <= ROWS.max) return false;
    let dropped = 0;
    for (const weight of end === "top" ? weights : weights.reverse()) {
      if (rows <= ROWS.kept) break;
      rows -= weight;
      dropped++;
    }
    this.#replace(end === "top" ? this.#entries.slice(dropped) : this.#entries.slice(0, -dropped));
    return true;
  }

  /** Resolves once views have rendered, which they do in a microtask. */
  #publish(changedAbove = false): Promise<void> {
    const [top] = this.#builder.items;
    this.view.value = {
      entries: [...this.#entries],
      items: [...this.#builder.items],
      hasOlder: this.#first > 1,
      hasNewer: this.#last < this.head,
      startsMidMessage: top?.kind === "agent" && sum(estimateRows(this.#entries, this.raw)) < ROWS.kept / 2,
      changedAbove,
    };
    return new Promise((resolve) => queueMicrotask(resolve));
  }
}
