import { signal } from "@preact/signals";
import { type Stop, stopAll } from "../browser/events.ts";
import { dataUrl } from "../browser/images.ts";
import type { Connection } from "../net/connection.ts";
import type { Cache, Preview } from "./cache.ts";

/** How many are held in memory, at up to 70 KB each. */
const KEPT = 100;

/** The small copies of one computer's pictures, by the ids of their references. A sharp one replaces a thumbnail. */
export class Previews {
  readonly #byId = signal<ReadonlyMap<string, Preview>>(new Map());
  readonly #connection: Connection;
  readonly #cache: Cache;

  constructor(connection: Connection, cache: Cache) {
    this.#connection = connection;
    this.#cache = cache;
  }

  start(): Stop {
    return stopAll(
      this.#connection.credentials.token.subscribe(() => {
        this.#byId.value = new Map();
      }),
      // A browser tells a picture's format by its bytes.
      this.#connection.on("_bridge/thumbnail", ({ id, image }) =>
        this.#add(id, { source: `data:image/jpeg;base64,${image}`, sharp: false }),
      ),
    );
  }

  /** A view that calls this renders again when a better one comes. */
  get(id: string): Preview | undefined {
    return this.#byId.value.get(id);
  }

  /** Looks for one in the browser's storage. */
  async restore(id: string): Promise<void> {
    if (this.#isSharp(id)) return;
    const saved = await this.#cache.preview(id);
    if (saved) this.#keep(id, saved);
  }

  /** Gets the sharp one: from storage, or else from the computer if that is connected. */
  async sharpen(id: string, options: { type: string; signal: AbortSignal }): Promise<void> {
    await this.restore(id);
    if (this.#isSharp(id) || !this.#connection.online) return;
    this.#add(id, { source: await dataUrl(await this.#connection.attachments.preview(id, options)), sharp: true });
  }

  #isSharp(id: string): boolean {
    return Boolean(this.#byId.peek().get(id)?.sharp);
  }

  #add(id: string, preview: Preview): void {
    this.#keep(id, preview);
    this.#cache.savePreview(id, preview);
  }

  #keep(id: string, preview: Preview): void {
    if (!this.#isSharp(id)) this.#byId.value = new Map([...this.#byId.peek()].slice(-KEPT)).set(id, preview);
  }
}
