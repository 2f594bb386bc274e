import type { Credentials } from "./credentials.ts";

/** How many previews are fetched at once. More would only slow each other, and the socket. */
const LANES = 2;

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
  readonly #lanes: Promise<unknown>[] = Array(LANES).fill(Promise.resolve());

  constructor(credentials: Credentials) {
    this.#credentials = credentials;
  }

  preview(id: string, options: Options): Promise<Blob> {
    const path = `${encodeURIComponent(id)}/preview`;
    const fetched = Promise.resolve(this.#lanes.shift()).then(() => this.#fetch(path, options));
    this.#lanes.push(fetched.catch(() => {}));
    return fetched;
  }

  whole(id: string, options: Options): Promise<Blob> {
    return this.#fetch(encodeURIComponent(id), options);
  }

  async #fetch(path: string, { type, signal, onProgress }: Options): Promise<Blob> {
    const lost = () => {
      throw new Error("The attachment could not be fetched, because Bridge cannot be reached.");
    };
    if (!(await this.#credentials.maySendToken())) lost();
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
