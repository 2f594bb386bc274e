import type { Reference } from "./api.gen.ts";
import type { Credentials } from "./credentials.ts";

/** How many previews are fetched at once. More would only slow each other, and the socket. */
const LANES = 2;
/** How many previews are kept, at about 25 KB each. */
const KEPT = 200;

interface Options {
  /** The media type to give the bytes. */
  type: string;
  signal?: AbortSignal;
  onProgress?(bytes: number): void;
}

/** Fetches what references stand for: beside the socket, so that nothing on it waits for them. */
export class Attachments {
  /** When the last bytes came. */
  receivedAt = 0;
  readonly #credentials: Credentials;
  readonly #previews = new Map<string, Blob>();
  readonly #lanes: Promise<unknown>[] = Array(LANES).fill(Promise.resolve());

  constructor(credentials: Credentials) {
    this.#credentials = credentials;
  }

  keptPreview({ id }: Reference): Blob | undefined {
    return this.#previews.get(id);
  }

  preview({ id }: Reference, options: Options): Promise<Blob> {
    const fetched = Promise.resolve(this.#lanes.shift()).then(async () => {
      const preview = await this.#fetch(`${encodeURIComponent(id)}/preview`, options);
      this.#previews.set(id, preview);
      for (const oldest of [...this.#previews.keys()].slice(0, -KEPT)) this.#previews.delete(oldest);
      return preview;
    });
    this.#lanes.push(fetched.catch(() => {}));
    return fetched;
  }

  whole({ id }: Reference, options: Options): Promise<Blob> {
    return this.#fetch(encodeURIComponent(id), options);
  }

  forget(): void {
    this.#previews.clear();
  }

  async #fetch(path: string, { type, signal, onProgress }: Options): Promise<Blob> {
    const lost = () => {
      throw new Error("The attachment could not be fetched, because Bridge cannot be reached.");
    };
    const response = await fetch(new URL(`attachments/${path}`, this.#credentials.address), {
      headers: { Authorization: `Bearer ${this.#credentials.token.peek()}` },
      redirect: "error", // the token is for this address alone
      priority: "low",
      signal,
    }).catch(lost);
    if (!response.ok || !response.body) throw new Error(await response.text());
    const reader = response.body.getReader();
    const parts: BlobPart[] = [];
    for (let bytes = 0; ; ) {
      const { done, value } = await reader.read().catch(lost);
      if (done) return new Blob(parts, { type });
      this.receivedAt = Date.now();
      parts.push(value);
      bytes += value.length;
      onProgress?.(bytes);
    }
  }
}
