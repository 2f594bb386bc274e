/** JSON values that outlive a reload, under keys with a common prefix. */
export class Store {
  readonly prefix: string;
  readonly #area: Storage;

  constructor(prefix: string, area = localStorage) {
    this.prefix = prefix;
    this.#area = area;
  }

  /** The values of this tab alone. */
  get tab(): Store {
    return new Store(this.prefix, sessionStorage);
  }

  get<T>(key: string): T | undefined {
    return JSON.parse(this.#area.getItem(this.prefix + key) ?? "null") ?? undefined;
  }

  /** Reports whether there was room. */
  set(key: string, value: unknown): boolean {
    try {
      this.#area.setItem(this.prefix + key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }

  remove(key: string): void {
    this.#area.removeItem(this.prefix + key);
  }

  clear(): void {
    for (const key of this.#keys("")) this.remove(key);
  }

  /** The values of all keys that begin with `start`. */
  all<T>(start: string): T[] {
    return this.#keys(start).flatMap((key) => this.get<T>(key) ?? []);
  }

  #keys(start: string): string[] {
    const keys = Object.keys(this.#area).filter((key) => key.startsWith(this.prefix + start));
    return keys.map((key) => key.slice(this.prefix.length));
  }
}
