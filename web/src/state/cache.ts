import { type DBSchema, deleteDB, type IDBPDatabase, openDB } from "idb";
import { listen, type Stop, stopAll } from "../browser/events.ts";
import type { Credentials } from "../net/credentials.ts";
import type { SavedSession } from "../timeline/saved.ts";
import type { RosterItem } from "./roster.ts";

/** Raise this when what is stored changes its shape. A page starts afresh from an older one, and leaves a newer one alone. */
const FORMAT = 1;
/** Those that were saved longest ago go first. */
const MAX_SESSIONS = 30;
/** At up to 70 KB each. */
const MAX_PREVIEWS = 100;
/** A preview past this is not kept. */
const MAX_PREVIEW_CHARS = 150_000;
/** A stream changes a session many times a second, and is written only this often. */
const SAVE_MS = 1_000;
/** Storage that takes longer than this is no faster than the network, and may never answer. */
const READ_MS = 1_000;

export interface Preview {
  /** A `data:` address, which unlike a Blob can be shown in the same frame as the text around it. */
  source: string;
  /** Otherwise it is only a thumbnail. */
  sharp: boolean;
}

interface Schema extends DBSchema {
  list: { key: "items"; value: RosterItem[] };
  sessions: { key: string; value: SavedSession; indexes: { at: number } };
  /** By the id of a reference. */
  previews: { key: string; value: Preview & { at: number }; indexes: { at: number } };
}

type Database = IDBPDatabase<Schema>;

/** A reference's id begins with that of its session. */
const sessionOf = (referenceId: string): string => referenceId.split(".")[0] ?? "";

/**
 * What the page last knew of one computer, shared by its tabs, and kept only while there is a token.
 * Nothing depends on it: where storage is full or refused, reads find nothing and writes are dropped.
 */
export class Cache {
  readonly #name: string;
  readonly #credentials: Credentials;
  #database: Promise<Database> | undefined;
  #unsavedList: (() => RosterItem[]) | undefined;
  readonly #unsavedSessions = new Map<string, () => SavedSession | undefined>();
  #timer: number | undefined;

  constructor(name: string, credentials: Credentials) {
    this.#name = name;
    this.#credentials = credentials;
  }

  start(): Stop {
    return stopAll(
      this.#credentials.token.subscribe((token) => token || this.#clear()),
      listen(document, "visibilitychange", () => this.#flush()),
      listen(window, "pagehide", () => this.#flush()),
    );
  }

  list(): Promise<RosterItem[] | undefined> {
    return this.#use((database) => database.get("list", "items"));
  }

  session(id: string): Promise<SavedSession | undefined> {
    this.#flush();
    return this.#read((database) => database.get("sessions", id));
  }

  /** Soon stores what `read` returns then. */
  saveList(read: () => RosterItem[]): void {
    this.#unsavedList = read;
    this.#flushSoon();
  }

  /** Soon stores what `read` returns then, if anything. */
  saveSession(id: string, read: () => SavedSession | undefined): void {
    this.#unsavedSessions.set(id, read);
    this.#flushSoon();
  }

  preview(id: string): Promise<Preview | undefined> {
    return this.#read((database) => database.get("previews", id));
  }

  /** A thumbnail replaces nothing. */
  savePreview(id: string, preview: Preview): void {
    if (preview.source.length > MAX_PREVIEW_CHARS) return;
    void this.#use(async (database) => {
      if (!preview.sharp && (await database.getKey("previews", id))) return;
      await database.put("previews", { ...preview, at: Date.now() }, id);
      await evict(database, "previews", MAX_PREVIEWS);
    });
  }

  removeSession(id: string): void {
    this.#unsavedSessions.delete(id);
    void this.#use((database) => database.delete("sessions", id));
    void this.#use((database) => database.delete("previews", IDBKeyRange.bound(`${id}.`, `${id}.\uffff`)));
  }

  keepSessions(wanted: (id: string) => boolean): void {
    void this.#use(async (database) => {
      for (const id of await database.getAllKeys("sessions")) if (!wanted(id)) this.removeSession(id);
      for (const id of await database.getAllKeys("previews"))
        if (!wanted(sessionOf(id))) await database.delete("previews", id);
    });
  }

  #flushSoon(): void {
    this.#timer ??= window.setTimeout(() => this.#flush(), SAVE_MS);
  }

  #flush(): void {
    clearTimeout(this.#timer);
    const list = this.#unsavedList?.();
    if (list) void this.#use((database) => put(database, "list", "items", list));
    for (const [id, read] of this.#unsavedSessions) {
      const session = read();
      if (!session) continue;
      void this.#use(async (database) => {
        await put(database, "sessions", id, session);
        await evict(database, "sessions", MAX_SESSIONS);
      });
    }
    this.#timer = this.#unsavedList = undefined;
    this.#unsavedSessions.clear();
  }

  async #clear(): Promise<void> {
    this.#unsavedList = undefined;
    this.#unsavedSessions.clear();
    try {
      await deleteDB(this.#name);
    } catch {} // storage is refused, so it holds nothing
  }

  /** For a read that the network waits for. */
  #read<T>(work: (database: Database) => Promise<T>): Promise<T | undefined> {
    return Promise.race([this.#use(work), new Promise<undefined>((resolve) => setTimeout(resolve, READ_MS))]);
  }

  async #use<T>(work: (database: Database) => Promise<T>): Promise<T | undefined> {
    if (!this.#credentials.token.peek()) return;
    try {
      this.#database ??= this.#open();
      return await work(await this.#database);
    } catch {
      return;
    }
  }

  #open(): Promise<Database> {
    const close = () => {
      void this.#database?.then((database) => database.close());
      this.#database = undefined;
    };
    return openDB<Schema>(this.#name, FORMAT, {
      upgrade(database) {
        for (const name of [...database.objectStoreNames]) database.deleteObjectStore(name);
        database.createObjectStore("list");
        database.createObjectStore("sessions").createIndex("at", "at");
        database.createObjectStore("previews").createIndex("at", "at");
      },
      blocking: close, // some tab is deleting or upgrading it
      terminated: close,
    });
  }
}

/** Commits at once, since a page that is closing gets no later chance. */
async function put<Name extends "list" | "sessions">(
  database: Database,
  name: Name,
  key: Schema[Name]["key"],
  value: Schema[Name]["value"],
): Promise<void> {
  const transaction = database.transaction(name, "readwrite");
  await Promise.all([transaction.done, transaction.store.put(value, key), transaction.commit()]);
}

async function evict(database: Database, name: "sessions" | "previews", kept: number): Promise<void> {
  const oldestFirst = await database.getAllKeysFromIndex(name, "at");
  for (const id of oldestFirst.slice(0, -kept)) await database.delete(name, id);
}
